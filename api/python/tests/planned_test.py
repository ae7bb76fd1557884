"""Transforms of several passes within a graph: they are as good as their plans, and right."""

import os
import re
import unittest

import arrays
import morpho_fft as m
import numpy as np
from arrays import fetch, noise, place, sample

SEEDS = range(int(os.environ.get("GRAPHS", "21")))
# Long and smooth, odd, prime, twice a prime; tall columns, a whole tile, and volumes.
LENGTHS = [[32768], [30000], [19683], [9001], [18002], [5000, 6], [128, 128], [3, 20000]]
LENGTHS += [[40, 48, 20], [150, 210]]
ROUND_TRIPS = [("fftn", "ifftn"), ("ifftn", "fftn"), ("rfftn", "irfftn"), ("fftn", "fftn")]
BEFORE = [
    lambda x: x,
    lambda x: 2 * x - 1,
    lambda x: x * (m.index(x, 0) + 1) + m.index(x, -1) * 0.01,
]
AFTER = [lambda y: y / 4, lambda y: y * (m.index(y, -1) * 0.01) - m.index(y, 0)]
SEVERAL = [lambda y: (abs(y) ** 2,), lambda y: (y, y.real * 2), lambda y: (y + 1, y.sum(0))]


def one_by_one(x, *steps):
    for step in steps:
        x = m.fuse(step)(x)
    return x


def work_of(description):
    return int(re.findall(r"work buffer: (\d+)", description)[-1])


class Planned(arrays.Case):
    def draw(self, seed, complex_input):
        """An array with a batch round the axes of a transform, and those."""
        self.random = np.random.default_rng(seed)
        lengths = self.pick(*LENGTHS)
        before, after = self.pick([], [3], [7], [2, 3]), self.pick([], [], [], [2])
        dtypes = ["complex64", "complex128"] if complex_input else ["float32", "float64"]
        shape, dtype = [*before, *lengths, *after], self.pick(dtypes[0], *dtypes)
        strided = self.pick(False, False, True)
        x = (
            sample(self.random, shape, dtype)[1]
            if strided
            else place(noise(self.random, shape, dtype))
        )
        return x, lengths, list(range(len(before), len(before) + len(lengths))), strided

    def assert_agree(self, results, expected):
        for result, value in zip(results, expected, strict=True):
            self.assert_same(result, fetch(value))

    def test_arithmetic_costs_no_pass_and_no_memory(self):
        for seed in SEEDS:
            name = ["fftn", "ifftn", "rfftn", "irfftn", "dctn", "hfftn", "idstn"][seed % 7]
            x, lengths, axes, strided = self.draw(
                seed, name in ("fftn", "ifftn", "irfftn", "hfftn")
            )
            keywords = {"axes": axes, "s": [self.pick(n, n, n, n + 8) for n in lengths]}
            if self.pick(False, False, True):
                keywords["keep"] = [n // 3 + 1 for n in keywords["s"]]
            function, before, after = getattr(m, name), self.pick(*BEFORE), self.pick(*AFTER)
            with self.subTest(seed=seed, name=name, shape=x.shape, **keywords):
                self.check(x, function, keywords, before, after, strided)

    def check(self, x, function, keywords, before, after, strided):
        spectrum = function(one_by_one(x, before), **keywords)
        fused = m.fuse(lambda x: after(function(before(x), **keywords)))
        several = self.pick(*SEVERAL)
        with arrays.guarded(x):
            self.assert_agree([fused(x)], [one_by_one(spectrum, after)])
            self.assert_agree(
                m.fuse(lambda x: several(function(before(x), **keywords)))(x),
                one_by_one(spectrum, several),
            )
        if not strided:
            plan = m.Plan(function, x, **keywords)
            passes = len(re.findall(r"^ *pass \d+:", plan.describe(), re.MULTILINE))
            self.assertLessEqual(
                (fused.passes(x), work_of(fused.describe(x))), (passes, plan.work_bytes)
            )

    def test_round_trips(self):
        for seed in SEEDS:
            there, back = (getattr(m, name) for name in ROUND_TRIPS[seed % len(ROUND_TRIPS)])
            x, lengths, axes, _ = self.draw(seed, there is not m.rfftn)
            keywords = {
                "axes": axes,
                "s": [self.pick(n, n, n + 8) for n in lengths],
                "norm": "ortho",
            }
            keep = self.pick(None, None, [n // 2 + 1 for n in lengths])
            shape = there(x, **keywords).shape
            h = place(
                noise(
                    self.random,
                    shape[self.pick(0, axes[0]) :],
                    fetch(there(x, **keywords)).dtype.name,
                )
            )
            between = self.pick(
                lambda y, h: y * h, lambda y, h: y.conj() / (1 + abs(y * h)) + m.index(y, 0)
            )
            steps = [
                self.pick(*BEFORE),
                lambda x, f=there, k=keywords: f(x, **k),
                lambda y, f=between, h=h: f(y, h),
                lambda y, f=back, k=keywords, keep=keep: f(y, keep=keep, **k),
                self.pick(lambda y: y, *AFTER),
            ]

            def whole(x, steps=steps):
                for step in steps:
                    x = step(x)
                return x

            with self.subTest(seed=seed, shape=x.shape, **keywords), arrays.guarded(x):
                self.assert_agree([m.fuse(whole)(x)], [one_by_one(x, *steps)])

    def test_a_filter_takes_three_passes(self):
        def filtered(x, h):
            axes = range(1, x.ndim)
            return m.ifftn(m.fftn(x, axes=axes) * h, axes=axes)

        zero = np.zeros((), "complex64")
        for shape in [1024, 65536], [48, 2**20], [4, 4320, 4320]:
            x = np.broadcast_to(zero, shape)
            self.assertEqual(m.fuse(filtered).passes(x, x[0]), 3)


if __name__ == "__main__":
    unittest.main()
