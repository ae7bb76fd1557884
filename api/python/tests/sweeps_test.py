"""Seeded graphs that are larger than the cache, which MORPHO_LAST_LEVEL_CACHE makes small."""

import os
import re
import unittest

import arrays
import morpho_fft
import numpy as np
from arrays import fetch, noise, place
from random_graphs import NUMPY

SEEDS = range(int(os.environ.get("GRAPHS", "24")))
PLANE = [-2, -1]


def forward(m, x):
    return m.fftn(x, s=x.shape[-2:], axes=PLANE)


def backward(m, x):
    return m.ifftn(x, s=x.shape[-2:], axes=PLANE)


def correlation(m, x, y):
    size = x.shape[-2:]
    a, b = (m.rfftn(each, s=size, axes=PLANE, norm="ortho") for each in (x, y))
    return [m.irfftn(a * m.conj(b), s=size, axes=PLANE, norm="ortho")]


def with_its_spectrum(m, x, y):
    spectrum = forward(m, x)
    return [backward(m, spectrum * y[0]), spectrum]


def by_index(m, x, y):
    return [backward(m, forward(m, x * m.index(x, 0)) * m.cos(m.index(y, y.ndim - 3)))]


def summed(m, x, y):
    return [(y * backward(m, y[0] * forward(m, x))).sum(0)]


def across_the_batch(m, x, y):
    return [backward(m, m.roll(forward(m, x), 1, 0) * y)]


def stacked(m, x, y):
    halves = [m.fftn(each, s=x.shape[-1:], axes=[-1]) for each in (x, y)]
    return [m.dctn(m.stack(halves, -3), s=x.shape[-2:-1], axes=[-2])]


def volume(m, x, y):
    return [m.fftn(x + y, s=x.shape[-3:], axes=[-3, -2, -1])]


def read_again(m, x, y):
    rows = m.fftn(x * y, s=x.shape[-1:], axes=[-1])
    return [m.fftn(rows, s=x.shape[-2:-1], axes=[-2]), m.fftn(rows, s=x.shape[:1], axes=[0])]


JOBS = [
    correlation,
    with_its_spectrum,
    by_index,
    summed,
    across_the_batch,
    stacked,
    volume,
    read_again,
]


class Sweeps(arrays.Case):
    def check(self, seed):
        """Returns whether any passes went through the cache."""
        self.random, job = np.random.default_rng(seed), JOBS[seed % len(JOBS)]
        batch = self.pick((31,), (36,), (5, 7), (16, 2))
        # No one tile holds a plane.
        shape = (*batch, self.pick(189, 200, 200), self.pick(160, 160, 168))
        hosts = [noise(self.random, shape, "float32") / 8 for _ in range(2)]
        inputs = [place(x) for x in hosts]
        fused = morpho_fft.fuse(lambda x, y: job(morpho_fft, x, y))
        with arrays.guarded(inputs[0]):
            results = fused(*inputs)
        for result, value in zip(results, job(NUMPY, *np.float64(hosts)), strict=True):
            self.assertLess(np.linalg.norm(fetch(result) - value), 1e-6 * np.linalg.norm(value))
        return bool(re.search("through the cache|-items|-planes", fused.describe(*inputs)))

    def test_seeded_sweeps(self):
        swept = 0
        for seed in SEEDS:
            with self.subTest(seed=seed):
                swept += self.check(seed)
        self.assertGreater(swept, len(SEEDS) / 6)


if __name__ == "__main__":
    unittest.main()
