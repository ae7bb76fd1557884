"""Checks and times the jobs and the whole programs on a GPU, beside eager and compiled PyTorch."""

import argparse
import functools
import pathlib
import statistics
from collections.abc import Callable
from typing import Any

import mixed_programs
import morpho_fft.torch
import torch
from jobs import Job, check, jobs, whole_programs
from torch_bench import microseconds

WAYS = {"Morpho": "#1f5fa8", "Eager PyTorch": "#b0b0b0", "Compiled PyTorch": "#707070"}


def time_way(job: Job, way: Callable[..., Any]) -> float:
    """The microseconds of one call, or of one among many that are captured."""

    def call() -> None:
        job.finish(way(*job.arguments))

    for _ in range(2):
        call()
    if not job.captured:
        return microseconds(call, 10)
    graph, repeats = torch.cuda.CUDAGraph(), 50
    with torch.cuda.graph(graph):
        for _ in range(repeats):
            call()
    return microseconds(graph.replay, 10) / repeats


def under_the_backend(make: Callable[[], Job]) -> Job:
    """That job, with its stock program compiled by Morpho's back end in the place of fuse."""
    job = make()
    return job._replace(fused=torch.compile(job.stock, backend=morpho_fft.torch.backend))


def time_job(job: Job) -> list[float]:
    """Morpho's time, once its result is checked, and then PyTorch's two."""
    check(job)
    return [time_way(job, way) for way in (job.fused, job.stock, torch.compile(job.stock))]


def plot(times: dict[str, list[float]]) -> str:
    """An SVG image with a bar for each time, as a share of the longest of its job."""
    shapes = [f'<rect width="720" height="{45 * len(times) + 40}" fill="white"/>']
    for place, (way, colour) in enumerate(WAYS.items()):
        shapes.append(
            f'<rect x="{20 + 170 * place}" y="8" width="12" height="12" fill="{colour}"/>'
        )
        shapes.append(f'<text x="{38 + 170 * place}" y="18">{way}</text>')
    for row, (name, each) in enumerate(times.items()):
        shapes.append(f'<text x="20" y="{45 * row + 56}">{name}</text>')
        for place, (time_us, colour) in enumerate(zip(each, WAYS.values())):
            y, width = 45 * row + 11 * place + 36, round(480 * time_us / max(each))
            shapes.append(f'<rect x="160" y="{y}" width="{width}" height="10" fill="{colour}"/>')
            shapes.append(
                f'<text x="{164 + width}" y="{y + 9}" font-size="10">{time_us:.0f} us</text>'
            )
    size = f'viewBox="0 0 720 {45 * len(times) + 40}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *shapes, "</svg>\n"])


def main() -> None:
    """Prints the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=pathlib.Path, help="also write an SVG image there")
    parser.add_argument(
        "--backend", action="store_true", help="time torch.compile's back end for fuse"
    )
    parser.add_argument("--mixed", action="store_true", help="the same for mixed_programs.py")
    flags, programs = parser.parse_args(), whole_programs("cuda", small=False)
    if flags.mixed:
        programs = whole_programs("cuda", False, mixed_programs.MAKERS)
    makers = jobs("cuda", small=False) | programs
    if flags.backend or flags.mixed:
        makers = {
            name: functools.partial(under_the_backend, make) for name, make in programs.items()
        }
    print(f"| Job | {' | '.join(WAYS)} |\n|---|--:|--:|--:|")
    times = {}
    for name, make in makers.items():
        times[name] = time_job(make())
        print(f"| {name} |", " | ".join(f"{each:.1f}" for each in times[name]), "|")
    gains = [min(times[name][1:]) / times[name][0] for name in programs]
    print(
        f"The programs are {statistics.geometric_mean(gains):.2f} times as fast as the "
        f"better of PyTorch's two by geometric mean, and at least {min(gains):.2f} times."
    )
    if flags.plot:
        flags.plot.write_text(
            plot({name: each for name, each in times.items() if name not in programs})
        )


if __name__ == "__main__":
    main()
