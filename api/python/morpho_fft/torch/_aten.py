"""Morpho as the kernels of ATen's three transforms, on which all of PyTorch's others are built.

All that is above them stays PyTorch's: arguments, errors, types, gradients and tracing.
"""

import contextlib
import functools
import threading
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._prims_common.wrappers import _maybe_resize_out

from morpho_fft import _core, _native
from morpho_fft._caches import making_room, plan_cache
from morpho_fft._core import Transform
from morpho_fft._tensors import NAMES, TORCH, layout_of
from morpho_fft.torch._strides import result_strides

_OPERATORS = "_fft_c2c", "_fft_r2c", "_fft_c2r"
# By ATen's `normalization`, the norm that scales a forward transform by 1, 1 / sqrt(n) or 1 / n.
_NORMS = "backward", "ortho", "forward"


def _call_of(name: str, dims: tuple[int, ...], normalization: int, last: int) -> Transform:
    """`last` is the operator's last argument: `forward`, `onesided` or the last length."""
    inverse = name == "_fft_c2r" or (name == "_fft_c2c" and not last)
    halves = name == "_fft_c2r" or (name == "_fft_r2c" and last)
    lengths = (*[-1] * (len(dims) - 1), last) if name == "_fft_c2r" else None
    norm = _NORMS[2 - normalization if inverse else normalization]
    return Transform("real" if halves else "complex", inverse, lengths, dims, norm)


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
) -> Callable[[Tensor], Tensor]:
    """What computes the result of such a call from its input."""
    size, result_type = list(shape), dtype.to_complex()
    if name == "_fft_c2r":
        size[dims[-1]], result_type = last, dtype.to_real()
    lengths = [size[dim] for dim in dims]
    if name == "_fft_r2c" and last:
        size[dims[-1]] = size[dims[-1]] // 2 + 1
    if dtype.to_real() == torch.float16 and any(n.bit_count() != 1 for n in lengths):
        raise RuntimeError(
            "PyTorch only supports dimensions whose sizes are powers of two when computing in "
            f"half precision, but got a signal size of {lengths}"
        )
    laid_out = tuple(result_strides(name, (shape, size), strides, dims, ordinal >= 0))
    source = layout_of(shape, strides, dtype, False, ordinal)
    target = layout_of(torch.Size(size), laid_out, result_type, False, ordinal)
    call = _call_of(name, dims, normalization, last).but(precision=NAMES[result_type])
    prepared = _core.prepare(_native.transform, call, source, target, False)
    allocate = functools.partial(
        Tensor.new_empty_strided, size=size, stride=laid_out, dtype=result_type
    )
    if ordinal >= 0 and prepared.effect == "runs":
        # That is the quicker.
        return prepared.of_one(TORCH, torch.empty_like if source == target else allocate)

    def run(x: Tensor) -> Tensor:
        if prepared.effect == "runs":
            return prepared.run(TORCH, x, [x.data_ptr()], results=[allocate(x)])[0]
        return allocate(x).copy_(x) if prepared.effect == "identity" else allocate(x).zero_()

    return run


def _kernel(name: str) -> Callable[..., Tensor]:
    @making_room
    def kernel(x: Tensor, dims: list[int], normalization: int, last: int) -> Tensor:
        return _plan(
            name, x.shape, x.stride(), x.dtype, x.get_device(), normalization, last, *dims
        )(x)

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
    keys = ["CUDA", "CPU"] if _core.simulates() else ["CUDA"]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for key in keys:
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
