"""A group under autograd. Its adjoint is the group that goes the other way."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from morpho_fft._caches import plan_cache
from morpho_fft._plans import Members
from morpho_fft._tensors import is_watched

_OPPOSITES = {None: "forward", "backward": "forward", "forward": "backward", "ortho": "ortho"}


@plan_cache
def _images(members: Members, device: torch.device) -> Tensor:
    """For each element of a real group's spectra, how many of a whole spectrum it stands for."""
    parts = [np.empty(0, np.int8)]
    for length, count in zip(members.lengths, members.counts):
        bins = np.arange(length // 2 + 1 if length else 0)
        parts.append(np.tile(np.where(2 * bins % max(length, 1) == 0, 1, 2).astype(np.int8), count))
    with torch.inference_mode(False):
        return torch.from_numpy(np.concatenate(parts)).to(device)


class _Grouped(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, members: Members, x: Tensor) -> Tensor:
        ctx.members = members
        result: Tensor = members.of_rows(x)
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        members = ctx.members
        back = members._replace(inverse=not members.inverse, norm=_OPPOSITES[members.norm])
        if not members.real:
            return None, back.of_rows(grad.resolve_neg())
        images = _images(members, grad.device)
        return None, back.of_rows(grad.resolve_neg()) * images if members.inverse else back.of_rows(
            grad / images
        )


def group(members: Members, x: Tensor) -> Tensor:
    """As `members.of_rows(x)`, so that autograd can differentiate it."""
    if is_watched(x):
        raise TypeError("a Group has reverse-mode gradients, but no vmap, jvp or tracing")
    result: Tensor = _Grouped.apply(members, x)
    return result
