"""A fused function under autograd. Its gradient is another graph, of which the same holds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from morpho_fft._frameworks import Framework
from morpho_fft._fuse import Compiled
from morpho_fft._tensors import TORCH, is_watched

if TYPE_CHECKING:
    from morpho_fft._native import Layout


class _Recorded(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, compiled: Compiled, scalars: list[float], *tensors: Tensor) -> Any:
        ctx.compiled, ctx.scalars = compiled, scalars
        ctx.save_for_backward(*tensors)
        return compiled.run(TORCH, tensors, scalars)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        needed = ctx.needs_input_grad[2:]
        # A hook that packs saved tensors may give them back with other strides.
        saved = [_laid_out(*pair) for pair in zip(ctx.saved_tensors, ctx.compiled.layouts)]
        given = [grad.resolve_conj().resolve_neg() for grad in grads]
        wanted = tuple([index for index, need in enumerate(needed) if need])
        adjoint = ctx.compiled.adjoint(tuple([TORCH.layout(grad) for grad in given]), wanted)
        results = iter(record(adjoint, TORCH, saved + given, ctx.scalars))
        return None, None, *[next(results) if need else None for need in needed]


def _laid_out(x: Tensor, layout: Layout) -> Tensor:
    shape, strides, *_ = layout
    if x.stride() == strides:
        return x
    distinct = tuple(slice(None if stride else 1) for stride in strides)
    return x.new_empty_strided(x[distinct].shape, strides).copy_(x[distinct]).expand(shape)


def record(
    compiled: Compiled, framework: Framework, tensors: Sequence[Tensor], scalars: list[float]
) -> Any:
    """As `compiled.run`, so that autograd can differentiate it."""
    if any(is_watched(x) for x in tensors):
        raise TypeError("a fused function has reverse-mode gradients, but no vmap, jvp or tracing")
    if not (torch.is_grad_enabled() and any(x.requires_grad for x in tensors)):
        return compiled.run(framework, tensors, scalars)
    return _Recorded.apply(compiled, scalars, *tensors)
