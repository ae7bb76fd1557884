"""Checks and times the non-uniform FFT on a GPU, beside the times that nufft-cases.txt records."""

import argparse
import functools
import math
import pathlib
import statistics
from typing import NamedTuple

import morpho_fft
import torch
from morpho_fft import nufft
from torch import Tensor
from torch_bench import microseconds

SAMPLES = 64


class Case(NamedTuple):
    """A line of that file."""

    name: str
    dtype: torch.dtype
    modes: tuple[int, ...]
    points: int
    kind: str
    batch: int
    tolerance: float
    rival: list[float]


def cases() -> list[Case]:
    """All of them."""
    text = (pathlib.Path(__file__).parents[1] / "nufft-cases.txt").read_text()
    return [
        Case(
            name,
            torch.complex64 if precision == "f32" else torch.complex128,
            tuple(map(int, modes.split("x"))),
            int(points),
            kind,
            int(batch),
            float(tolerance),
            list(map(float, rival)),
        )
        for name, precision, modes, points, kind, batch, tolerance, *rival in (
            line.split() for line in text.splitlines() if not line.startswith("#")
        )
    ]


def points_of(case: Case) -> list[Tensor]:
    """Its coordinates."""
    rank, real = len(case.modes), case.dtype.to_real()
    if case.kind == "uniform":
        return list((2 * torch.rand(rank, case.points, dtype=real) - 1) * math.pi)
    if case.kind == "gaussian":
        return list(torch.randn(rank, case.points, dtype=real) * math.pi / 4)
    samples = 2 * max(case.modes)
    directions = torch.randn(rank, case.points // samples, 1, dtype=real)
    radii = (torch.arange(samples, dtype=real) * 2 / samples - 1) * math.pi
    return list((directions / directions.norm(dim=0) * radii).flatten(1))


def error_of(case: Case, type: int, points: list[Tensor], data: Tensor, result: Tensor) -> float:
    """The relative L2 error of some results of the last item, against direct sums."""
    modes = [torch.arange(count, dtype=torch.float64) - count // 2 for count in case.modes]
    modes = [each.flatten() for each in torch.meshgrid(*modes, indexing="ij")]
    sources, targets = (points, modes) if type == 1 else (modes, points)
    chosen, values = torch.randint(len(targets[0]), (SAMPLES,)), data[-1].flatten().cdouble()
    sums = [
        torch.exp(
            (1j if type == 1 else -1j)
            * sum(x.double() * t[each].double() for x, t in zip(sources, targets))
        )
        @ values
        for each in chosen
    ]
    return float(
        (result[-1].flatten()[chosen] - torch.stack(sums)).norm() / values.norm() / SAMPLES**0.5
    )


def prepared(case: Case, type: int) -> tuple[nufft.Plan, list[Tensor], Tensor]:
    """A plan that has been checked, its points and its data."""
    plan = nufft.Plan(type, case.modes, case.batch, case.tolerance)
    with torch.device("cuda"):
        points, shape = points_of(case), [case.points] if type == 1 else case.modes
        data = torch.randn(case.batch, *shape, dtype=case.dtype)
        plan.setpts(*points)
        error = error_of(case, type, points, data, plan.execute(data))
    if not error <= 2 * case.tolerance:
        raise AssertionError(f"{case.name} of type {type} has an error of {error}")
    return plan, points, data


def normal_operator(case: Case) -> functools.partial[Tensor]:
    """That of radial SENSE, as one fused function that has been checked."""
    plan, points, coils = prepared(case, 2)

    def normal(image: Tensor, weights: Tensor) -> Tensor:
        return (coils.conj() * plan.execute_adjoint(weights * plan.execute(coils * image))).sum(0)

    inputs = torch.randn_like(coils[0]), torch.hypot(*points)
    fused, expected = morpho_fft.fuse(normal), normal(*inputs)
    if not (error := (fused(*inputs) - expected).norm() / expected.norm()) < case.tolerance:
        raise AssertionError(f"the fused operator differs by {error}")
    return functools.partial(fused, *inputs)


def main() -> None:
    """Prints the table."""
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("| Case | Type | Execute, us | Times as fast | Sort, us | Both, times as fast |")
    print("|---|--:|--:|--:|--:|--:|")
    gains = []
    for case in cases():
        for type, (theirs, their_sort) in (1, case.rival[:2]), (2, case.rival[2:]):
            plan, points, data = prepared(case, type)
            own = microseconds(functools.partial(plan.execute, data), 10)
            sort = microseconds(functools.partial(plan.setpts, *points), 3)
            gains.append((theirs / own, (theirs + their_sort) / (own + sort)))
            print(
                f"| {case.name} | {type} | {own:.0f} | {gains[-1][0]:.2f} | {sort:.0f} | {gains[-1][1]:.2f} |"
            )
    print(
        "By geometric mean: {:.2f} and {:.2f}.".format(*map(statistics.geometric_mean, zip(*gains)))
    )
    scanner = next(case for case in cases() if case.name == "mri-coils")
    own, theirs = microseconds(normal_operator(scanner), 10), sum(scanner.rival[::2])
    print(
        f"SENSE takes {own:.0f} us: {theirs / own:.2f} times as fast as the two transforms alone."
    )


if __name__ == "__main__":
    main()
