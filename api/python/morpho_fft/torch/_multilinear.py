"""An operator of PyTorch that is linear in each of its operands.

With g for the gradient of its result, F = Re <g, f(x, ...)> is linear in each of its slots, which are
the operands and then g. The gradient of F in the last slot is f itself, and in the others it is what
the adjoint graph of f gives. Each derivative of such a gradient is another, with one slot replaced. So
one rule serves every order, forward and backward.
"""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from morpho_fft._caches import plan_cache
from morpho_fft._core import hashable
from morpho_fft._tensors import NAMES, TORCH, has_memory, is_watched
from morpho_fft.compiler.operators import traced
from morpho_fft.fusion.compiled import Compiled, packed

# None where a gradient does not read it.
type Slots = Sequence[Tensor | None]


@dataclasses.dataclass(slots=True)
class _Call:
    """All of a call but its tensors. The operands have one rank and one type."""

    operator: Multilinear
    arguments: tuple[Any, ...]
    shapes: tuple[Sequence[int], ...]
    dtype: torch.dtype


class Multilinear:
    """`function` takes the operands and then the arguments, and the operands may be traced.

    `fake` does the same for tensors with no values. Any axes among the arguments count from the end.
    """

    def __init__(
        self,
        name: str,
        operands: Sequence[str],
        arguments: str,
        function: Callable[..., Any],
        fake: Callable[..., Tensor],
    ) -> None:
        self.function, self._count = function, len(operands)
        tensors = ", ".join(f"Tensor {each}" for each in operands)
        self.result = torch.library.custom_op(
            f"morpho_fft::{name}",
            function,
            mutates_args=(),
            schema=f"({tensors}, {arguments}) -> Tensor",
        )
        self.result.register_fake(fake)
        self.result.register_vmap(self._vmap)
        self.result.register_autograd(self._backward, setup_context=self._setup_context)
        self.gradients = torch.library.custom_op(
            f"morpho_fft::{name}_gradients",
            self._gradients,
            mutates_args=(),
            schema=f"(Tensor?[] slots, int[] wanted, SymInt[] extents, ScalarType dtype, {arguments}) -> Tensor[]",
        )
        self.gradients.register_fake(self._fake_gradients)

    def __call__(self, *inputs: Any) -> Tensor:
        """Its result, so that PyTorch can differentiate, batch or trace it."""
        if torch.compiler.is_compiling() or torch._C._is_tracing():
            return self.result(*inputs)
        call, slots = self._parts(inputs)
        return _apply(call, (self._count,), slots)[0]

    def _parts(self, inputs: Sequence[Any]) -> tuple[_Call, Slots]:
        operands, arguments = inputs[: self._count], tuple(inputs[self._count :])
        shapes = tuple([x.shape for x in operands])
        return _Call(self, arguments, shapes, operands[0].dtype), [*operands, None]

    def _setup_context(self, ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        call, slots = self._parts(inputs)
        _note(ctx, call, (self._count,), slots)

    def _backward(self, ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        found = _derivatives(ctx, [*ctx.needs_input_grad[: self._count], False], [grad])
        return *found[:-1], *[None] * len(ctx.call.arguments)

    def _vmap(self, info: Any, axes: tuple[Any, ...], *inputs: Any) -> tuple[Tensor, int]:
        operands = _batched(info.batch_size, axes, inputs[: self._count], {0})
        return self(*operands, *inputs[self._count :]), 0

    def _shapes(self, extents: Sequence[int]) -> tuple[tuple[int, ...], ...]:
        return tuple(itertools.batched(extents, len(extents) // self._count))

    def _gradients(
        self,
        slots: Slots,
        wanted: list[int],
        extents: list[int],
        dtype: torch.dtype,
        *arguments: Any,
    ) -> list[Tensor]:
        return _adjoint(_Call(self, arguments, self._shapes(extents), dtype), tuple(wanted), slots)

    def _fake_gradients(
        self, slots: Any, wanted: list[int], extents: list[int], dtype: torch.dtype, *_: Any
    ) -> list[Tensor]:
        return [slots[-1].new_empty(self._shapes(extents)[slot], dtype=dtype) for slot in wanted]


@plan_cache
def _compiled(function: Any, arguments: Any, layouts: Any, wanted: tuple[int, ...]) -> Compiled:
    trace, result = traced(lambda *operands: function(*operands, *arguments), layouts[:-1], ())
    trace.graph.output(result.node, result.dtype_name)
    return Compiled.of(trace.graph.adjoint(layouts[-1:], wanted), layouts, ())


def _adjoint(call: _Call, wanted: tuple[int, ...], slots: Any) -> list[Tensor]:
    plain = [None if x is None else x.resolve_conj().resolve_neg() for x in slots]
    last = TORCH.layout(plain[-1])
    layouts = [
        packed(tuple(shape), NAMES[call.dtype], *last[4:]) if x is None else TORCH.layout(x)
        for x, shape in zip(plain, call.shapes)
    ]
    compiled = _compiled(call.operator.function, hashable(call.arguments), (*layouts, last), wanted)
    return compiled.run(TORCH, plain[-1], [0 if x is None else x.data_ptr() for x in plain])


def _compute(call: _Call, wanted: tuple[int, ...], slots: Slots) -> tuple[Tensor, ...]:
    """The gradients of F in the slots `wanted`, which are operands or else the last alone."""
    operator, is_real = call.operator, all(x is None or has_memory(x) for x in slots)
    if wanted[0] == len(call.shapes):
        return ((operator.function if is_real else operator.result)(*slots[:-1], *call.arguments),)
    if is_real:
        return tuple(_adjoint(call, wanted, slots))
    extents = [extent for shape in call.shapes for extent in shape]
    return tuple(operator.gradients(slots, wanted, extents, call.dtype, *call.arguments))


def _apply(call: _Call, wanted: tuple[int, ...], slots: Slots) -> tuple[Tensor, ...]:
    """The same, for PyTorch to see."""
    slots = [None if wanted == (slot,) else x for slot, x in enumerate(slots)]
    given = [x for x in slots if x is not None]
    if not any(map(TORCH.intercepts, given)):
        return _compute(call, wanted, slots)
    function = _Transformed if any(map(is_watched, given)) else _Recorded
    results: tuple[Tensor, ...] = function.apply(call, wanted, *slots)
    return results


def _note(ctx: Any, call: _Call, wanted: tuple[int, ...], slots: Slots) -> None:
    ctx.call, ctx.wanted = call, wanted
    # With one operand, each derivative replaces the only slot that it reads.
    kept = slots if len(slots) > 2 else [None, None]
    ctx.save_for_backward(*kept)
    ctx.save_for_forward(*kept)


def _replaced(slots: Slots, slot: int, x: Tensor) -> Slots:
    return [*slots[:slot], x, *slots[slot + 1 :]]


def _add(total: Tensor | None, term: Tensor) -> Tensor:
    return term if total is None else total + term


def _derivatives(ctx: Any, needed: Sequence[bool], grads: Sequence[Tensor]) -> list[Tensor | None]:
    """The gradients of the slots `needed`, from those of the results."""
    found: list[Tensor | None] = [None] * len(needed)
    saved, last = ctx.saved_tensors, len(needed) - 1
    for slot, grad in zip(ctx.wanted, grads):
        for group in range(last), [last]:
            if wanted := tuple([other for other in group if needed[other] and other != slot]):
                for other, x in zip(wanted, _apply(ctx.call, wanted, _replaced(saved, slot, grad))):
                    found[other] = _add(found[other], x)
    return found


def _batched(count: int, axes: Sequence[Any], slots: Slots, whole: set[int]) -> list[Any]:
    """`slots` with the batch in front. Those that lack it broadcast, but for the ones to be `whole`."""
    moved = [
        x if x is None else x.unsqueeze(0) if axis is None else x.movedim(axis, 0)
        for x, axis in zip(slots, axes)
    ]
    return [
        x.expand(count, *x.shape[1:]) if x is not None and slot in whole else x
        for slot, x in enumerate(moved)
    ]


class _Recorded(torch.autograd.Function):
    """For reverse mode alone, which this form of function does in less time."""

    @staticmethod
    def forward(ctx: Any, call: _Call, wanted: tuple[int, ...], *slots: Tensor | None) -> Any:
        _note(ctx, call, wanted, slots)
        return _compute(call, wanted, slots)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *_derivatives(ctx, ctx.needs_input_grad[2:], grads)


class _Transformed(torch.autograd.Function):
    """For forward mode, vmap and the rest of torch.func, and for tracing."""

    @staticmethod
    def forward(call: _Call, wanted: tuple[int, ...], *slots: Tensor | None) -> Any:
        return _compute(call, wanted, slots)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        _note(ctx, inputs[0], inputs[1], inputs[2:])

    backward = _Recorded.backward

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        found: dict[int, Tensor | None] = dict.fromkeys(ctx.wanted)
        for slot, tangent in enumerate(tangents[2:]):
            wanted = tuple([other for other in ctx.wanted if other != slot])
            if tangent is not None and wanted:
                slots = _replaced(ctx.saved_tensors, slot, tangent)
                for other, x in zip(wanted, _apply(ctx.call, wanted, slots)):
                    found[other] = _add(found[other], x)
        return tuple(found.values())

    @staticmethod
    def vmap(info: Any, axes: Any, call: _Call, wanted: tuple[int, ...], *slots: Any) -> Any:
        count = info.batch_size
        moved = _batched(count, axes[2:], slots, {0, *wanted, len(slots) - 1})
        shapes = [(count, *shape) if x is None else x.shape for x, shape in zip(moved, call.shapes)]
        return _apply(dataclasses.replace(call, shapes=tuple(shapes)), wanted, moved), (0,) * len(
            wanted
        )
