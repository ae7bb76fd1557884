"""PyTorch as a framework. Its tensors are read directly, which is quicker than DLPack."""

from __future__ import annotations

import contextlib
import functools
import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.autograd import forward_ad
from torch.utils.weak import WeakTensorKeyDictionary

from morpho_fft._frameworks import READABLE, Array, Framework

if TYPE_CHECKING:
    from morpho_fft._native import Layout

if torch.__version__ < (2, 6):
    raise ImportError(f"morpho_fft needs PyTorch 2.6 or later, but this is {torch.__version__}")

_INTEGRAL = "int32", "int64", "uint8", "uint16", "uint32", "uint64", "bool"
DTYPES: dict[str, torch.dtype] = {name: getattr(torch, name) for name in [*READABLE, *_INTEGRAL]}
NAMES = {dtype: name for name, dtype in DTYPES.items()}
_GPU = "hip" if torch.version.hip else "cuda"
_PLAIN = torch.Tensor, torch.nn.Parameter
_has_storage = torch._C._has_storage
_is_dynamo_compiling = torch.compiler.is_dynamo_compiling
# A build for the CPU alone has none.
_raw_stream: Any = getattr(torch._C, "_cuda_getCurrentRawStream", None)
_has_gradients, _default_dtype = torch.is_grad_enabled, torch.get_default_dtype
_has_autocast = torch._C._is_any_autocast_enabled
_dispatch_modes = torch._C._len_torch_dispatch_stack
_is_tracing = torch._C._is_tracing
_is_transformed = torch._C._are_functorch_transforms_active


def has_memory(x: torch.Tensor) -> bool:
    """Whether `x` is a plain tensor whose operations nothing is watching."""
    return (
        type(x) in _PLAIN
        and (x.is_cuda or x.is_cpu)
        and _has_storage(x)
        and not (_dispatch_modes() or _is_tracing())
    )


def is_watched(x: torch.Tensor) -> bool:
    """Whether anything but plain reverse mode must see a call on `x`."""
    return _is_transformed() or forward_ad._current_level >= 0 or not has_memory(x)


def _unwrapped(x: torch.Tensor) -> torch.Tensor:
    """The tensor beneath the transforms of torch.func."""
    while torch._C._functorch.is_functorch_wrapped_tensor(x):
        x = torch._C._functorch.get_unwrapped(x)
    return x


def layout_of(
    shape: torch.Size, strides: tuple[int, ...], dtype: torch.dtype, conjugated: bool, ordinal: int
) -> Layout:
    """That of a tensor with these attributes."""
    name = NAMES.get(dtype) or str(dtype).removeprefix("torch.")
    return shape, strides, name, conjugated, _GPU if ordinal >= 0 else "", ordinal


def laid_out(x: torch.Tensor, strides: tuple[int, ...]) -> torch.Tensor:
    """`x`, or its values with other `strides`."""
    if x.stride() == strides:
        return x
    distinct = tuple(slice(None if stride else 1) for stride in strides)
    return x.new_empty_strided(x[distinct].shape, strides).copy_(x[distinct]).expand(x.shape)


class _Torch(Framework):
    out_of_memory = torch.cuda.OutOfMemoryError
    plain = _PLAIN
    shape_error = RuntimeError
    takes_numpy_scalars = compares_exactly = False
    shows_reads = True

    def __init__(self) -> None:
        self._read = WeakTensorKeyDictionary()

    def records(self, x: Array) -> bool:
        return torch.compiler.is_compiling() or self.intercepts(x)

    def intercepts(self, x: Array) -> bool:
        return (x.requires_grad and torch.is_grad_enabled()) or is_watched(x)

    def operator(self, name: str) -> Any:
        from morpho_fft.torch import _group, _operators, _record

        return getattr({"group": _group, "record": _record}.get(name, _operators), name)

    def usual_key(self, x: Array) -> Any:
        if (
            _is_dynamo_compiling()
            or not (type(x) is torch.Tensor and x.is_cuda and _has_storage(x))
            or (x.requires_grad and _has_gradients())
            or _dispatch_modes()
            or _is_tracing()
            or _is_transformed()
            or forward_ad._current_level >= 0
            or x.is_conj()
            or x.is_neg()
        ):
            return None
        return x.shape, x.stride(), x.dtype, x.get_device()

    def readable(self, x: Any) -> Array:
        if x.layout is not torch.strided:
            raise TypeError(f"Morpho has no transform of a tensor that is {x.layout}")
        return x.resolve_neg() if x.is_neg() else x

    def adopt(self, x: Any, integers: str | None = None) -> Array:
        x = self.readable(x)
        if NAMES.get(x.dtype) in READABLE:
            return x
        return x.to(DTYPES["float32" if x.is_floating_point() else integers or "float64"])

    def convert(self, x: Array, dtype: str) -> Array:
        return x.to(DTYPES[dtype])

    def dtype(self, x: Array) -> str:
        return NAMES.get(x.dtype) or str(x.dtype).removeprefix("torch.")

    def view(self, x: Array) -> tuple[int, Layout]:
        return x.data_ptr(), self.layout(x)

    def memory(self, x: Array) -> tuple[int, Layout]:
        return self.view(_unwrapped(x))

    def layout(self, x: Array) -> Layout:
        return layout_of(x.shape, x.stride(), x.dtype, x.is_conj(), x.get_device())

    address = staticmethod(torch.Tensor.data_ptr)
    stream = staticmethod(_raw_stream)

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str) -> Array:
        return like.new_empty(size=shape, dtype=DTYPES[dtype])

    def allocator(
        self, like: Array, shape: tuple[int, ...], dtype: str
    ) -> Callable[[Array], Array]:
        packed = torch.empty(shape, dtype=DTYPES[dtype], device="meta")
        lies_alike = (packed.shape, packed.stride()) == (like.shape, like.stride())
        return (
            torch.empty_like
            if lies_alike and packed.dtype == like.dtype
            else functools.partial(torch.Tensor.new_empty, size=shape, dtype=packed.dtype)
        )

    def captured_report(self, like: Array) -> Array | None:
        capturing = torch.cuda.is_current_stream_capturing()
        return like.new_zeros((), dtype=torch.int64) if capturing else None

    def check(self, report: Array) -> None:
        torch._assert_async(
            report == 0, "morpho_fft: an index is out of range, or a point not finite"
        )

    def written(self, out: Array) -> None:
        torch.autograd.graph.increment_version(out)

    def read(self, x: Array) -> np.ndarray | None:
        # Reading waits for the device, so it is done once for each version of a tensor.
        version = None if x.is_inference() else x._version
        known, values = self._read.get(x, (None, None))
        if version is None or version != known:
            is_batch = _unwrapped(x).shape != x.shape
            if is_batch or (x.is_cuda and torch.cuda.is_current_stream_capturing()):
                return None
            with torch._C._DisableFuncTorch():
                values = np.array(_unwrapped(x).tolist())
            self._read[x] = version, values
        result: np.ndarray = values
        return result

    def conventions(self, like: Array) -> tuple[Any, Any]:
        module = importlib.import_module("morpho_fft.traced.tensor")
        device = like.device.type
        autocast = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else None
        return module.torch_types(torch.get_default_dtype(), device, autocast), module.TracedTensor

    def mode(self) -> Any:
        return _has_gradients(), _default_dtype(), _has_autocast()

    def has(self, x: Any) -> bool:
        return type(x) in _PLAIN and x.layout is torch.strided and _has_storage(x)

    def as_kind(self, x: Array, kind: type) -> Array:
        return x.as_subclass(kind)

    def has_gradients(self) -> bool:
        return bool(torch.is_grad_enabled())

    def copy(self, x: Array) -> Array:
        copy = laid_out((x.conj() if x.is_conj() else x).clone(), x.stride())
        return copy.conj() if x.is_conj() else copy

    def version(self, x: Array) -> Any:
        return 0 if x.is_inference() else x._version

    def watching(self, trace: Any) -> contextlib.AbstractContextManager[Any]:
        watch: contextlib.AbstractContextManager[Any] = importlib.import_module(
            "morpho_fft.traced.tensor"
        ).Watch(trace)
        return watch

    def unwatched(self) -> contextlib.AbstractContextManager[Any]:
        context: contextlib.AbstractContextManager[Any] = torch._C.DisableTorchFunction()
        return context

    def free_cached(self) -> None:
        if torch.cuda.is_initialized() and not torch.cuda.is_current_stream_capturing():
            torch.cuda.empty_cache()


class _Symbolic(_Torch):
    """For the tensors with which PyTorch traces. A graph has fixed sizes, so theirs become so."""

    def base_of(self, kind: type) -> type | None:
        return None

    def layout(self, x: Array) -> Layout:
        shape, strides = torch.Size(map(int, x.shape)), tuple(map(int, x.stride()))
        return layout_of(shape, strides, x.dtype, x.is_conj(), x.get_device())

    def view(self, x: Array) -> tuple[int, Layout]:
        layout = self.layout(x)
        # Storages lie far apart.
        first = (x.untyped_storage()._cdata << 64) + int(x.storage_offset()) * x.element_size()
        return first, layout

    def read(self, x: Array) -> np.ndarray | None:
        return None


TORCH, SYMBOLIC = _Torch(), _Symbolic()


def framework_for(kind: type) -> Framework:
    """That of such tensors."""
    return SYMBOLIC if kind.__name__ in ("FakeTensor", "FunctionalTensor") else TORCH
