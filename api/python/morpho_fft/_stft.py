"""The short-time transform and its inverse, with PyTorch's conventions, as fused functions."""

from typing import Any

import numpy as np

from morpho_fft._fourier import fft, ifft, irfft, rfft
from morpho_fft._frameworks import Array
from morpho_fft._fuse import fuse
from morpho_fft._operations import frames, overlap_add, pad
from morpho_fft._traced import Traced, current_graph, traced


def _window(window: Any, n_fft: int, win_length: int | None) -> Traced:
    length = n_fft if win_length is None else win_length
    if not 0 < length <= n_fft:
        raise ValueError(f"win_length is {length}, but must be from 1 to n_fft, which is {n_fft}")
    weights = traced(np.ones(length) if window is None else window)
    if weights.shape != (length,):
        raise ValueError(f"the window has the shape {weights.shape}, but win_length is {length}")
    before = (n_fft - length) // 2
    return pad(weights, before, n_fft - length - before)


@fuse
def _forward(
    x: Traced,
    n_fft: int,
    hop: int,
    win_length: int | None,
    window: Any,
    pad_mode: str | None,
    norm: str | None,
    onesided: bool | None,
) -> Array:
    if pad_mode is not None:
        x = pad(x, n_fft // 2, n_fft // 2, "wrap" if pad_mode == "circular" else pad_mode)
    x = frames(x, n_fft, hop) * _window(window, n_fft, win_length)
    return (rfft if onesided or (onesided is None and not x.is_complex()) else fft)(x, norm=norm)


def stft(
    input: Array,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Array = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = True,
) -> Array:
    """As `torch.stft`, for any number of batch axes. The result is complex: (..., bins, frames).

    >>> abs(stft(np.ones(8), 4, 2)).round(6)[:2]
    array([[4., 4., 4., 4., 4.],
           [0., 0., 0., 0., 0.]])
    """
    if return_complex is False:
        raise ValueError("stft only returns complex numbers")
    hop = n_fft // 4 if hop_length is None else hop_length
    padding, norm = pad_mode if center else None, "ortho" if normalized else None
    return _forward(input, n_fft, hop, win_length, window, padding, norm, onesided).swapaxes(-1, -2)


@fuse
def _inverse(
    spectra: Traced,
    n_fft: int,
    hop: int,
    win_length: int | None,
    window: Any,
    skipped: int,
    norm: str | None,
    onesided: bool | None,
    length: int | None,
    return_complex: bool,
) -> Array:
    spectra = spectra.swapaxes(-1, -2)
    count, bins = spectra.shape[-2:]
    halved = bins != n_fft if onesided is None else onesided
    if not spectra.is_complex() or bins != (n_fft // 2 + 1 if halved else n_fft):
        raise ValueError(
            f"the input must be complex spectra of {n_fft} points, but has {bins} bins"
        )
    if halved and return_complex:
        raise ValueError("one-sided spectra have no complex inverse")
    weights = _window(window, n_fft, win_length)
    framed = (ifft if return_complex else irfft)(spectra, n_fft, norm=norm) * weights
    signal, envelope = overlap_add(framed, hop), overlap_add(weights**2 * _ones(count), hop)
    kept = slice(skipped, signal.shape[-1] - skipped if length is None else skipped + length)
    signal = signal[..., kept] / envelope[kept]
    return signal if length is None else pad(signal, 0, length - signal.shape[-1])


def _ones(count: int) -> Array:
    """A column of them, with no table."""
    return Traced(current_graph().index(count))[:, None] ** 0


def istft(
    input: Array,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Array = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Array:
    """As `torch.istft`, but a sample that no window covers is not refused: it is not finite.

    >>> istft(stft(np.arange(1.0, 7), 4, 2), 4, 2).round(6)
    array([1., 2., 3., 4., 5., 6.])
    """
    hop = n_fft // 4 if hop_length is None else hop_length
    skipped, norm = n_fft // 2 if center else 0, "ortho" if normalized else None
    return _inverse(
        input, n_fft, hop, win_length, window, skipped, norm, onesided, length, return_complex
    )
