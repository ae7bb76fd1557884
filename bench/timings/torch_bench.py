"""Times PyTorch on a GPU, as it comes and on morpho_fft, and prints a table of microseconds."""

import functools
import statistics
import time
from collections.abc import Callable
from typing import Any

import morpho_fft.torch
import torch
from torch import Tensor

CALLS = [
    ("fftn", (16384, 4096), (1,)),
    ("fftn", (65536, 1009), (1,)),
    ("fftn", (64, 1048576), (1,)),
    ("fftn", (4096, 128, 128), (1, 2)),
    ("fftn", (4, 256, 256, 256), (1, 2, 3)),
    ("rfftn", (335544, 400), (1,)),
    ("rfftn", (512, 512, 512), (1, 2)),
    ("irfftn", (512, 512, 257), (1, 2)),
    ("rfftn", (96, 96, 96), (0, 1, 2)),
    ("fftn", (1, 1024), (1,)),
]
MODES = 16


def microseconds(work: Callable[[], object], calls: int) -> float:
    """The median of 7 samples of `calls` calls back to back, by the host's clock, with a wait."""
    samples = []
    for _ in range(8):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        torch.cuda.synchronize()
        samples.append((time.perf_counter() - start) / calls * 1e6)
    return statistics.median(samples[1:])


def check(result: Tensor, expected: Tensor) -> None:
    """Raises unless the two agree."""
    error = torch.linalg.vector_norm(result - expected) / torch.linalg.vector_norm(expected)
    if not error < 1e-5:
        raise AssertionError(f"the results differ by {error}")


def time_call(name: str, shape: tuple[int, ...], dim: tuple[int, ...]) -> tuple[float, float]:
    """The times of one function of torch.fft, before and after the one line."""
    x = torch.randn(shape, device="cuda", dtype=torch.float32 if name == "rfftn" else torch.cfloat)
    if name == "irfftn":
        x = torch.fft.rfftn(torch.fft.irfftn(x, dim=dim), dim=dim)

    def call() -> Tensor:
        return getattr(torch.fft, name)(x, dim=dim)

    calls = 20 if x.numel() > 2**20 else 2000
    expected, stock = call(), microseconds(call, calls)
    with morpho_fft.torch.enable():
        check(call(), expected)
        return stock, microseconds(call, calls)


def stock_layer(x: Tensor, weights: Tensor) -> Tensor:
    """A Fourier neural operator's layer, as it is usually written."""
    spectrum = torch.fft.rfft2(x)
    mixed = torch.zeros_like(spectrum)
    for rows, part in zip((slice(-MODES, None), slice(MODES)), weights.chunk(2, 2)):
        mixed[..., rows, :MODES] = torch.einsum(
            "bixy,ioxy->boxy", spectrum[..., rows, :MODES], part
        )
    return torch.fft.irfft2(mixed, s=x.shape[-2:])


def morpho_layer(x: Tensor, weights: Tensor) -> Tensor:
    """The same layer, as the cookbook has it."""
    modes = morpho_fft.torch.rfft2(x, keep=weights.shape[-2:], centred_output=True)
    mixed = torch.einsum("bixy,ioxy->boxy", modes, weights)
    return morpho_fft.torch.irfft2(mixed, s=x.shape[-2:], centred_input=True)


@morpho_fft.fuse
def fused_layer(x: Any, weights: Any) -> Any:
    """And as one graph."""
    modes = morpho_fft.rfft2(x, keep=weights.shape[-2:], centred_output=True)
    return morpho_fft.irfft2((modes[:, :, None] * weights).sum(1), x.shape[-2:], centred_input=True)


def time_layers() -> list[float]:
    """The times of each layer, forward and backward."""
    x = torch.randn(16, 64, 256, 256, device="cuda", requires_grad=True)
    weights = torch.randn(64, 64, 2 * MODES, MODES, device="cuda", dtype=torch.cfloat)
    inputs, grad = (x, weights.requires_grad_()), torch.randn_like(x)

    def step(layer: Callable[[Tensor, Tensor], Tensor], *inputs: Tensor) -> tuple[Tensor, ...]:
        y = layer(*inputs)
        return y, *torch.autograd.grad(y, inputs, grad)

    # cuFFT's real inverse of a spectrum that is not Hermitian is undefined, so the CPU checks.
    on_host = stock_layer(*(host := [one.detach().cpu().requires_grad_() for one in inputs]))
    expected = on_host, *torch.autograd.grad(on_host, host, grad.cpu())
    compiled_layer = torch.compile(stock_layer, backend=morpho_fft.torch.backend)
    for layer in morpho_layer, fused_layer, compiled_layer:
        for result, value in zip(step(layer, *inputs), expected):
            check(result.cpu(), value)
    layers = stock_layer, morpho_layer, fused_layer, compiled_layer
    times = [microseconds(functools.partial(step, layer, *inputs), 10) for layer in layers]
    with torch.autograd.set_multithreading_enabled(False):
        return [*times, microseconds(functools.partial(step, morpho_layer, *inputs), 10)]


def main() -> None:
    """Prints the table."""
    print("| Call | Input | Axes | PyTorch | On morpho_fft | Ratio |\n|---|---|---|--:|--:|--:|")
    ratios = []
    for name, shape, dim in CALLS:
        stock, ours = time_call(name, shape, dim)
        ratios.append(stock / ours)
        case = f"`{name}` | {'x'.join(map(str, shape))} | {', '.join(map(str, dim))}"
        print(f"| {case} | {stock:.1f} | {ours:.1f} | {ratios[-1]:.2f} |")
    print(f"| Geometric mean | | | | | {statistics.geometric_mean(ratios):.2f} |")
    stock, *others = time_layers()
    names = "with `einsum`", "as a graph", "under the back end", "with `einsum`, on one thread"
    for name, ours in zip(names, others):
        case = f"The layer, {name} | 16x64x256x256 | 2, 3"
        print(f"| {case} | {stock:.0f} | {ours:.0f} | {stock / ours:.2f} |")


if __name__ == "__main__":
    main()
