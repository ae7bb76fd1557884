"""Checks and times each feature through each interface, beside what a user would call instead.

Each interface runs in a process of its own, with an empty cache, and two of them then in another
that finds their kernels on disk. The worst lines come first.
"""

import argparse
import functools
import math
import multiprocessing
import os
import pathlib
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import features
import numpy as np
import scipy.fft
import scipy.signal

INTERFACES = "c", "hipfft", "cupy", "torch", "jax", "numpy"
SMALL, LARGE = 1 << 17, 1 << 27
SAMPLE_SECONDS = 0.01


class Interface(NamedTuple):
    """How to make the two calls, move a NumPy array there and back, and wait for a result."""

    rivals: Callable[..., features.Rivals | None]
    send: Callable[[Any], Any] = np.asarray
    fetch: Callable[[Any], Any] = np.asarray
    wait: Callable[[Any], object] = id


class Line(NamedTuple):
    """One measurement, in seconds. The last two are first calls, and NaN where none is timed."""

    interface: str
    feature: str
    shape: list[int]
    own: float
    rival: float
    cold: float
    from_disk: float = math.nan


def interface_of(name: str, libraries: pathlib.Path) -> Interface:
    """Imports only the framework that `name` needs."""
    if name == "numpy":
        rival = features.Namespace(scipy.signal, scipy.fft)
        return Interface(functools.partial(features.direct, rival))
    if name == "jax":
        import jax

        return Interface(features.jitted, jax.numpy.asarray, wait=jax.block_until_ready)
    if name == "torch":
        import torch

        return Interface(
            functools.partial(features.direct, torch.fft),
            functools.partial(torch.tensor, device="cuda"),
            lambda x: x.cpu().numpy(),
            lambda _: torch.cuda.synchronize(),
        )
    import cupy
    import cupyx.scipy.fft
    import cupyx.scipy.signal

    rival = features.Namespace(cupyx.scipy.signal, cupyx.scipy.fft)
    library = libraries / ("libmorpho.so.0" if name == "c" else "libhipfft.so.0")
    return Interface(
        functools.partial(features.direct, rival)
        if name == "cupy"
        else functools.partial(features.planned, library),
        cupy.asarray,
        cupy.asnumpy,
        lambda _: cupy.cuda.runtime.deviceSynchronize(),
    )


def seconds(work: Callable[[], Any], wait: Callable[[Any], object], calls: int = 1) -> float:
    """The time of one of `calls` calls back to back, by the host's clock, with a wait."""
    start = time.perf_counter()
    for _ in range(calls - 1):
        work()
    wait(work())
    return (time.perf_counter() - start) / calls


def measure(
    name: str, interface: Interface, feature: features.Feature, shape: list[int]
) -> Line | None:
    """Both sides take turns, and each has the median of 3 samples."""
    generator = np.random.default_rng(0)
    x = generator.random([*shape, 2 - feature.real], np.float32) - 0.5
    arrays = [x.view(np.float32 if feature.real else np.complex64)[..., 0]]
    if feature.other:
        arrays.append(generator.random(feature.other(shape[1:]), np.float32))
    arrays = list(map(interface.send, arrays))
    if (rivals := interface.rivals(feature, *arrays)) is None:
        return None
    own, rival = (functools.partial(each, *arrays) for each in rivals)
    expected = interface.fetch(rival())
    first = seconds(own, interface.wait)
    error = abs(interface.fetch(own()) - expected).max() / abs(expected).max()
    if not error < 1e-4:
        raise AssertionError(f"{feature.name} of {shape} through {name} differs by {error}")
    is_slow = seconds(rival, interface.wait) > SAMPLE_SECONDS
    calls = 1 if is_slow else math.ceil(SAMPLE_SECONDS / seconds(rival, interface.wait, 10))
    samples = [[seconds(each, interface.wait, calls) for each in (own, rival)] for _ in range(3)]
    own_time, rival_time = map(statistics.median, zip(*samples))
    # JAX's first call is mostly XLA's.
    return Line(
        name, feature.name, shape, own_time, rival_time, math.nan if name == "jax" else first
    )


def lines_of(name: str, libraries: pathlib.Path, seed: int) -> list[Line]:
    """Those of one interface."""
    interface = interface_of(name, libraries)
    with scipy.fft.set_workers(-1):
        # A process's first call also opens the device and the compiler.
        measure(name, interface, features.FEATURES[0], [1, 3])
        lines = [
            measure(name, interface, feature, features.shape_of(feature, size, f"{seed} {name}"))
            for feature in features.FEATURES
            for size in (SMALL, LARGE)
        ]
    return [line for line in lines if line]


def main() -> None:
    """Prints the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", type=pathlib.Path, help="the lib folder of a package")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    options = parser.parse_args()
    lines, context = [], multiprocessing.get_context("spawn")
    for name in options.interfaces:
        arguments = name, options.libraries.resolve(), options.seed
        with tempfile.TemporaryDirectory() as cache:
            os.environ["MORPHO_CACHE_DIR"] = cache
            with context.Pool(1, maxtasksperchild=1) as pool:
                own = pool.apply(lines_of, arguments)
                if name in ("cupy", "torch"):
                    again = pool.apply(lines_of, arguments)
                    own = [line._replace(from_disk=other.cold) for line, other in zip(own, again)]
        lines += own
    print(
        "| Interface | Call | Shape | Morpho, us | Rival, us | Ratio | Cold, ms | From disk, ms |"
    )
    print("|---|---|---|--:|--:|--:|--:|--:|")
    for line in sorted(lines, key=lambda line: line.rival / line.own):
        print(
            f"| {line.interface} | {line.feature} | {'x'.join(map(str, line.shape))} "
            f"| {line.own * 1e6:.1f} | {line.rival * 1e6:.1f} | {line.rival / line.own:.2f} "
            f"| {line.cold * 1e3:.0f} | {line.from_disk * 1e3:.1f} |".replace("nan", "")
        )
    if gains := [line.rival / line.own for line in lines if line.interface != "numpy"]:
        print(
            f"On GPU arrays, {statistics.geometric_mean(gains):.2f} times as fast by geometric mean."
        )
    for field in "cold", "from_disk":
        if times := [each for line in lines if not math.isnan(each := getattr(line, field))]:
            print(
                f"First calls, {field}: median {statistics.median(times):.3f} s, most {max(times):.3f} s."
            )


if __name__ == "__main__":
    main()
