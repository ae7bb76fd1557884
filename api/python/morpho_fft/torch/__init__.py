"""torch.fft on Morpho, with cosines, sines and convolutions.

Each function has gradients of every order, and works under `vmap`, `torch.compile` and graph
capture. The transforms also take the keywords that those of `morpho_fft` do.

>>> import torch
>>> x = torch.ones(2, 8, requires_grad=True)
>>> rfft(x, keep=1).real.sum().backward()
>>> x.grad[0]
tensor([1., 1., 1., 1., 1., 1., 1., 1.])
"""

from torch.fft import fftfreq, fftshift, ifftshift, rfftfreq

from morpho_fft._stft import istft, stft
from morpho_fft.fusion.fuse import fuse
from morpho_fft.torch._aten import enable
from morpho_fft.torch._backend import backend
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
    "backend",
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
