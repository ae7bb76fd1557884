"""A group under autograd."""

from typing import Any

import torch
from torch import Tensor

from morpho_fft._caches import plan_cache
from morpho_fft._plans import Members
from morpho_fft._tensors import is_watched


@plan_cache
def _images(members: Members, device: torch.device) -> Tensor:
    with torch.inference_mode(False):
        return torch.from_numpy(members.images()).to(device)


class _Grouped(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, members: Members, x: Tensor) -> Tensor:
        ctx.members = members
        result: Tensor = members.of_rows(x)
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        return None, ctx.members.adjoint(
            grad.resolve_neg(), lambda: _images(ctx.members, grad.device)
        )


def group(members: Members, x: Tensor) -> Tensor:
    """As `members.of_rows(x)`, so that autograd can differentiate it."""
    if is_watched(x):
        raise TypeError("a Group has reverse-mode gradients, but no vmap, jvp or tracing")
    result: Tensor = _Grouped.apply(members, x)
    return result
