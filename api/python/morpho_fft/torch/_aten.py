"""Morpho as the kernels of ATen's three transforms, on which all of PyTorch's others are built.

All that is above them stays PyTorch's: arguments, errors, types, gradients and tracing.
"""

import contextlib
import os
import threading
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._decomp import meta_table
from torch._prims_common.wrappers import _maybe_resize_out

from morpho_fft import _core, _native
from morpho_fft._caches import making_room, plan_cache
from morpho_fft._core import Prepared, Transform
from morpho_fft._tensors import NAMES, TORCH, layout_of, raw_stream

_OPERATORS = "_fft_c2c", "_fft_r2c", "_fft_c2r"
# By ATen's `normalization`, the norm that scales a forward transform by 1, 1 / sqrt(n) or 1 / n.
_NORMS = "backward", "ortho", "forward"


class _Plan(NamedTuple):
    shape: torch.Size
    strides: tuple[int, ...]
    dtype: torch.dtype
    prepared: Prepared
    # Whether the result lies as the input does, which is the quickest to allocate.
    alike: bool
    # What enqueues it, if that is all there is to do.
    enqueue: Callable[..., None] | None


def _call_of(name: str, dims: tuple[int, ...], normalization: int, last: int) -> Transform:
    """`last` is the operator's last argument: `forward`, `onesided` or the last length."""
    inverse = name == "_fft_c2r" or (name == "_fft_c2c" and not last)
    halves = name == "_fft_c2r" or (name == "_fft_r2c" and last)
    lengths = (*[-1] * (len(dims) - 1), last) if name == "_fft_c2r" else None
    norm = _NORMS[2 - normalization if inverse else normalization]
    return Transform("real" if halves else "complex", inverse, lengths, dims, norm)


def _predicted(name: str, like: Tensor, dims: tuple[int, ...], *arguments: int) -> Tensor:
    """A tensor that lies as PyTorch's result would, which programs and Inductor rely on."""
    in_order = sorted(dims, key=like.stride, reverse=True) == sorted(dims)
    if name == "_fft_c2c" and not in_order and torch.__version__ < (2, 7):
        # Its prediction is no layout at all.
        return torch.empty_like(like)
    return meta_table[getattr(torch.ops.aten, name).default](like, list(dims), *arguments)


@plan_cache
def _plan(
    name: str,
    shape: torch.Size,
    strides: tuple[int, ...],
    dtype: torch.dtype,
    ordinal: int,
    normalization: int,
    last: int,
    *dims: int,
) -> _Plan:
    # PyTorch takes a meta tensor for one on a GPU.
    like = torch.empty_strided(
        shape, strides, dtype=dtype, device="meta" if ordinal >= 0 else "cpu"
    )
    result = _predicted(name, like, dims, normalization, last)
    if dtype in (torch.float16, torch.complex32):
        lengths = [(result if name == "_fft_c2r" else like).shape[dim] for dim in dims]
        if any(length.bit_count() != 1 for length in lengths):
            raise RuntimeError(
                "PyTorch only supports dimensions whose sizes are powers of two when computing in "
                f"half precision, but got a signal size of {lengths}"
            )
    call = _call_of(name, dims, normalization, last).but(precision=NAMES[result.dtype])
    source = layout_of(shape, strides, dtype, False, ordinal)
    target = layout_of(result.shape, result.stride(), result.dtype, False, ordinal)
    prepared = _core.prepare(_native.transform, call, source, target, False)
    direct = ordinal >= 0 and prepared.effect == "runs" and not prepared.work_bytes
    enqueue = prepared.operation.enqueue if direct else None
    return _Plan(result.shape, result.stride(), result.dtype, prepared, source == target, enqueue)


def _kernel(name: str) -> Callable[..., Tensor]:
    @making_room
    def kernel(x: Tensor, dims: list[int], normalization: int, last: int) -> Tensor:
        ordinal = x.get_device()
        shape, strides, dtype, prepared, alike, enqueue = _plan(
            name, x.shape, x.stride(), x.dtype, ordinal, normalization, last, *dims
        )
        result = torch.empty_like(x) if alike else x.new_empty_strided(shape, strides, dtype=dtype)
        if enqueue is not None:
            enqueue(x.data_ptr(), 0, result.data_ptr(), 0, raw_stream(ordinal))
        elif prepared.effect == "runs":
            _core.run(prepared, TORCH, x, TORCH.view(x), out=result)
        else:
            result.copy_(x) if prepared.effect == "identity" else result.zero_()
        return result

    return kernel


def _into(kernel: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def into(*arguments: Any, out: Tensor) -> Tensor:
        result = kernel(*arguments)
        return _maybe_resize_out(out, result.shape).copy_(result)

    return into


_lock = threading.Lock()
_library: torch.library.Library | None = None
_users = 0


def _register() -> torch.library.Library:
    library = torch.library.Library("aten", "IMPL")
    # ROCm's tensors have CUDA's key.
    simulated = os.environ.get("MORPHO_DEVICE", "").partition(":")[0] == "sim"
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for key in ["CUDA", "CPU"] if simulated else ["CUDA"]:
            for name in _OPERATORS:
                library.impl(name, _kernel(name), key)
                library.impl(f"{name}.out", _into(_kernel(name)), key)
    return library


def _leave() -> None:
    global _library, _users
    with _lock:
        _users -= 1
        if _users == 0 and _library is not None:
            _library._destroy()
            _library = None


def enable() -> contextlib.ExitStack:
    """Makes Morpho compute PyTorch's transforms of tensors on a GPU, in all threads.

    That is `torch.fft`, `torch.stft`, `torch.istft` and their gradients, however they are called.
    It lasts for good, or to the end of a `with` statement on the result. Tensors on the CPU stay
    with PyTorch, unless MORPHO_DEVICE names the simulator.

    >>> with enable():
    ...     torch.fft.rfft(torch.ones(4)).abs()
    tensor([4., 0., 0.])
    """
    global _library, _users
    with _lock:
        _library = _library or _register()
        _users += 1
    scope = contextlib.ExitStack()
    scope.callback(_leave)
    return scope
