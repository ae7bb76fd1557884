"""What SciPy lacks: the further keywords, plans and groups; and the backend and the cache."""

import concurrent.futures
import itertools
import os
import signal
import threading
import unittest
import warnings

import arrays
import morpho_fft
import numpy as np
import scipy.fft
from arrays import KIND, fetch, place, sample


class Keywords(arrays.Case):
    def test_centred_input_and_output(self):
        for shape in [6, 8], [5, 7]:
            host, x = sample(self.random, shape, "complex64")
            expected = scipy.fft.fftshift(scipy.fft.fft2(scipy.fft.ifftshift(host)))
            centred = {"centred_input": True, "centred_output": True}
            self.assert_same(morpho_fft.fft2(x, **centred), expected)
            middle = expected[shape[0] // 2 - 1 :, shape[1] // 2 - 2 :][:3, :4]
            self.assert_same(morpho_fft.fft2(x, keep=(3, 4), **centred), middle)

    def test_window_and_measure(self):
        host, x = sample(self.random, [3, 10], "float64")
        spectrum = scipy.fft.rfft(host * np.hanning(10), 16)[:, :5]
        for measure, power in ("magnitude", 1), ("power", 2):
            result = morpho_fft.rfft(x, 16, window=np.hanning(10), measure=measure, keep=5)
            self.assert_same(result, abs(spectrum) ** power)

    @unittest.skipIf(KIND == "jax", "its arrays are immutable")
    def test_out_may_be_a_view_or_overlap_the_input(self):
        host, x = sample(self.random, [4, 6], "complex128")
        _, out = sample(self.random, [4, 6], "complex128")
        for target in out, x:
            self.assertIs(morpho_fft.fft2(x, out=target), target)
            self.assert_same(target, scipy.fft.fft2(host))
        both = place(host)
        morpho_fft.fft(both[:3], out=both[1:])
        self.assert_same(both[1:], scipy.fft.fft(host[:3]))

    def test_bad_keywords_are_refused_with_nothing_written(self):
        x, out = place(np.ones((4, 6))), place(np.ones((4, 5), complex))
        for keywords in (
            {"out": out},
            {"out": place(np.ones((4, 6)))},
            {"out": [0]},
            {"keep": 7},
            {"keep": (1, 2)},
            {"keep": 2**70},
            {"n": 2**62},
            {"window": [1, 2]},
            {"measure": "phase"},
            {"norm": 3},
            {"centered": True},
        ):
            with self.subTest(keywords), self.assertRaises((ValueError, TypeError)):
                morpho_fft.fft(x, **keywords)
        np.testing.assert_array_equal(fetch(out), 1)


class Plans(arrays.Case):
    @unittest.skipIf(arrays.KIND == "jax", "its arrays cannot be written")
    def test_out_may_have_another_precision(self):
        for dtype, other in ("complex64", "complex128"), ("complex128", "complex64"):
            host, x = sample(self.random, [3, 20], dtype)
            result = morpho_fft.fft(x, out=place(np.zeros((3, 20), other)))
            self.assert_same(result, np.fft.fft(host.astype(complex)).astype(other))

    def test_a_plan_outlives_the_cache_and_refuses_other_arrays(self):
        host, x = sample(self.random, [3, 10], "float32")
        plan = morpho_fft.Plan(morpho_fft.dct, x, 4, norm="ortho")
        morpho_fft.clear_plan_cache()
        self.assert_same(plan(x), scipy.fft.dct(host, 4, norm="ortho"))
        with self.assertRaisesRegex(ValueError, "the plan is for"):
            plan(x[:2])

    def test_a_group_and_its_inverse(self):
        lengths = [20, 7, 46, 1]
        host = arrays.noise(self.random, [3, sum(lengths)], "float32")
        rings = np.split(host, np.cumsum(lengths)[:-1], axis=1)
        spectra = morpho_fft.Group(lengths, real=True)(place(host))
        self.assert_same(spectra, np.hstack([scipy.fft.rfft(ring) for ring in rings]))
        self.assert_same(morpho_fft.Group(lengths, real=True, inverse=True)(spectra), host)
        with self.assertRaises(ValueError):
            morpho_fft.Group([3, 4])(place(host))
        host, x = arrays.sample(self.random, [2, 3, 13], "complex64")
        parts = [scipy.fft.fft(part) for part in np.split(host, [5, 10], axis=-1)]
        self.assert_same(morpho_fft.Group([5, 3], [2, 1])(x), np.concatenate(parts, -1))

    def test_threads_share_the_cache(self):
        hosts = [arrays.noise(self.random, [2, 8 + index % 3], "complex64") for index in range(24)]
        with concurrent.futures.ThreadPoolExecutor(6) as pool:
            results = list(pool.map(lambda host: morpho_fft.fft(place(host)), hosts))
        for host, result in zip(hosts, results):
            self.assert_same(result, scipy.fft.fft(host))

    def test_a_fast_length_is_no_shorter_and_no_longer_than_a_power_of_two(self):
        for target in 1, 17, 1009, 4099:
            most = 1 << (target - 1).bit_length()
            self.assertIn(morpho_fft.next_fast_len(target, real=True), range(target, most + 1))


@unittest.skipUnless(KIND == "numpy", "of host arrays")
class HostArrays(arrays.Case):
    def test_scipy_calls_the_backend(self):
        x = arrays.noise(self.random, [4, 6], "float64")
        expected = scipy.fft.dctn(x), scipy.fft.rfft(x, 5)
        with scipy.fft.set_backend(morpho_fft, only=True):
            self.assert_same(scipy.fft.dctn(x), expected[0])
            self.assert_same(scipy.fft.rfft(x=x, n=5), expected[1])

    def test_scipy_keeps_long_doubles_however_they_come(self):
        rows = [np.arange(4, dtype=np.longdouble)] * 2
        expected = scipy.fft.fft(rows)
        with scipy.fft.set_backend(morpho_fft):
            for x in rows, np.array(rows):
                np.testing.assert_array_equal(scipy.fft.fft(x), expected, strict=True)

    def test_a_global_backend_falls_back_as_the_manual_says(self):
        scipy.fft.register_backend("scipy")
        scipy.fft.set_global_backend(morpho_fft)
        self.addCleanup(scipy.fft.set_global_backend, "scipy", try_last=True)
        self.assertEqual(scipy.fft.rfft(np.ones(4, np.longdouble))[0], 4)

    def test_a_child_that_is_forked_while_another_thread_plans_can_plan(self):
        lengths, done = itertools.cycle([1009, 1010]), threading.Event()

        def plan():
            while not done.is_set():
                morpho_fft.clear_plan_cache()
                morpho_fft.Plan(morpho_fft.fft, np.zeros(next(lengths), complex))

        with (
            concurrent.futures.ThreadPoolExecutor() as pool,
            warnings.catch_warnings(action="ignore"),
        ):
            planner, statuses = pool.submit(plan), []
            for _ in range(30):
                if (child := os.fork()) == 0:
                    signal.alarm(20)
                    sums = [morpho_fft.fft(np.ones(length, complex))[0] for length in (1009, 1010)]
                    os._exit(not np.allclose(sums, [1009, 1010]))
                statuses.append(os.waitpid(child, 0)[1])
            done.set()
            planner.result()
        self.assertEqual(set(statuses), {0})

    def test_arrays_that_kernels_cannot_read_as_they_lie(self):
        records = np.ones(8, [("flag", "u1"), ("value", "f4")])
        broadcast = np.broadcast_to(np.arange(3.0), (4, 3))
        for x in np.arange(6, dtype=">f4"), records["value"], broadcast, [[1, 2], [3, 5]]:
            self.assert_same(morpho_fft.fftn(x), scipy.fft.fftn(x))
        for x in ["a"], np.ones(4, np.longdouble), None:
            with self.assertRaises((TypeError, ValueError)):
                morpho_fft.fft(x)


if __name__ == "__main__":
    unittest.main()
