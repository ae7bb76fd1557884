"""A fused function under autograd. Its gradient is another graph, of which the same holds."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from morpho_fft._frameworks import framework_of
from morpho_fft._tensors import DTYPES, SYMBOLIC, TORCH, has_memory, is_watched, laid_out
from morpho_fft.fusion.compiled import Compiled


def _note(
    ctx: Any, compiled: Compiled, scalars: list[float], needed: tuple[bool, ...], results: Any
) -> None:
    ctx.compiled, ctx.scalars = compiled, scalars
    # Zeros for an output that is not used would meet its infinities.
    ctx.set_materialize_grads(False)
    if constant := compiled.dependents.independent(needed):
        ctx.mark_non_differentiable(*[results[index] for index in constant])


class _Recorded(torch.autograd.Function):
    """For reverse mode alone, which this form of function does in less time."""

    @staticmethod
    def forward(ctx: Any, compiled: Compiled, scalars: list[float], *tensors: Tensor) -> Any:
        outputs = compiled.run(TORCH, tensors[0], [x.data_ptr() for x in tensors], scalars)
        results = tuple(outputs[: compiled.results])
        ctx.save_for_backward(*tensors, *outputs[compiled.results :])
        _note(ctx, compiled, scalars, ctx.needs_input_grad[2:], results)
        return results

    @staticmethod
    def backward(ctx: Any, *grads: Tensor | None) -> tuple[Tensor | None, ...]:
        compiled, needed = ctx.compiled, ctx.needs_input_grad[2:]
        if not (wanted := compiled.dependents.reached(needed, grads)):
            return (None,) * (2 + len(needed))
        given, layouts = _present(grads)
        # No gradient passes through what was saved, so one of this gradient needs it computed again.
        adjoint = compiled.adjoint(layouts, wanted, not torch.is_grad_enabled())
        tensors = list(ctx.saved_tensors)
        tensors[len(needed) : len(needed)] = given
        results = _call(adjoint, tensors, ctx.scalars)
        found: list[Tensor | None] = [None] * len(needed)
        for index, result in zip(wanted, results):
            # The graph's input is what a conjugate view stores.
            found[index] = result.conj() if compiled.layouts[index][3] else result
        return None, None, *found


class _Transformed(torch.autograd.Function):
    """For forward mode, vmap and the rest of torch.func. Its graphs save nothing."""

    @staticmethod
    def forward(compiled: Compiled, scalars: list[float], *tensors: Tensor) -> Any:
        laid = list(map(_as_traced, tensors, compiled.layouts))
        if not all(map(has_memory, laid)):
            raise TypeError("a fused function cannot be traced so; torch.compile would serve")
        return tuple(compiled.run(TORCH, laid[0], [x.data_ptr() for x in laid], scalars))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        compiled, scalars, *tensors = inputs
        ctx.save_for_backward(*tensors)
        ctx.save_for_forward(*tensors)
        _note(ctx, compiled, scalars, (True,) * len(tensors), output)

    backward = _Recorded.backward

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        compiled, count = ctx.compiled, len(tangents) - 2
        # The graph's input is what a conjugate view stores.
        tangents = tuple(
            x.conj() if x is not None and layout[3] else x
            for x, layout in zip(tangents[2:], compiled.layouts)
        )
        plain = [None if x is None else x.resolve_conj().resolve_neg() for x in tangents]
        found: list[Tensor | None] = [None] * compiled.results
        if tangent := compiled.tangent([None if x is None else TORCH.layout(x) for x in plain]):
            unread = [_zeros(ctx.saved_tensors[0], compiled.packed(i)) for i in tangent.outputs]
            tensors = [*ctx.saved_tensors, *unread, *[plain[each] for each in tangent.inputs]]
            for index, result in zip(
                tangent.outputs, _call(tangent.compiled, tensors, ctx.scalars)
            ):
                found[index] = result
        constant = compiled.dependents.independent((True,) * count)
        return tuple(
            _zeros(ctx.saved_tensors[0], compiled.packed(index))
            if x is None and index not in constant
            else x
            for index, x in enumerate(found)
        )

    @staticmethod
    def vmap(
        info: Any, axes: Any, compiled: Compiled, scalars: list[float], *tensors: Tensor
    ) -> Any:
        moved = [x if axis is None else x.movedim(axis, 0) for x, axis in zip(tensors, axes[2:])]
        layouts = [
            None if axis is None else (x.shape, x.stride(), *layout[2:])
            for x, axis, layout in zip(moved, axes[2:], compiled.layouts)
        ]
        results = _call(compiled.batched(info.batch_size, tuple(layouts)), moved, scalars)
        return tuple(results), (0,) * len(results)


def _zeros(like: Tensor, layout: Any) -> Tensor:
    return torch.zeros(layout[0], dtype=DTYPES[layout[2]], device=like.device)


def _present(tensors: Sequence[Tensor | None]) -> tuple[list[Tensor], tuple[Any, ...]]:
    """Those that are not None, as a graph can read them; and the layouts of all."""
    plain = [None if x is None else x.resolve_conj().resolve_neg() for x in tensors]
    layouts = tuple([None if x is None else TORCH.layout(x) for x in plain])
    return [x for x in plain if x is not None], layouts


def _call(compiled: Compiled, tensors: list[Tensor], scalars: list[float]) -> Any:
    """As `compiled.call`, however the tensors lie."""
    if not any(map(is_watched, tensors)):
        tensors = list(map(_as_traced, tensors, compiled.layouts))
    return compiled.call(TORCH, tensors, scalars)


def _as_traced(x: Tensor, layout: Any) -> Tensor:
    """`x` as it lay. Hooks that pack saved tensors, and vmap, may give it other strides."""
    if TORCH.layout(x) == layout and not x.is_neg():
        return x
    shape, strides, dtype, conjugated, _, ordinal = layout
    if (x.shape, x.dtype, x.get_device()) != (shape, DTYPES[dtype], ordinal):
        raise RuntimeError(
            f"a tensor that a fused function saved for its gradient was {tuple(shape)} of {dtype}, "
            f"but is now {tuple(x.shape)} of {x.dtype} on {x.device}"
        )
    stored = laid_out((x.conj() if conjugated else x).resolve_conj().resolve_neg(), strides)
    return stored.conj() if conjugated else stored


def record(
    compiled: Compiled, wanted: tuple[int, ...], tensors: Sequence[Tensor], scalars: list[float]
) -> Any:
    """As `compiled.call`, so that autograd can differentiate it in the inputs `wanted`."""
    if framework_of(tensors[0]) is SYMBOLIC:
        operators = importlib.import_module("morpho_fft.compiler.operators")
        return operators.record(compiled, tensors, scalars)
    if any(map(is_watched, tensors)):
        return _Transformed.apply(compiled.wanting(()), scalars, *tensors)
    return _Recorded.apply(compiled.wanting(wanted), scalars, *tensors)
