"""Checks and times the jobs on a GPU, beside eager and compiled PyTorch. It prints a table."""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
from jobs import Job, check, jobs


def microseconds(job: Job, way: Callable[..., Any]) -> float:
    """The median of 7 samples of calls back to back, by the host's clock, with a wait."""

    def call() -> None:
        job.finish(way(*job.arguments))

    run, calls, repeats = call, 10, 1
    for _ in range(2):
        call()
    if job.captured:
        graph, repeats = torch.cuda.CUDAGraph(), 50
        with torch.cuda.graph(graph):
            for _ in range(repeats):
                call()
        run = graph.replay
    samples = []
    for _ in range(8):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            run()
        torch.cuda.synchronize()
        samples.append((time.perf_counter() - start) / calls / repeats * 1e6)
    return statistics.median(samples[1:])


def main() -> None:
    """Prints the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alone", action="store_true", help="time only Morpho")
    alone = parser.parse_args().alone
    print("| Job | Morpho | Eager PyTorch | Compiled |\n|---|--:|--:|--:|")
    for name, make in jobs("cuda", small=False).items():
        job = make()
        check(job)
        ways = [job.fused] if alone else [job.fused, job.stock, torch.compile(job.stock)]
        print(f"| {name} |", " | ".join(f"{microseconds(job, way):.1f}" for way in ways), "|")


if __name__ == "__main__":
    main()
