"""A fused function under autograd. Its gradient is another graph, of which the same holds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from morpho_fft._tensors import DTYPES, TORCH, is_watched, laid_out
from morpho_fft.fusion.compiled import Compiled


class _Recorded(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, compiled: Compiled, scalars: list[float], *tensors: Tensor) -> Any:
        ctx.compiled, ctx.scalars = compiled, scalars
        # Zeros for an output that is not used would meet its infinities.
        ctx.set_materialize_grads(False)
        outputs = compiled.run(TORCH, tensors[0], [x.data_ptr() for x in tensors], scalars)
        results = tuple(outputs[: compiled.results])
        ctx.save_for_backward(*tensors, *outputs[compiled.results :])
        constant = compiled.independent(ctx.needs_input_grad[2:])
        if constant:
            ctx.mark_non_differentiable(*[results[index] for index in constant])
        return results

    @staticmethod
    def backward(ctx: Any, *grads: Tensor | None) -> tuple[Tensor | None, ...]:
        compiled = ctx.compiled
        used = [index for index, grad in enumerate(grads) if grad is not None]
        reaches = [
            need and not outputs.isdisjoint(used)
            for need, outputs in zip(ctx.needs_input_grad[2:], compiled.dependents)
        ]
        wanted = tuple([index for index, reached in enumerate(reaches) if reached])
        if not wanted:
            return (None,) * (2 + len(reaches))
        given = [None if grad is None else grad.resolve_conj().resolve_neg() for grad in grads]
        layouts = tuple([None if grad is None else TORCH.layout(grad) for grad in given])
        # No gradient passes through what was saved, so one of this gradient needs it computed again.
        adjoint = compiled.adjoint(layouts, wanted, not torch.is_grad_enabled())
        tensors = list(ctx.saved_tensors)
        tensors[len(reaches) : len(reaches)] = [grad for grad in given if grad is not None]
        results = adjoint.call(TORCH, list(map(_as_saved, tensors, adjoint.layouts)), ctx.scalars)
        found: list[Tensor | None] = [None] * len(reaches)
        for index, result in zip(wanted, results):
            # The graph's input is what a conjugate view stores.
            found[index] = result.conj() if compiled.layouts[index][3] else result
        return None, None, *found


def _as_saved(x: Tensor, layout: Any) -> Tensor:
    """`x` as it lay. A hook that packs saved tensors may give them back with other strides."""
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


def record(compiled: Compiled, tensors: Sequence[Tensor], scalars: list[float]) -> Any:
    """As `compiled.call`, so that autograd can differentiate it."""
    if any(map(is_watched, tensors)):
        raise TypeError("a fused function has reverse-mode gradients, but no vmap, jvp or tracing")
    return _Recorded.apply(compiled, scalars, *tensors)
