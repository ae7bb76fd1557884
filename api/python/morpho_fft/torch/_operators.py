"""Morpho's transform and convolution as operators of PyTorch.

Its sizes may be symbols, which the library cannot take, so their shapes are worked out here.
"""

from collections.abc import Sequence
from typing import Any

import torch
from numpy.exceptions import AxisError
from torch import Tensor

from morpho_fft import _core, _signal
from morpho_fft._core import Transform, hashable
from morpho_fft._frameworks import Symbol
from morpho_fft._signal import Filtering
from morpho_fft._tensors import DTYPES, TORCH
from morpho_fft.torch._multilinear import Multilinear

_COMPLEX = {"float16": torch.complex32, "float32": torch.complex64, "float64": torch.complex128}
# SciPy's rule, for the types that do not give float64.
_PRECISIONS = {
    torch.float16: "float32",
    torch.bfloat16: "float32",
    torch.float32: "float32",
    torch.complex32: "float16",
    torch.complex64: "float32",
}


def _is_real_result(family: str, inverse: bool) -> bool:
    return family == ("real" if inverse else "hermitian")


def _is_real_input(family: str, inverse: bool) -> bool:
    return _is_real_result(family, not inverse)


def _transformed(x: Any, *arguments: Any) -> Any:
    """The arguments are those of a Transform, with no defaults left."""
    call = Transform(*hashable(arguments))
    return x.transformed(call) if isinstance(x, Symbol) else _core.compute(TORCH, x, call)


def _fake_transformed(x: Tensor, *arguments: Any) -> Tensor:
    call = Transform(*hashable(arguments))
    shape = list(x.shape)
    for dim, kept in zip(call.axes or (), call.keep or ()):
        shape[dim] = kept
    trigonometric = call.family in ("dct", "dst")
    real = not x.is_complex() if trigonometric else _is_real_result(call.family, call.inverse)
    return x.new_empty(shape, dtype=(DTYPES if real else _COMPLEX)[str(call.precision)])


_transform = Multilinear(
    "transform",
    ["x"],
    "str family, bool inverse, SymInt[] lengths, SymInt[] dims, str norm, str precision, "
    "SymInt type, SymInt weighting, SymInt[] keep, bool centred_input, bool centred_output",
    _transformed,
    _fake_transformed,
)


def _from_the_end(dims: Sequence[int], rank: int) -> list[int]:
    """`dims` as negative indices, which a batch in front leaves as they are."""
    for dim in dims:
        if not -rank <= dim < rank:
            raise AxisError(f"axis {dim} is out of range: the array has {rank} axes")
    return [dim % rank - rank for dim in dims]


def _extents(x: Tensor, call: Transform) -> tuple[list[int], list[int], list[int]]:
    """The lengths, the dims and the outputs that are kept, with their defaults filled in."""
    count = x.ndim if call.lengths is None else len(call.lengths)
    dims = _from_the_end(range(-count, 0) if call.axes is None else call.axes, x.ndim)
    given = [-1] * len(dims) if call.lengths is None else call.lengths
    keep = [-1] * len(dims) if call.keep is None else call.keep
    if not dims or len(given) != len(dims) or len(keep) != len(dims):
        raise ValueError(
            f"there are {len(dims)} axes, {len(given)} lengths and {len(keep)} to keep"
        )
    lengths = [x.shape[dim] if length == -1 else length for dim, length in zip(dims, given)]
    if call.lengths is None and _is_real_result(call.family, call.inverse):
        lengths[-1] = 2 * (lengths[-1] - 1)
    whole = list(lengths)
    if _is_real_input(call.family, call.inverse):
        whole[-1] = whole[-1] // 2 + 1
    return lengths, dims, [most if kept == -1 else kept for most, kept in zip(whole, keep)]


def _windowed(x: Tensor, call: Transform, dim: int, length: int, dtype: torch.dtype) -> Tensor:
    """What is read of `x` along `dim`, times the window."""
    weights = (
        call.window if isinstance(call.window, Tensor) else torch.tensor(call.window, dtype=dtype)
    )
    halved = _is_real_result(call.family, call.inverse)
    read = min(x.shape[dim], length // 2 + 1 if halved else length)
    if weights.shape != (read,) or weights.is_complex():
        raise ValueError(f"the window must be {read} real numbers, one for each input that is read")
    first = x.shape[dim] // 2 - read // 2 if call.centred_input and not halved else 0
    return x.narrow(dim, first, read) * weights.to(x.device, dtype).reshape(-1, *[1] * (-dim - 1))


def transform(x: Tensor, call: Transform, out: Tensor | None) -> Tensor:
    """Transforms `x` so that PyTorch can differentiate, batch or trace it."""
    if call.axes == () or not (x.ndim or call.axes):
        # It is `x` itself, or is refused.
        x = _core.compute(TORCH, x, call)
        return x if out is None else _core.assign(TORCH, out, x)
    lengths, dims, keep = _extents(x, call)
    precision = call.precision or _PRECISIONS.get(x.dtype, "float64")
    if call.window is not None:
        x = _windowed(x, call, dims[-1], lengths[-1], DTYPES[precision])
    result = _transform(
        x,
        call.family,
        call.inverse,
        lengths,
        dims,
        call.norm or "backward",
        precision,
        call.type,
        call.weighting,
        keep,
        call.centred_input,
        call.centred_output,
    )
    if call.measure is not None:
        is_real = call.family in ("dct", "dst") or not result.is_complex()
        if call.measure not in ("magnitude", "power") or is_real:
            raise ValueError("the measure of a complex result is 'magnitude' or 'power'")
        result = result.abs() if call.measure == "magnitude" else (result * result.conj()).real
    return result if out is None else _core.assign(TORCH, out, result)


def _kept(mode: str, signal: int, taps: int) -> int:
    """The outputs along an axis that is convolved."""
    if mode == "full":
        return signal + taps - 1
    return abs(signal - taps) + 1 if mode == "valid" else signal


def _convolved(signal: Any, taps: Any, mode: str, correlates: bool, dims: Sequence[int]) -> Any:
    call = Filtering(mode, correlates, tuple(dims))
    if isinstance(signal, Symbol):
        return _signal.convolve(signal, taps, call)
    return _signal.compute(TORCH, signal, taps, call)


def _fake_convolved(
    signal: Tensor, taps: Tensor, mode: str, _: bool, dims: Sequence[int]
) -> Tensor:
    shape = [other if one == 1 else one for one, other in zip(signal.shape, taps.shape)]
    for dim in dims:
        shape[dim] = _kept(mode, signal.shape[dim], taps.shape[dim])
    return signal.new_empty(shape)


_convolve = Multilinear(
    "convolve",
    ["signal", "taps"],
    "str mode, bool correlates, SymInt[] dims",
    _convolved,
    _fake_convolved,
)


def convolve(signal: Tensor, taps: Tensor, call: Filtering) -> Tensor:
    """Convolves so that PyTorch can differentiate, batch or trace it."""
    if isinstance(signal, Symbol) or isinstance(taps, Symbol):
        return _signal.convolve(signal, taps, call)
    if signal.ndim != taps.ndim:
        raise ValueError(
            f"the arrays have {signal.ndim} and {taps.ndim} axes; they must have as many"
        )
    dtype = torch.promote_types(signal.dtype, taps.dtype)
    if not dtype.is_floating_point and not dtype.is_complex:
        dtype = DTYPES["float64"]
    signal, taps = signal.to(dtype), taps.to(dtype)
    if _signal.is_empty(signal, taps, call):
        return (signal.sum() * taps.sum()).expand(0)
    if signal.ndim == 0:
        return signal * (taps.conj() if call.correlates else taps)
    dims = _from_the_end(range(signal.ndim) if call.axes is None else call.axes, signal.ndim)
    for dim in range(-signal.ndim, 0):
        # As in SciPy, "same" has the signal's shape even where that meets many filters.
        if call.mode == "same" and dim not in dims and signal.shape[dim] == 1 < taps.shape[dim]:
            taps = taps.narrow(dim, (taps.shape[dim] - 1) // 2, 1)
    return _convolve(signal, taps, call.mode, call.correlates, dims)
