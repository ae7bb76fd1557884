"""The functions of torch.fft, and cosines, sines and convolutions in its style."""

from typing import Any, Unpack

import torch
from torch import Tensor

from morpho_fft import _core
from morpho_fft._core import Extras, Integers, Transform, as_given, integers, usual
from morpho_fft._cosine import call_of
from morpho_fft._frameworks import Symbol
from morpho_fft._signal import Filtering
from morpho_fft._tensors import DTYPES, TORCH
from morpho_fft.torch._operators import convolve, transform

# PyTorch's rule. It has no complex numbers of bfloat16.
_PRECISIONS = {
    torch.float16: "float16",
    torch.bfloat16: "float32",
    torch.float32: "float32",
    torch.float64: "float64",
    torch.complex32: "float16",
    torch.complex64: "float32",
    torch.complex128: "float64",
}


def _precision(x: Any) -> str:
    if not isinstance(x, (Tensor, Symbol)):
        raise TypeError(f"the input must be a Tensor, not {type(x).__name__}")
    dtype = x.dtype if isinstance(x, Tensor) else DTYPES[x.settled().dtype_name]
    return _PRECISIONS.get(dtype) or _PRECISIONS[torch.get_default_dtype()]


def _run(x: Tensor, call: Transform, extras: Extras) -> Tensor:
    out = None
    if isinstance(x, Symbol) or (extras and isinstance(extras.get("out"), Symbol)):
        return _core.transform(x, call, extras)
    if extras:
        call, out = _core.with_extras(call, **extras), extras.get("out")
    if isinstance(out, Tensor) and out.numel() == 0:
        result = _run(x, call, {})
        return out.resize_(result.shape).copy_(result)
    if TORCH.records(x) or _core.has_recorded_window(call):
        return transform(x, call, out)
    computed: Tensor = _core.compute(TORCH, x, call, out)
    return computed


def _call(
    x: Tensor, family: str, inverse: bool, s: Integers, dim: Integers, norm: str | None
) -> Transform:
    precision = _precision(x)
    if isinstance(s, int) and s < 1:
        raise ValueError(f"invalid number of data points ({s}) specified")
    call = Transform(family, inverse, integers("s", s), integers("dim", dim), norm, precision)
    if call.lengths and call.lengths[-1] == -1 and family == ("real" if inverse else "hermitian"):
        # Unlike SciPy's, PyTorch's -1 there means the default.
        last = 2 * (x.shape[call.axes[-1] if call.axes else -1] - 1)
        return call.but(lengths=(*call.lengths[:-1], last))
    return call


def _fourier(
    family: str,
    inverse: bool,
    x: Tensor,
    s: Integers,
    dim: Integers,
    norm: str | None,
    extras: Extras,
) -> Tensor:
    if (
        not extras
        and isinstance(x, Tensor)
        and (result := usual(x, _call, family, inverse, s, dim, norm)) is not None
    ):
        return result
    return _run(x, _call(x, family, inverse, s, dim, norm), extras)


def _trigonometric(x: Tensor, call: Transform, extras: Extras) -> Tensor:
    brain = getattr(x, "dtype", None) is torch.bfloat16
    call = call.but(precision="bfloat16" if brain else _precision(x))
    if not extras and (result := usual(x, as_given, call)) is not None:
        return result
    return _run(x, call, extras)


def fft(
    input: Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.fft`."""
    return _fourier("complex", False, input, n, dim, norm, extras)


def fft2(
    input: Tensor,
    s: Integers = None,
    dim: Integers = (-2, -1),
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.fft2`."""
    return _fourier("complex", False, input, s, dim, norm, extras)


def fftn(
    input: Tensor,
    s: Integers = None,
    dim: Integers = None,
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.fftn`."""
    return _fourier("complex", False, input, s, dim, norm, extras)


def ifft(
    input: Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.ifft`."""
    return _fourier("complex", True, input, n, dim, norm, extras)


def ifft2(
    input: Tensor,
    s: Integers = None,
    dim: Integers = (-2, -1),
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.ifft2`."""
    return _fourier("complex", True, input, s, dim, norm, extras)


def ifftn(
    input: Tensor,
    s: Integers = None,
    dim: Integers = None,
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.ifftn`."""
    return _fourier("complex", True, input, s, dim, norm, extras)


def rfft(
    input: Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.rfft`."""
    return _fourier("real", False, input, n, dim, norm, extras)


def rfft2(
    input: Tensor,
    s: Integers = None,
    dim: Integers = (-2, -1),
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.rfft2`."""
    return _fourier("real", False, input, s, dim, norm, extras)


def rfftn(
    input: Tensor,
    s: Integers = None,
    dim: Integers = None,
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.rfftn`."""
    return _fourier("real", False, input, s, dim, norm, extras)


def irfft(
    input: Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.irfft`."""
    return _fourier("real", True, input, n, dim, norm, extras)


def irfft2(
    input: Tensor,
    s: Integers = None,
    dim: Integers = (-2, -1),
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.irfft2`."""
    return _fourier("real", True, input, s, dim, norm, extras)


def irfftn(
    input: Tensor,
    s: Integers = None,
    dim: Integers = None,
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.irfftn`."""
    return _fourier("real", True, input, s, dim, norm, extras)


def hfft(
    input: Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.hfft`."""
    return _fourier("hermitian", False, input, n, dim, norm, extras)


def hfft2(
    input: Tensor,
    s: Integers = None,
    dim: Integers = (-2, -1),
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.hfft2`."""
    return _fourier("hermitian", False, input, s, dim, norm, extras)


def hfftn(
    input: Tensor,
    s: Integers = None,
    dim: Integers = None,
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.hfftn`."""
    return _fourier("hermitian", False, input, s, dim, norm, extras)


def ihfft(
    input: Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.ihfft`."""
    return _fourier("hermitian", True, input, n, dim, norm, extras)


def ihfft2(
    input: Tensor,
    s: Integers = None,
    dim: Integers = (-2, -1),
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.ihfft2`."""
    return _fourier("hermitian", True, input, s, dim, norm, extras)


def ihfftn(
    input: Tensor,
    s: Integers = None,
    dim: Integers = None,
    norm: str | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `torch.fft.ihfftn`."""
    return _fourier("hermitian", True, input, s, dim, norm, extras)


def dct(
    input: Tensor,
    type: int = 2,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `scipy.fft.dct`, in the precision of the input."""
    return _trigonometric(input, call_of("dct", False, type, n, dim, norm, orthogonalize), extras)


def dctn(
    input: Tensor,
    type: int = 2,
    s: Integers = None,
    dim: Integers = None,
    norm: str | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `scipy.fft.dctn`, in the precision of the input."""
    return _trigonometric(input, call_of("dct", False, type, s, dim, norm, orthogonalize), extras)


def idct(
    input: Tensor,
    type: int = 2,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `scipy.fft.idct`, in the precision of the input."""
    return _trigonometric(input, call_of("dct", True, type, n, dim, norm, orthogonalize), extras)


def idctn(
    input: Tensor,
    type: int = 2,
    s: Integers = None,
    dim: Integers = None,
    norm: str | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `scipy.fft.idctn`, in the precision of the input."""
    return _trigonometric(input, call_of("dct", True, type, s, dim, norm, orthogonalize), extras)


def dst(
    input: Tensor,
    type: int = 2,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `scipy.fft.dst`, in the precision of the input."""
    return _trigonometric(input, call_of("dst", False, type, n, dim, norm, orthogonalize), extras)


def dstn(
    input: Tensor,
    type: int = 2,
    s: Integers = None,
    dim: Integers = None,
    norm: str | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `scipy.fft.dstn`, in the precision of the input."""
    return _trigonometric(input, call_of("dst", False, type, s, dim, norm, orthogonalize), extras)


def idst(
    input: Tensor,
    type: int = 2,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `scipy.fft.idst`, in the precision of the input."""
    return _trigonometric(input, call_of("dst", True, type, n, dim, norm, orthogonalize), extras)


def idstn(
    input: Tensor,
    type: int = 2,
    s: Integers = None,
    dim: Integers = None,
    norm: str | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Tensor:
    """As `scipy.fft.idstn`, in the precision of the input."""
    return _trigonometric(input, call_of("dst", True, type, s, dim, norm, orthogonalize), extras)


def fftconvolve(input: Tensor, other: Tensor, mode: str = "full", dim: Integers = None) -> Tensor:
    """As `morpho_fft.fftconvolve`, along `dim`."""
    return convolve(input, other, Filtering(mode, False, integers("dim", dim)))


def correlate(input: Tensor, other: Tensor, mode: str = "full", dim: Integers = None) -> Tensor:
    """As `morpho_fft.correlate`, along `dim`."""
    return convolve(input, other, Filtering(mode, True, integers("dim", dim)))
