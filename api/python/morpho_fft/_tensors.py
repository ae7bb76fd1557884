"""PyTorch as a framework. Its tensors are read directly, which is quicker than DLPack."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch
from torch.autograd import forward_ad

from morpho_fft._frameworks import READABLE, Array, Framework

if TYPE_CHECKING:
    from morpho_fft._native import Layout

DTYPES: dict[str, torch.dtype] = {name: getattr(torch, name) for name in [*READABLE, "uint8"]}
NAMES = {DTYPES[name]: name for name in READABLE}
_GPU = "hip" if torch.version.hip else "cuda"
_PLAIN = torch.Tensor, torch.nn.Parameter
_has_storage = torch._C._has_storage
dispatch_modes = torch._C._len_torch_dispatch_stack
is_tracing = torch._C._is_tracing
is_transformed = torch._C._are_functorch_transforms_active


def has_memory(x: torch.Tensor) -> bool:
    """Whether `x` is a plain tensor whose operations nothing is watching."""
    return (
        type(x) in _PLAIN
        and (x.is_cuda or x.is_cpu)
        and _has_storage(x)
        and not (dispatch_modes() or is_tracing())
    )


def is_watched(x: torch.Tensor) -> bool:
    """Whether anything but plain reverse mode must see a call on `x`."""
    return is_transformed() or forward_ad._current_level >= 0 or not has_memory(x)


def layout_of(
    shape: torch.Size, strides: tuple[int, ...], dtype: torch.dtype, conjugated: bool, ordinal: int
) -> Layout:
    """That of a tensor with these attributes."""
    name = NAMES.get(dtype) or str(dtype).removeprefix("torch.")
    return shape, strides, name, conjugated, _GPU if ordinal >= 0 else "", ordinal


class _Torch(Framework):
    def intercepts(self, x: Array) -> bool:
        return (x.requires_grad and torch.is_grad_enabled()) or is_watched(x)

    def adopt(self, x: Any, integers: str | None = None) -> Array:
        if x.layout is not torch.strided:
            raise TypeError(f"Morpho has no transform of a tensor that is {x.layout}")
        if x.dtype not in NAMES:
            return x.to(DTYPES["float32" if x.is_floating_point() else integers or "float64"])
        return x.resolve_neg() if x.is_neg() else x

    def convert(self, x: Array, dtype: str) -> Array:
        return x.to(DTYPES[dtype])

    def dtype(self, x: Array) -> str:
        return NAMES.get(x.dtype) or str(x.dtype).removeprefix("torch.")

    def view(self, x: Array) -> tuple[int, Layout]:
        return x.data_ptr(), self.layout(x)

    def layout(self, x: Array) -> Layout:
        return layout_of(x.shape, x.stride(), x.dtype, x.is_conj(), x.get_device())

    def address(self, x: Array) -> int:
        return int(x.data_ptr())

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str) -> Array:
        return like.new_empty(size=shape, dtype=DTYPES[dtype])

    def stream(self, ordinal: int) -> int:
        return int(torch._C._cuda_getCurrentRawStream(ordinal))

    def written(self, out: Array) -> None:
        torch.autograd.graph.increment_version(out)


TORCH = _Torch()
