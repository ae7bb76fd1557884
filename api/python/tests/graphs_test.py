"""Seeded graphs against NumPy. FIRST is the first seed, and GRAPHS how many there are."""

import contextlib
import os
import unittest

import arrays
import morpho_fft
import numpy as np
from arrays import fetch, sample
from random_graphs import RandomGraph, random_shapes

FIRST = int(os.environ.get("FIRST", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("GRAPHS", "300")))
# One graph in so many has an axis near the longest that a workgroup takes.
LONG_EVERY = 20


class Graphs(arrays.Case):
    def check(self, seed):
        self.random = np.random.default_rng(seed)
        long, double = seed % LONG_EVERY == 0, self.pick(False, False, True)
        dtypes = ["float32", "complex64", "float32", "complex64", "float16", "int16"]
        shapes = random_shapes(self.random, long)
        dtypes = [self.pick(*dtypes) for _ in shapes]
        if double:
            dtypes[0] = self.pick("float64", "complex128")
        hosts, inputs = zip(*(sample(self.random, *each) for each in zip(shapes, dtypes)))
        precision = "float64" if double else "float32"
        graph = RandomGraph(self.random, [x / np.float64(8) for x in hosts], long)

        @morpho_fft.fuse
        def fused(scale, *xs):
            types = [f"complex{128 if double else 64}" if x.is_complex() else precision for x in xs]
            return graph(*(x.astype(dtype) * scale for x, dtype in zip(xs, types)))

        largest = max(np.sqrt(np.mean(abs(value) ** 2)) for value in graph.values)
        with arrays.guarded(inputs[0]):
            results = fused(1 / 8, *inputs)
        for result, output in zip(results, graph.outputs, strict=True):
            result, expected = fetch(result), graph.values[output]
            dtype = np.result_type(precision, 1j if np.iscomplexobj(expected) else 1)
            self.assertEqual((result.shape, result.dtype), (expected.shape, dtype))
            error = np.sqrt(np.mean(abs(result - expected) ** 2))
            self.assertLessEqual(error, 100 * np.finfo(dtype).eps * max(1, largest))
        for x, host in zip(inputs, hosts):
            np.testing.assert_array_equal(fetch(x), host)

    def test_seeded_graphs(self):
        for seed in SEEDS:
            stream = arrays.side_stream() if seed % 2 else contextlib.nullcontext()
            with self.subTest(seed=seed), stream:
                self.check(seed)


if __name__ == "__main__":
    unittest.main()
