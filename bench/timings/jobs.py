"""Whole jobs, each as a fused function and as PyTorch's users write it."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import morpho_fft as m
import numpy as np
import programs
import torch
from torch import Tensor

type Array = Any

CUBE = (-3, -2, -1)


def cross(a: Array, b: Array) -> list[Array]:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


@m.fuse
def navier_stokes(state: Array, viscosity: float, n: int) -> Array:
    middle = state.shape[1] // 2
    k = [m.index(state[0], 0) - middle, m.index(state[0], 1) - middle, m.index(state[0], 2)]
    fields = m.stack([*state, *(1j * w for w in cross(k, state))])
    fields = m.irfftn(fields, (n, n, n), CUBE, centred_input=True)
    product = m.stack(cross([fields[i] for i in (0, 1, 2)], [fields[i] for i in (3, 4, 5)]))
    r = m.rfftn(product, axes=CUBE, keep=state.shape[1:], centred_output=True)
    square = k[0] ** 2 + k[1] ** 2 + k[2] ** 2
    along = (k[0] * r[0] + k[1] * r[1] + k[2] * r[2]) / m.maximum(square, 1)
    return m.stack([r[i] - k[i] * along - viscosity * square * state[i] for i in range(3)])


def stock_navier_stokes(state: Tensor, viscosity: float, n: int) -> Tensor:
    kept, _, halved = state.shape[1:]
    signed = torch.arange(kept, device=state.device) - kept // 2
    k = [signed[:, None, None], signed[:, None], torch.arange(halved, device=state.device)]
    modes = (slice(None), k[0] % n, k[1] % n, k[2])
    whole = state.new_zeros(6, n, n, n // 2 + 1)
    whole[modes] = torch.cat([state, 1j * torch.stack(cross(k, state))])
    fields = torch.fft.irfftn(whole, (n, n, n), CUBE)
    r = torch.fft.rfftn(torch.stack(cross(fields[:3], fields[3:])), dim=CUBE)[modes]
    square = (k[0] ** 2 + k[1] ** 2 + k[2] ** 2).to(fields.dtype)
    along = (k[0] * r[0] + k[1] * r[1] + k[2] * r[2]) / square.clamp(min=1)
    return torch.stack([r[i] - k[i] * along - viscosity * square * state[i] for i in range(3)])


@m.fuse
def particle_mesh(charge: Array, green: Array) -> tuple[Array, Array]:
    spectrum = m.rfftn(charge)
    k = m.index(spectrum, -1)
    images = m.where((k > 0) & (2 * k < charge.shape[-1]), 2, 1)
    return m.irfftn(green * spectrum, charge.shape), (images * green * abs(spectrum) ** 2).sum()


def stock_particle_mesh(charge: Tensor, green: Tensor) -> tuple[Tensor, Tensor]:
    spectrum = torch.fft.rfftn(charge)
    terms = green * spectrum.abs() ** 2
    energy = terms.sum() + terms[..., 1 : (charge.shape[-1] + 1) // 2].sum()
    return torch.fft.irfftn(green * spectrum, charge.shape), energy


@m.fuse
def gated_convolution(a: Array, b: Array, u: Array, k: Array) -> Array:
    return (b * m.fftconvolve(a * u, k[None], "causal", -1)).astype("bfloat16")


def stock_gated_convolution(a: Tensor, b: Tensor, u: Tensor, k: Tensor) -> Tensor:
    n = u.shape[-1]
    spectrum = torch.fft.rfft(a.float() * u, 2 * n) * torch.fft.rfft(k, 2 * n)
    return (b * torch.fft.irfft(spectrum)[..., :n]).bfloat16()


def mel_bands(bands: int = 80, bins: int = 201, nyquist: float = 8000) -> np.ndarray:
    corners = 700 * np.expm1(np.linspace(0, math.log1p(nyquist / 700), bands + 2))
    hertz = np.linspace(0, nyquist, bins)
    return np.array([np.interp(hertz, corners[i : i + 3], [0, 1, 0]) for i in range(bands)])


MEL = mel_bands()


@m.fuse
def log_mel(clips: Array, window: Array) -> Array:
    power = abs(m.rfft(m.frames(m.pad(clips, 200, 200, "reflect"), 400, 160) * window)) ** 2
    return m.log10(m.maximum(m.banded(MEL, power), 1e-10))


def stock_log_mel(clips: Tensor, window: Tensor, bands: Tensor) -> Tensor:
    power = torch.stft(clips, 400, 160, window=window, return_complex=True).abs() ** 2
    return (power.mT @ bands.T).clamp(min=1e-10).log10()


@m.fuse
def sense(x: Array, coils: Array, mask: Array) -> Array:
    return (m.conj(coils) * m.ifft2(mask * m.fft2(coils * x[:, None]))).sum(1)


def stock_sense(x: Tensor, coils: Tensor, mask: Tensor) -> Tensor:
    return (coils.conj() * torch.fft.ifft2(mask * torch.fft.fft2(coils * x[:, None]))).sum(1)


@m.fuse
def phase_correlation(a: Array, b: Array) -> Array:
    r = m.rfft2(b) * m.conj(m.rfft2(a))
    return m.irfft2(r * (1 / abs(r)))


def stock_phase_correlation(a: Tensor, b: Tensor) -> Tensor:
    r = torch.fft.rfft2(b) * torch.fft.rfft2(a).conj()
    return torch.fft.irfft2(r / r.abs())


class Job(NamedTuple):
    """Two ways to compute the same from `arguments`, and what is timed after either."""

    fused: Callable[..., Any]
    stock: Callable[..., Any]
    arguments: tuple[Any, ...]
    finish: Callable[[Any], Any] = lambda result: result
    captured: bool = False
    # Of the relative error, in f32.
    tolerance: float = 1e-4
    # The share of the elements that differ most, which does not count.
    outliers: float = 0


def jobs(device: str, small: bool) -> dict[str, Callable[[], Job]]:
    """What makes each job, at its full size or at one that the simulator can run."""

    def size(full: int, least: int) -> int:
        return least if small else full

    def noise(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.randn(shape, dtype=dtype, device=device)

    def hann(length: int) -> Tensor:
        return torch.hann_window(length, device=device)

    def fluid(dtype: torch.dtype) -> Job:
        n = size(256, 12)
        kept = 2 * ((n - 1) // 3) + 1
        state = torch.fft.rfftn(noise(3, kept, kept, kept, dtype=dtype), dim=CUBE) * n
        state = torch.fft.fftshift(state, (1, 2)).contiguous()
        return Job(navier_stokes, stock_navier_stokes, (state, 1e-3, n))

    def mesh() -> Job:
        n = size(96, 12)
        green = torch.fft.rfftn(noise(n, n, n)).abs().contiguous()
        return Job(particle_mesh, stock_particle_mesh, (noise(n, n, n), green), captured=True)

    def gated() -> Job:
        shape = size(8, 2), size(768, 3), size(8192, 64)
        inputs = [noise(*shape, dtype=torch.bfloat16) for _ in range(3)] + [noise(*shape[1:])]
        grad = noise(*shape, dtype=torch.bfloat16)
        arguments = tuple(x.requires_grad_() for x in inputs)
        return Job(
            gated_convolution,
            stock_gated_convolution,
            arguments,
            lambda y: (y, *torch.autograd.grad(y, arguments, grad)),
        )

    def mel() -> Job:
        bands = torch.tensor(MEL, dtype=torch.float32, device=device)
        arguments = noise(size(64, 2), size(480000, 1600)), hann(400)
        return Job(log_mel, lambda clips, window: stock_log_mel(clips, window, bands), arguments)

    def inverse_stft() -> Job:
        clips, window = noise(size(64, 2), size(441344, 4096)), hann(1024)
        spectra = torch.stft(clips, 1024, 256, window=window, return_complex=True)
        return Job(m.istft, torch.istft, (spectra, 1024, 256, 1024, window))

    def scanner() -> Job:
        count, n = size(16, 2), size(320, 80)
        x, coils = (noise(*batch, n, n, dtype=torch.cfloat) for batch in ([count], [count, count]))
        return Job(sense, stock_sense, (x, coils, (noise(n, n) > 0).float()))

    def registration() -> Job:
        shape = size(256, 2), size(512, 128), size(512, 128)
        a = noise(*shape)
        return Job(
            phase_correlation,
            stock_phase_correlation,
            (a, a.roll((3, 5), (1, 2))),
            lambda peaks: (peaks, peaks.flatten(1).argmax(1)),
        )

    return {
        "Navier-Stokes, f32": lambda: fluid(torch.float32),
        "Navier-Stokes, f64": lambda: fluid(torch.float64),
        "Particle mesh": mesh,
        "Gated convolution": gated,
        "Log-mel": mel,
        "Inverse STFT": inverse_stft,
        "SENSE": scanner,
        "Phase correlation": registration,
    }


def whole_programs(
    device: str, small: bool, makers: Any = programs.MAKERS
) -> dict[str, Callable[[], Job]]:
    """The same for the programs that are fused as they stand."""

    def job(make: Callable[[bool], Any]) -> Job:
        with torch.device(device):
            program, inputs, wanted = make(small)
        leaves = [inputs[place].requires_grad_() for place in wanted]
        # Among millions a near tie moves an argmax, and one bin at the clamp under a logarithm can
        # have a larger gradient than all others together, or none.
        is_rough = not small and make in (programs.template_match, programs.stft_loss)
        # A GPU's convolutions round to 10 bits.
        is_rough |= not small and make not in programs.MAKERS
        return Job(
            m.fuse(program),
            program,
            inputs,
            lambda result: (result, *torch.autograd.grad(result, leaves)) if leaves else result,
            tolerance=1e-2 if is_rough else 1e-4,
            outliers=1e-3 if make is programs.stft_loss and not small else 0,
        )

    return {make.__name__: functools.partial(job, make) for make in makers}


def check(job: Job) -> None:
    """Raises unless the two ways agree."""
    results, values = (job.finish(way(*job.arguments)) for way in (job.fused, job.stock))
    for result, value in zip(*(x if isinstance(x, tuple) else [x] for x in (results, values))):
        bound = {torch.bfloat16: 1e-2, torch.float64: 1e-12, torch.complex128: 1e-12}
        errors = (result - value).detach().abs().double().flatten()
        # A product, so that what is not finite still counts.
        errors[errors.topk(int(job.outliers * len(errors))).indices] *= 0
        error = errors.norm() / value.abs().double().norm()
        if result.shape != value.shape or not error <= bound.get(value.dtype, job.tolerance):
            raise AssertionError(f"the results differ by {error}")
