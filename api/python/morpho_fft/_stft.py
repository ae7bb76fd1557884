"""The short-time transform and its inverse, with PyTorch's conventions, as fused functions."""

import functools
import sys
from typing import Any

import numpy as np

from morpho_fft._fourier import fft, ifft, irfft, rfft
from morpho_fft._frameworks import Array, framework_of
from morpho_fft._operations import frames, overlap_add, pad, where
from morpho_fft.fusion.fuse import fuse
from morpho_fft.traced.array import Traced
from morpho_fft.traced.elementwise import positions, traced

# PyTorch's least sum of squared windows, and its names for NumPy's modes of padding.
_LEAST_ENVELOPE = 1e-11
_MODES = {"circular": "wrap", "replicate": "edge"}


def _window(window: Any, n_fft: int, win_length: int | None) -> Traced:
    length = n_fft if win_length is None else win_length
    if not 0 < length <= n_fft:
        raise ValueError(f"win_length is {length}, but must be from 1 to n_fft, which is {n_fft}")
    weights = _ones(length) if window is None else traced(window)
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
    padding: tuple[int, int, str],
    norm: str | None,
    onesided: bool | None,
) -> Array:
    x = frames(pad(x, *padding), n_fft, hop)
    x = (x.inexact() if window is None else x) * _window(window, n_fft, win_length)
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
    align_to_window: bool | None = None,
) -> Array:
    """As `torch.stft`, for any number of batch axes. The result is complex: (..., bins, frames).

    >>> abs(stft(np.ones(8), 4, 2)).round(6)[:2]
    array([[4., 4., 4., 4., 4.],
           [0., 0., 0., 0., 0.]])
    """
    if return_complex is False:
        raise ValueError("stft only returns complex numbers")
    hop = n_fft // 4 if hop_length is None else hop_length
    if center and align_to_window is not None:
        raise RuntimeError("align_to_window can only be set if center is False")
    norm, padding = "ortho" if normalized else None, (0, 0, "constant")
    if center:
        padding = n_fft // 2, n_fft // 2, _MODES.get(pad_mode, pad_mode)
    elif align_to_window and win_length is not None:
        spare = max(n_fft - win_length, 0)
        padding = spare // 2, spare - spare // 2, "constant"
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
    is_checked: bool,
) -> Array:
    spectra = traced(spectra).swapaxes(-1, -2)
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
    squares = weights.inexact(framed.dtype_name) ** 2
    signal, envelope = overlap_add(framed, hop), overlap_add(squares * _ones(count)[:, None], hop)
    kept = slice(skipped, signal.shape[-1] - skipped if length is None else skipped + length)
    signal, envelope = signal[..., kept], envelope[kept]
    if is_checked:
        signal = signal / envelope
    else:
        # A sample that is not covered must not spoil the others' gradients.
        covered = abs(envelope) >= _LEAST_ENVELOPE
        signal = where(covered, signal / where(covered, envelope, 1), np.nan)
    return signal if length is None else pad(signal, 0, length - signal.shape[-1])


def _ones(count: int) -> Array:
    """With no table."""
    return positions(count) ** 0


@functools.lru_cache
def _least_envelope(weights: bytes, hop: int, count: int, first: int, stop: int) -> float:
    """The least sum of squared `weights` from sample `first` to `stop`, over `count` frames."""
    squares = np.frombuffer(weights, complex) ** 2
    rows = np.pad(squares, (0, -len(squares) % hop)).reshape(-1, hop)
    # The sum repeats in the middle, so most frames there can go.
    dropped = max(count - 3 * len(rows), 0)
    count, stop = count - dropped, max(stop - dropped * hop, min(stop, 2 * rows.size))
    envelope = np.zeros((count + len(rows) - 1, hop), complex)
    for shift, row in enumerate(rows):
        envelope[shift : shift + count] += row
    return float(abs(envelope.ravel()[first:stop]).min(initial=1))


def _check_cover(
    window: Array, n_fft: int, hop: int, win_length: int | None, count: int, kept: tuple[int, int]
) -> None:
    ones = window is None
    weights = np.ones(win_length or n_fft) if ones else framework_of(window).read(window)
    if weights is None:
        return
    padded, before = np.zeros(n_fft, complex), (n_fft - len(weights)) // 2
    padded[before : before + len(weights)] = weights
    if (least := _least_envelope(padded.tobytes(), hop, count, *kept)) < _LEAST_ENVELOPE:
        raise RuntimeError(
            f"istft: no window covers some sample (window overlap add min: {least:g})"
        )


def _is_compiling() -> bool:
    return "torch" in sys.modules and bool(sys.modules["torch"].compiler.is_compiling())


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
    """As `torch.istft`, for any number of batch axes.

    >>> istft(stft(np.arange(1.0, 7), 4, 2), 4, 2).round(6)
    array([1., 2., 3., 4., 5., 6.])
    """
    hop = n_fft // 4 if hop_length is None else hop_length
    skipped, norm = n_fft // 2 if center else 0, "ortho" if normalized else None
    # A window that is traced has no values to check.
    is_checked = not isinstance(window, Traced) and not _is_compiling()
    signal = _inverse(
        input,
        n_fft,
        hop,
        win_length,
        window,
        skipped,
        norm,
        onesided,
        length,
        return_complex,
        is_checked,
    )
    count = input.shape[-1]
    stop = min(skipped + signal.shape[-1], n_fft + hop * (count - 1))
    if is_checked:
        _check_cover(window, n_fft, hop, win_length, count, (skipped, stop))
    return signal
