"""Checks and times seeded large graphs on a GPU: fused, and with a call for each of their steps.

A step is a transform, a view, a reduction or a formula. Both ways are captured, so that the host's
time does not count. It lists the worst first.
"""

import argparse
import concurrent.futures
import functools
import importlib
import math
import os
import pathlib
import statistics
import sys
from collections.abc import Callable
from typing import Any

import morpho_fft as m
import numpy as np
import torch
from torch_bench import microseconds

sys.path.append(str(pathlib.Path(__file__).parents[2] / "api" / "python" / "tests"))

EXTENTS = [3, 8, 16, 32, 60, 64, 100, 128, 256, 500, 512, 1024, 2048, 4096]
ELEMENTS = range(2**21, 2**22 + 1)


def ways_of(seed: int) -> list[Callable[[], Any]]:
    """The two, compiled and checked."""
    random, shape = np.random.default_rng(seed), [1]
    while math.prod(shape) not in ELEMENTS:
        shape = random.choice(EXTENTS, random.integers(2, 5)).tolist()
    hosts = [random.standard_normal(shape, np.float32) for _ in range(2)]
    hosts[0] = hosts[0] + 1j * hosts[1] if seed % 2 else hosts[0]
    graph = importlib.import_module("random_graphs").RandomGraph(
        random, hosts, most=2 * ELEMENTS.stop
    )
    largest = max(1, *(np.sqrt(np.mean(abs(value) ** 2)) for value in graph.values))
    expected, graph.values = [graph.values[output] for output in graph.outputs], None
    steps = [(m.fuse(functools.partial(step, m)), operands) for step, operands in graph.steps]

    def one_by_one(*values: Any) -> list[Any]:
        for step, operands in steps:
            values += (step(*(values[each] for each in operands)),)
        return [values[output] for output in graph.outputs]

    inputs = [torch.from_numpy(x).cuda() for x in hosts]
    ways = [functools.partial(way, *inputs) for way in (m.fuse(graph), one_by_one)]
    for way in ways:
        for result, value in zip(way(), expected, strict=True):
            if not np.sqrt(np.mean(abs(result.cpu().numpy() - value) ** 2)) <= 1e-4 * largest:
                raise AssertionError(f"graph {seed} is wrong")
    return [*ways]


def time_captured(way: Callable[[], Any]) -> float:
    """In microseconds."""
    # The host takes longer to replay a graph than some take to run once.
    graph, repeats = torch.cuda.CUDAGraph(), 10
    with torch.cuda.graph(graph):
        for _ in range(repeats):
            way()
    return microseconds(graph.replay, 3) / repeats


def main() -> None:
    """Prints a line for each graph, and the geometric mean."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        graphs = list(pool.map(ways_of, range(parser.parse_args().count)))
    times = [(*map(time_captured, ways), seed) for seed, ways in enumerate(graphs)]
    for fused, apart, seed in sorted(times, key=lambda each: each[1] / each[0]):
        print(
            f"graph {seed}: {fused:.1f} us fused, {apart:.1f} us apart, {apart / fused:.2f} times as fast"
        )
    print(f"{statistics.geometric_mean(each[1] / each[0] for each in times):.2f} by geometric mean")


if __name__ == "__main__":
    main()
