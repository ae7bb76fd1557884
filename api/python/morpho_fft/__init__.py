"""SciPy's transforms on the GPU, for NumPy, CuPy, PyTorch and JAX arrays.

A result is the caller's kind of array, on its device, and ordered on its current stream. Besides
SciPy's arguments, each transform takes these keywords, none of which adds a pass over memory:

out
    An array to write the result to, in that array's precision. It may be the input.
keep
    How many outputs to keep along each transformed axis; -1 for all.
centred_input, centred_output
    Whether index 0 is in the middle of each transformed axis, as after `fftshift`. Padding,
    cropping and `keep` then work outward from there. A halved axis is never centred.
window
    A weight for each input that is read along the last transformed axis.
measure
    "magnitude" or "power", for that of each complex result.

>>> abs(fft([1, 1, 1, 1, 1, 1, 1, 1], keep=3, centred_output=True)).round(6)
array([0., 8., 0.])

`scipy.fft.set_backend(morpho_fft)` sends SciPy's own calls here, and `morpho_fft.torch` has the
interface of `torch.fft`.
"""

from typing import Any

import numpy as np

from morpho_fft import _native, _rocm, nufft
from morpho_fft._caches import clear_plan_cache
from morpho_fft._cosine import dct, dctn, dst, dstn, idct, idctn, idst, idstn
from morpho_fft._fourier import (
    fft,
    fft2,
    fftn,
    hfft,
    hfft2,
    hfftn,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
from morpho_fft._operations import (
    angle,
    banded,
    concatenate,
    conj,
    cos,
    exp,
    fftshift,
    frames,
    frequency,
    ifftshift,
    imag,
    index,
    log,
    log10,
    maximum,
    minimum,
    overlap_add,
    pad,
    real,
    roll,
    sin,
    sqrt,
    stack,
    tanh,
    where,
)
from morpho_fft._plans import Group, Plan
from morpho_fft._signal import correlate, fftconvolve, next_fast_len
from morpho_fft._stft import istft, stft
from morpho_fft.fusion.fuse import fuse
from morpho_fft.traced import numpy_functions as _numpy_functions  # noqa: F401

__all__ = [
    "Group",
    "Plan",
    "angle",
    "banded",
    "clear_plan_cache",
    "concatenate",
    "conj",
    "correlate",
    "cos",
    "dct",
    "dctn",
    "dst",
    "dstn",
    "exp",
    "fft",
    "fft2",
    "fftconvolve",
    "fftn",
    "fftshift",
    "frames",
    "frequency",
    "fuse",
    "hfft",
    "hfft2",
    "hfftn",
    "idct",
    "idctn",
    "idst",
    "idstn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "imag",
    "index",
    "irfft",
    "irfft2",
    "irfftn",
    "istft",
    "log",
    "log10",
    "maximum",
    "minimum",
    "next_fast_len",
    "nufft",
    "overlap_add",
    "pad",
    "real",
    "rfft",
    "rfft2",
    "rfftn",
    "roll",
    "sin",
    "sqrt",
    "stack",
    "stft",
    "tanh",
    "where",
]
__version__ = _native.version()
__ua_domain__ = "numpy.scipy.fft"

_native.prefer_hip(str(_rocm.environments_hip() or ""))


def __ua_function__(method: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """What makes this package a backend of scipy.fft. SciPy keeps what it cannot do."""
    if method.__name__ not in __all__:
        return NotImplemented
    x, *rest = arguments or [(keywords := dict(keywords)).pop("x", None)]
    if not hasattr(x, "dtype"):
        x = np.asarray(x)
    if getattr(x.dtype, "char", "") in ("g", "G"):
        return NotImplemented
    return globals()[method.__name__](x, *rest, **keywords)
