"""Times fused functions round transforms of several passes, on a GPU. It prints a table."""

import functools
from collections.abc import Callable
from typing import Any

import morpho_fft as m
import torch
from torch import Tensor
from torch_bench import check, microseconds


def filtered(x: Tensor, h: Tensor, fft: Any = m) -> Any:
    """A circular convolution along all axes of `h`."""
    return fft.ifftn(fft.fftn(x, h.shape) * h, h.shape)


def weighted(x: Tensor, h: Tensor, fft: Any = m) -> Any:
    """Arithmetic before and after one transform."""
    return 2 * fft.fftn(x * h, h.shape)


CASES: list[tuple[Callable[..., Any], list[int]]] = [
    *[(filtered, shape) for shape in ([800, 30000], [48, 2**20], [1024, 65536], [3, 4320, 4320])],
    *[(filtered, shape) for shape in ([256, 512, 512], [16, 144, 144, 144], [64, 100003])],
    *[(weighted, shape) for shape in ([1024, 65536], [4096, 128, 128], [4, 256, 256, 256])],
    (weighted, [256, 512, 512]),
]


def main() -> None:
    """Prints the table."""
    print("| Function | Size | Passes | Morpho, us | PyTorch, us |\n|---|---|--:|--:|--:|")
    for function, shape in CASES:
        x, h = (torch.randn(each, dtype=torch.cfloat, device="cuda") for each in (shape, shape[1:]))
        fused = m.fuse(function)
        check(fused(x, h), function(x, h, torch.fft))
        ways = functools.partial(fused, x, h), functools.partial(function, x, h, torch.fft)
        times = " | ".join(f"{microseconds(way, 10):.0f}" for way in ways)
        size = "x".join(map(str, shape))
        print(f"| `{function.__name__}` | {size} | {fused.passes(x, h)} | {times} |")


if __name__ == "__main__":
    main()
