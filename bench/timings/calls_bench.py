"""Times the host's part of small fused calls on a GPU. It prints a table."""

import statistics

import morpho_fft as m
import torch
from torch_bench import microseconds


class Filter:
    """A function's outside state."""

    def __init__(self) -> None:
        self.gain, self.power = 0.5, 2

    def apply(self, x: torch.Tensor) -> torch.Tensor:
        """As `plain`, with its numbers from attributes."""
        spectrum: torch.Tensor = abs(m.fft(x)) ** self.power * self.gain
        return spectrum


def plain(x: torch.Tensor) -> torch.Tensor:
    """Reads nothing outside itself."""
    spectrum: torch.Tensor = abs(m.fft(x)) ** 2 * 0.5
    return spectrum


def main() -> None:
    """Prints the table."""
    x = torch.randn(1, 256, dtype=torch.cfloat, device="cuda")
    print("| The function reads | A call, us |\n|---|--:|")
    for name, function in ("Only its arguments", plain), ("An object's attributes", Filter().apply):
        fused = m.fuse(function)
        torch.testing.assert_close(fused(x), abs(torch.fft.fft(x)) ** 2 / 2, rtol=1e-4, atol=1e-3)
        times = [microseconds(lambda fused=fused: fused(x), 500) for _ in range(5)]  # type: ignore[misc]
        print(f"| {name} | {statistics.median(times):.1f} |")


if __name__ == "__main__":
    main()
