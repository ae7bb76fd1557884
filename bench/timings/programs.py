"""Programs as their practitioners write them, with nothing of Morpho's in them.

Each maker takes `small` and returns the program, its inputs, and the places of the inputs whose
gradients are part of the job.
"""

import math

import torch
import torch.nn.functional as F
from torch import fft

C64 = torch.complex64


def phases(*shape):
    return torch.exp(2j * math.pi * torch.rand(*shape))


def ptychography(small):
    """Multislice, mixed-state ptychography: the amplitude loss and its gradients."""
    slices, side, spots, modes, n = (2, 24, 3, 2, 8) if small else (4, 1024, 256, 4, 128)
    corners = torch.randint(side - n, (2, spots, 1, 1))
    rows, columns = corners[0] + torch.arange(n)[:, None], corners[1] + torch.arange(n)

    def program(specimen, probe, propagator, measured):
        patches, psi = specimen[:, rows, columns], probe
        for patch in patches[:-1]:
            psi = fft.ifft2(propagator * fft.fft2(psi * patch[:, None]))
        far = fft.fft2(psi * patches[-1][:, None], norm="ortho")
        return F.mse_loss(fft.fftshift(far.abs().square().sum(1), (-2, -1)).sqrt(), measured)

    return (
        program,
        (
            phases(slices, side, side),
            torch.randn(modes, n, n, dtype=C64),
            phases(n, n),
            torch.rand(spots, n, n),
        ),
        (0, 1),
    )


def template_match(small):
    """Cryo-EM matching: filter, normalise, pad and correlate; a running max, argmax, sum and sum of squares."""
    count, n, side = (3, 8, 24) if small else (16, 512, 4096)

    def program(sections, ctf, image, peak, best, total, squares):
        p = fft.ifftshift(fft.irfft2(sections * ctf), (-2, -1))
        p = (p - p.mean((1, 2), keepdim=True)) / p.std((1, 2), correction=0, keepdim=True)
        cc = fft.irfft2(image * fft.rfft2(p, s=(side, side)).conj())
        top, which = cc.max(0)
        better = top > peak
        return (
            torch.where(better, top, peak),
            torch.where(better, which, best),
            total + cc.sum(0),
            squares + cc.square().sum(0),
        )

    inputs = (
        torch.randn(count, n, n // 2 + 1, dtype=C64),
        torch.randn(n, n // 2 + 1),
        fft.rfft2(torch.randn(side, side)),
    )
    return program, inputs + tuple(torch.zeros(side, side) for _ in range(4)), ()


def matched_filter(small):
    """A gravitational-wave search: each template's loudest signal, and when."""
    count, n = (3, 256) if small else (128, 2**20)

    def program(bank, strain, norms):
        snr = fft.ifft(bank.conj() * strain, n, norm="forward")
        peak, when = snr[:, n // 8 : -n // 16].abs().max(1)
        return peak * norms, when

    return (
        program,
        (
            torch.randn(count, n // 2 + 1, dtype=C64),
            torch.randn(n // 2 + 1, dtype=C64),
            torch.rand(count),
        ),
        (),
    )


def filter_bank(small):
    """A polyphase spectrometer on 8-bit samples: 8 taps, and the power integrated."""
    streams, spectra, n = (2, 5, 32) if small else (8, 4096, 4096)

    def program(raw, taps):
        blocks = raw.view(streams, -1, n).float()
        return (
            fft.rfft(sum(blocks[:, t : t + spectra] * taps[t] for t in range(8)))
            .abs()
            .square()
            .mean(1)
        )

    return (
        program,
        (
            torch.randint(-100, 100, (streams, (spectra + 7) * n), dtype=torch.int8),
            torch.randn(8, n),
        ),
        (),
    )


def sar(small):
    """Range-Doppler focusing: range compression, migration corrected by interpolation, azimuth compression."""
    pulses, bins = (16, 24) if small else (8192, 8192)
    gates, doppler = torch.arange(bins), fft.fftfreq(pulses)

    def program(raw, chirp, shift, doppler, rate):
        x = fft.fft(fft.ifft(fft.fft(raw) * chirp), dim=0)
        at = (gates + shift[:, None]).clamp(max=bins - 2)
        below = at.long()
        x = x.gather(1, below) * (1 - (at - below)) + x.gather(1, below + 1) * (at - below)
        return fft.ifft(x * torch.exp(1j * doppler[:, None] ** 2 * rate), dim=0)

    return (
        program,
        (
            torch.randn(pulses, bins, dtype=C64),
            phases(bins),
            40 * doppler**2,
            doppler,
            torch.linspace(90, 100, bins),
        ),
        (),
    )


def stft_loss(small):
    """A vocoder's multi-resolution STFT loss, and its gradient."""
    batch, length = (2, 200) if small else (32, 131072)
    scales = (
        [(32, 6, 20), (16, 5, 12)]
        if small
        else [(1024, 120, 600), (2048, 240, 1200), (512, 50, 240)]
    )

    def program(x, y, *windows):
        loss = 0
        for scale, window in zip(scales, windows):
            a, b = (torch.stft(v, *scale, window, return_complex=True) for v in (x, y))
            a, b = ((v.real**2 + v.imag**2).clamp(min=1e-7).sqrt() for v in (a, b))
            loss = loss + torch.norm(b - a) / torch.norm(b) + F.l1_loss(a.log(), b.log())
        return loss / len(scales)

    return (
        program,
        (
            torch.randn(batch, length),
            torch.randn(batch, length),
            *(torch.hann_window(s[2]) for s in scales),
        ),
        (0,),
    )


def welch(small):
    """Welch's estimate: a Hann window, half overlap, and each segment's mean removed."""
    channels, length, n = (2, 200, 32) if small else (128, 2**20, 4096)

    def program(x, window):
        x = x.unfold(-1, n, n // 2)
        power = fft.rfft((x - x.mean(-1, keepdim=True)) * window).abs().square().mean(1)
        power[:, 1:-1] *= 2
        return power / window.square().sum()

    return program, (torch.randn(channels, length) + 1, torch.hann_window(n)), ()


MAKERS = [ptychography, template_match, matched_filter, filter_bank, sar, stft_loss, welch]
