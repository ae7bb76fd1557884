"""Checks unmodified torch.fft or cupy.fft against NumPy, or times them, with Morpho underneath.

LD_PRELOAD=DIR/lib/libcufft_forwarder.so python3 clients_test.py torch|cupy [--speed]
"""

import argparse
import importlib
import math
import multiprocessing
import os
import pathlib
import statistics
import sys
import tempfile

import numpy as np

CASES = 300
LENGTHS = [*range(2, 65), 81, 96, 100, 127, 128, 200, 243, 256, 509, 1000, 1024]
LONG_LENGTHS = [2048, 4096, 10007, 16384, 48000, 65536]
TIMED = [
    ("fftn", (16384, 4096), (1,)),
    ("fftn", (65536, 1009), (1,)),
    ("fftn", (64, 1 << 20), (1,)),
    ("fftn", (4096, 128, 128), (1, 2)),
    ("fftn", (4, 256, 256, 256), (1, 2, 3)),
    ("rfftn", (335544, 400), (1,)),
    ("rfftn", (512, 512, 512), (1, 2)),
    ("irfftn", (512, 512, 257), (1, 2)),
    ("rfftn", (96, 96, 96), (0, 1, 2)),
    ("fftn", (1, 1024), (1,)),
]


class Torch:
    def __init__(self):
        self.module = importlib.import_module("torch")

    def upload(self, array):
        return self.module.from_numpy(array).cuda()

    def download(self, array):
        return array.detach().resolve_conj().cpu().numpy()

    def transform(self, name, array, axes, **options):
        return getattr(self.module.fft, name)(array, dim=axes, **options)

    def replay(self, function):
        """Captures the first call in a graph, and returns what a replay leaves."""
        graph = self.module.cuda.CUDAGraph()
        with self.module.cuda.graph(graph):
            result = function()
        result.zero_()
        graph.replay()
        return self.download(result)

    def events(self):
        return [self.module.cuda.Event(enable_timing=True) for _ in range(2)]

    def milliseconds(self, start, stop):
        return start.elapsed_time(stop)


class Cupy:
    def __init__(self):
        self.module = importlib.import_module("cupy")

    def upload(self, array):
        return self.module.asarray(array)

    def download(self, array):
        return array.get()

    def transform(self, name, array, axes, **options):
        return getattr(self.module.fft, name)(array, axes=axes, **options)

    def replay(self, function):
        """The same, after a first call, in which CuPy compiles kernels of its own."""
        self.module.cuda.Device().synchronize()
        with self.module.cuda.Stream(non_blocking=True) as stream:
            function()
            stream.begin_capture()
            result = function()
            graph = stream.end_capture()
            result.fill(0)
            graph.launch(stream)
            return self.download(result)

    def events(self):
        return [self.module.cuda.Event() for _ in range(2)]

    def milliseconds(self, start, stop):
        return self.module.cuda.get_elapsed_time(start, stop)


CLIENTS = {"torch": Torch, "cupy": Cupy}


def noise(random, shape, name, single):
    values = random.standard_normal(shape, dtype=np.float32 if single else np.float64)
    return values if name == "rfftn" else values + 1j * np.roll(values, 1)


def widened(values):
    return values.astype(np.result_type(values, np.longdouble))


def distance(actual, expected):
    assert actual.shape == expected.shape
    return np.linalg.norm((actual - expected).ravel()) / np.linalg.norm(expected.ravel())


def adjoint(name, values, shape, axes, norm):
    """Applies the adjoint of a transform whose input has `shape`."""
    options = {"axes": axes, "norm": {"backward": "forward", "forward": "backward"}.get(norm, norm)}
    if name == "rfftn":
        return np.fft.ifftn(values, s=[shape[axis] for axis in axes], **options).real
    if name == "irfftn":
        spectrum = np.fft.rfftn(values, **options)
        np.moveaxis(spectrum, axes[-1], 0)[1:-1] *= 2
        return spectrum
    return (np.fft.ifftn if name == "fftn" else np.fft.fftn)(values, **options)


def gradient_error(client, name, array, axes, norm):
    """Compares what autograd passes back through a transform with its adjoint."""
    result = client.transform(name, array.requires_grad_(), axes, norm=norm)
    upstream = client.module.randn_like(result)
    result.backward(upstream)
    expected = adjoint(name, widened(client.download(upstream)), array.shape, axes, norm)
    return distance(client.download(array.grad), expected)


def check(client, seed):
    """Returns one seeded case's error, over its precision's bound."""
    random = np.random.default_rng(seed)
    name = ["fftn", "ifftn", "rfftn", "irfftn"][seed % 4]
    single = random.random() < 0.6
    rank = 1 + seed % 3
    shape = [1 << 22]
    while math.prod(shape) > 1 << 20:
        shape = [int(random.choice(LENGTHS)) for _ in range(rank + random.integers(0, 3))]
        axes = tuple(int(axis) for axis in random.permutation(len(shape))[:rank])
        if rank == 1 and seed % 5 == 0:
            shape[axes[0]] = int(random.choice(LONG_LENGTHS))
    options = {"norm": str(random.choice(["backward", "ortho", "forward"]))}
    steps = random.integers(1, 3, len(shape)) if random.random() < 0.5 else np.ones(len(shape), int)
    view = tuple(slice(None, None, int(step)) for step in steps)
    values = noise(random, tuple(np.multiply(shape, steps)), name, single)
    expected = getattr(np.fft, name)(widened(values[view]), axes=axes, **options)

    array = client.upload(values)[view]

    def function():
        return client.transform(name, array, axes, **options)

    actual = client.replay(function) if seed % 7 == 0 else client.download(function())
    error = distance(actual, expected)
    if isinstance(client, Torch) and seed % 5 == 1:
        client.module.manual_seed(seed)
        error = max(error, gradient_error(client, name, array, axes, **options))
    return float(error) / (1e-6 if single else 2e-15)


def check_some(name, seeds):
    """Returns the error of each seed, which must have left its mark in Morpho's log."""
    with tempfile.TemporaryDirectory() as directory:
        log = pathlib.Path(directory, "log")
        log.touch()
        os.environ.update(MORPHO_LOG="trace", MORPHO_LOG_FILE=str(log))
        client = CLIENTS[name]()
        errors = {}
        for seed in seeds:
            before = log.read_text().count("Plan::Execute")
            errors[seed] = check(client, seed)
            assert log.read_text().count("Plan::Execute") > before, (
                f"Morpho did not run case {seed}"
            )
        return errors


def speed(client):
    for name, shape, axes in TIMED:
        random = np.random.default_rng(0)
        item = noise(random, (min(shape[0], 4), *shape[1:]), name, True)
        values = np.resize(item, shape) if 0 not in axes else noise(random, shape, name, True)
        array = client.upload(values)
        few = slice(None) if 0 in axes else slice(1)
        expected = getattr(np.fft, name)(values[few], axes=axes)
        assert distance(client.download(client.transform(name, array, axes)[few]), expected) < 2e-6
        samples = []
        for _ in range(7):
            start, stop = client.events()
            start.record()
            for _ in range(20):
                client.transform(name, array, axes)
            stop.record()
            stop.synchronize()
            samples.append(client.milliseconds(start, stop) * 50)
        print(f"{name} {shape} axes {axes}: {statistics.median(samples):.1f} us")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("client", choices=CLIENTS)
    parser.add_argument(
        "--speed", action="store_true", help="time a few transforms, preloaded or not"
    )
    parser.add_argument("--processes", type=int, default=7)
    arguments = parser.parse_args()
    if arguments.speed:
        return speed(CLIENTS[arguments.client]())
    shares = [
        (
            arguments.client,
            range(first * CASES // arguments.processes, (first + 1) * CASES // arguments.processes),
        )
        for first in range(arguments.processes)
    ]
    with multiprocessing.get_context("spawn").Pool(arguments.processes, maxtasksperchild=1) as pool:
        errors = {
            seed: error for part in pool.starmap(check_some, shares) for seed, error in part.items()
        }
    wrong = {seed: error for seed, error in errors.items() if not error < 1}
    print(
        f"{len(errors)} cases; the largest error is {max(errors.values()):.2f} of its bound; wrong: {wrong}"
    )
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
