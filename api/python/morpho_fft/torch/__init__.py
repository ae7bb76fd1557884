"""torch.fft on Morpho, with cosines, sines and convolutions.

Each function has gradients of every order, and works under `vmap`, `torch.compile` and graph
capture. The transforms also take the keywords that those of `morpho_fft` do.

>>> x = torch.ones(2, 8, requires_grad=True)
>>> rfft(x, keep=1).real.sum().backward()
>>> x.grad[0]
tensor([1., 1., 1., 1., 1., 1., 1., 1.])
"""

import contextlib

import torch
from torch.fft import fftfreq, fftshift, ifftshift, rfftfreq

from morpho_fft._fuse import fuse
from morpho_fft._stft import istft, stft
from morpho_fft.torch._functions import (
    correlate,
    dct,
    dctn,
    dst,
    dstn,
    fft,
    fft2,
    fftconvolve,
    fftn,
    hfft,
    hfft2,
    hfftn,
    idct,
    idctn,
    idst,
    idstn,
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

__all__ = [
    "correlate",
    "dct",
    "dctn",
    "dst",
    "dstn",
    "enable",
    "fft",
    "fft2",
    "fftconvolve",
    "fftfreq",
    "fftn",
    "fftshift",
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
    "irfft",
    "irfft2",
    "irfftn",
    "istft",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
    "stft",
]


def enable() -> contextlib.ExitStack:
    """Sends the calls of `torch.fft`'s transforms to Morpho, in all threads.

    That lasts for good, or to the end of a `with` statement on the result. A name that was
    imported from `torch.fft` before it stays PyTorch's.

    >>> with enable():
    ...     torch.fft.rfft(torch.ones(4)).abs()
    tensor([4., 0., 0.])
    """
    restore = contextlib.ExitStack()
    for name in __all__:
        if hasattr(torch.fft, name):
            restore.callback(setattr, torch.fft, name, getattr(torch.fft, name))
            setattr(torch.fft, name, globals()[name])
    return restore
