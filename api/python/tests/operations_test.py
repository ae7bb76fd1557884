"""Reductions, gathers, scatters and contractions on NumPy's or CuPy's arrays, beyond the seeded tests."""

import math
import signal
import unittest

import arrays
import morpho_fft as m
import numpy as np
from arrays import fetch, noise, place


class Case(arrays.Case):
    def check(self, function, *hosts):
        """That it gives fused what it gives NumPy. Returns its passes."""
        fused, inputs = m.fuse(function), [place(x) for x in hosts]
        with arrays.guarded(inputs[0]):
            results = fused(*inputs)
        for result, value in zip(results, function(*hosts), strict=True):
            self.assertEqual(result.shape, value.shape)
            scale = np.max(abs(value), initial=0, where=np.isfinite(value))
            np.testing.assert_allclose(fetch(result), value, atol=2e-5 * scale)
        return fused.passes(*inputs)


class Reductions(Case):
    def test_of_every_size_along_every_axis(self):
        def statistics(x, axis):
            return [function(x, axis) for function in (np.max, np.argmin, np.std, np.mean)]

        for shape in (3, 5), (700, 9), (9, 700), (400, 130), (2, 20000), (40000, 2):
            for axis in 0, 1, None:
                with self.subTest(shape=shape, axis=axis):
                    x = noise(self.random, shape, self.pick("float32", "float64")) + 9
                    self.check(lambda x, axis=axis: statistics(x, axis), x)

    def test_ties_zeros_and_nans(self):
        x = np.array([[1, 3, 3, 2], [-0.0, 0.0, -1, -np.inf], [2, np.nan, np.inf, np.nan]])
        for dtype in "float32", "float64":
            self.check(
                lambda x: [f(x, 1) for f in (np.max, np.argmax, np.min, np.argmin)], x.astype(dtype)
            )

    def test_a_variance_far_from_zero(self):
        x = (1e4 + self.random.standard_normal((4, 999))).astype(np.float32)
        np.testing.assert_allclose(fetch(m.fuse(np.var)(place(x), 1)), x.astype(float).var(1), 1e-6)

    def test_lines_are_normalised_within_their_transform(self):
        def function(x, axis):
            z = np.fft.rfft(
                (x - x.mean(axis, keepdims=True)) / np.std(x, axis, keepdims=True), axis=axis
            )
            return [z / np.max(abs(z), axis, keepdims=True), np.argmax(abs(z), axis)]

        for length in 6, 64, 1000, 4096:
            for axis, shape in (1, (37, length)), (0, (min(length, 500), 70)):
                with self.subTest(shape=shape):
                    x = noise(self.random, shape, "float32")
                    self.assertEqual(self.check(lambda x, axis=axis: function(x, axis), x), 1)

    def test_the_peak_of_a_long_transform(self):
        def function(x):
            size = abs(np.fft.ifft(x, 2**17)[:, 999:-77])
            return np.max(size, 1), np.argmax(size, 1)

        self.check(function, noise(self.random, (3, 2**16 + 1), "complex64"))


class Indexing(Case):
    def test_an_index_out_of_range_raises_and_changes_nothing(self):
        def update(x, at):
            np.add.at(x, at, 1)

        for function in m.fuse(lambda x, at: np.fft.fft(x[at])), m.fuse(update):
            for bad in 5, -6, 2**32, -(2**63):
                x = place(np.arange(5.0))
                with arrays.guarded(x), self.assertRaisesRegex(IndexError, "axis of 5 elements"):
                    function(x, place(np.array([0, bad, 1])))
                np.testing.assert_array_equal(fetch(x), np.arange(5))
            function(x, place(np.array([0, -5, 4])))

    def scattered(self, at, values):
        def function(at, values):
            total = np.zeros_like(values, shape=8)
            np.add.at(total, at, values)
            return total

        return fetch(m.fuse(function)(place(at), place(values)))

    def test_a_scatter_is_the_rounded_sum_in_any_order(self):
        # So many terms of an element go to several copies of it.
        for dtype, span, terms in ("float32", 9, 3000), ("float64", 80, 3000), ("float32", 9, 9001):
            at = self.random.integers(8, size=terms)
            scales = 10.0 ** (span * (at - 4))
            values = (self.random.standard_normal(len(at)) * scales).astype(dtype)
            total, order = self.scattered(at, values), self.random.permutation(len(at))
            exact = [math.fsum(values[at == place]) for place in range(8)]
            np.testing.assert_allclose(total, exact, rtol=2 * np.finfo(dtype).eps)
            np.testing.assert_array_equal(self.scattered(at[order], values[order]), total)

    def test_a_scatter_of_what_is_not_finite(self):
        values = np.array([np.inf, 1, -np.inf, np.inf, np.nan, 2, -np.inf, 3, 1e-45], np.float32)
        at = np.array([0, 0, 1, 1, 2, 2, 3, 4, 5])
        for gap in 1, 1000:
            total = self.scattered(
                np.repeat(at, gap), np.pad(values[:, None], ((0, 0), (0, gap - 1))).ravel()
            )
            np.testing.assert_array_equal(
                total, np.float32([np.inf, np.nan, np.nan, -np.inf, 3, 1e-45, 0, 0])
            )

    def test_the_last_of_many_values_for_one_place_is_kept(self):
        def function(at, values):
            last = np.zeros_like(values, shape=8)
            last[at] = values
            return [last]

        self.check(
            function, self.random.integers(7, size=9001), noise(self.random, 9001, "float32")
        )

    def test_where_the_axes_of_indices_go(self):
        x, mask = noise(self.random, (3, 4, 5, 6), "float32"), np.array([True, False, True, True])
        i, j = np.array([[0], [2]]), [1, -1, 3]
        keys = np.s_[i, j], np.s_[:, i, j], np.s_[i, :, j], np.s_[0, :, j], np.s_[..., i, None, j]
        keys += np.s_[:, mask], np.s_[..., mask, 1, ::2], np.s_[:, i, ..., j, :], np.s_[[]]
        self.check(lambda x: [x[key] for key in keys], x)


class Sharing(Case):
    """On a chip of few units, these are large enough for a thread to take a run."""

    def test_a_filter_bank(self):
        def function(x, taps):
            return [sum(x[:, t : t + 131] * taps[t] for t in range(len(taps)))]

        self.check(
            function,
            noise(self.random, (2, 139, 160), "int8"),
            noise(self.random, (9, 160), "float32"),
        )

    def test_channels_between_transforms(self):
        def function(x, weights):
            return [np.fft.ifft(np.einsum("bik,iok->bok", np.fft.fft(x), weights))]

        for channels in 3, 10:
            shapes = (13, channels, 128), (channels, 11, 128)
            self.check(function, *(noise(self.random, shape, "complex64") for shape in shapes))

    def test_a_large_product_is_the_frameworks(self):
        x, y = (noise(self.random, (90, 90), "float32") for _ in range(2))
        fused = m.fuse(lambda x, y: np.fft.rfft(abs(np.fft.fft(x)) @ y))
        for scale in 1, 2:
            self.assert_same(fused(place(x * scale), place(y)), fused.__wrapped__(x * scale, y))

    def test_transposed_results(self):
        x = noise(self.random, (130, 96, 90), "complex64")
        self.assertEqual(self.check(lambda x: [x.T * 2], x), 1)
        self.check(lambda x: [np.fft.fft(x * 2, axis=1).T], x)
        for shape in (5, 70, 256), (3, 33, 40):
            x = noise(self.random, shape, "float32")
            self.check(lambda x: [np.moveaxis(np.fft.rfft(x * x), 2, 0)], x)
            self.check(lambda x: [np.moveaxis(np.fft.irfft(x * 1j, axis=0), 0, 2)], x)


def solver(psi, kinetic, steps):
    for _ in range(steps):
        psi = np.fft.ifft(np.fft.fft(psi * np.exp(0.01j * abs(psi) ** 2)) * kinetic)
    return [psi]


class Pruning(Case):
    def test_modes_that_are_sliced_and_written_into_zeros(self):
        for _ in range(40):
            rank, real = self.pick(2, 3), self.pick(False, True)
            shape = [self.pick(12, 16, 21, 32) for _ in range(rank)]
            ends = [slice(self.pick(1, 3)), slice(-self.pick(1, 2), None), slice(2, 4)]
            corners = [tuple(self.pick(*ends) for _ in shape) for _ in range(self.pick(1, 2, 3))]

            def function(x, corners=corners, real=real):
                spectrum = np.fft.rfftn(x) if real else np.fft.fftn(x)
                modes = np.zeros_like(spectrum)
                for corner in corners:
                    modes[corner] += 2 * spectrum[corner]
                axes = range(x.ndim)
                return [np.fft.irfftn(modes, x.shape, axes) if real else np.fft.ifftn(modes)]

            with self.subTest(shape=shape, corners=corners, real=real):
                self.check(function, noise(self.random, shape, "float32" if real else "complex64"))


class LongPrograms(Case):
    def test_a_solver_and_a_long_expression(self):
        def sines(x):
            for _ in range(200):
                x = np.sin(x) + 0.1
            return [np.fft.rfft(x)]

        psi, kinetic = noise(self.random, (2, 32), "complex128") / 8, np.exp(1j * np.arange(32.0))
        self.check(lambda *operands: solver(*operands, 200), psi, kinetic)
        self.check(sines, psi.real)

    def test_a_signal_ends_the_wait_for_a_first_call(self):
        def interrupt(*_):
            raise KeyboardInterrupt

        def function(psi):
            result = solver(psi, psi, 300)
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            return result

        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, interrupt))
        fused = m.fuse(function)
        with self.assertRaises(KeyboardInterrupt):
            fused(place(np.ones((2, 4096), np.complex64)))
        self.assertFalse(fused._history.compiled)


if __name__ == "__main__":
    unittest.main()
