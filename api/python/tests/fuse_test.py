"""What a fused function takes, what it refuses, and how many passes it needs."""

import unittest

import arrays
import morpho_fft as m
import numpy as np
from arrays import fetch, noise, place, sample


def passes(function, *shapes, dtype="float32"):
    return m.fuse(function).passes(*(place(np.zeros(shape, dtype)) for shape in shapes))


class Passes(arrays.Case):
    def test_a_split_step_takes_one_pass_and_in_two_dimensions_three(self):
        def step(psi, kinetic):
            axes = range(1, psi.ndim)
            return m.ifftn(m.fftn(psi * m.exp(1j * abs(psi) ** 2), axes=axes) * kinetic, axes=axes)

        for shape, fewest in ([4096], 1), ([1000], 1), ([257], 1), ([32, 32], 1), ([512, 384], 3):
            self.assertEqual(passes(step, [6, *shape], shape, dtype="complex64"), fewest)

    def test_a_plane_wave_potential_takes_three_passes(self):
        def apply(bands, potential):
            grid = m.ifftn(bands, potential.shape, centred_input=True) * potential.real
            return m.fftn(grid, axes=(1, 2, 3), keep=bands.shape[1:], centred_output=True)

        self.assertEqual(passes(apply, [4, 65, 65, 65], [144] * 3, dtype="complex64"), 3)
        self.assertEqual(passes(apply, [4, 25, 25, 25], [48] * 3, dtype="complex64"), 3)

    def test_a_cross_spectrum_takes_one_pass(self):
        def welch(a, b, window):
            a, b = (m.rfft(m.frames(x, 512, 256) * window) for x in (a, b))
            return (a * b.conj()).mean(-2)

        self.assertEqual(passes(welch, [3, 4096], [3, 4096], [512]), 1)

    def test_a_wiener_filter_takes_one_pass_and_in_two_dimensions_three(self):
        def wiener(blurred, blur):
            axes = range(1, blurred.ndim)
            spectrum, response = (m.rfftn(x, axes=axes) for x in (blurred, blur))
            return m.irfftn(spectrum * response.conj() / (abs(response) ** 2 + 0.01), axes=axes)

        self.assertEqual(passes(wiener, [5, 2048], [5, 2048]), 1)
        self.assertEqual(passes(wiener, [2, 480, 640], [2, 480, 640]), 3)

    def test_unrelated_convolutions_take_a_pass_each(self):
        def both(a, b, spectrum):
            return tuple(m.ifft(m.fft(x) * spectrum) for x in (a, b))

        self.assertEqual(passes(both, [4, 1024], [4, 1024], [1024], dtype="complex64"), 2)

    def test_a_short_filter_takes_a_long_signal_in_blocks(self):
        # One pass is the filter's.
        self.assertEqual(
            passes(lambda x, h: m.fftconvolve(x, h, "same", 1), [2, 2**20], [1, 129]), 2
        )
        for dtype, mode in ("float64", "full"), ("complex128", "valid"), ("float64", "causal"):
            x, h = (place(noise(self.random, [2, n], dtype)) for n in (20000, 33))
            for function in m.fftconvolve, m.correlate:
                fused = m.fuse(function)
                self.assertIn("overlap and add", fused.describe(x, h, mode, axes=1))
                self.assert_same(fused(x, h, mode, axes=1), fetch(function(x, h, mode, axes=1)))

    def test_a_reshape_takes_no_pass(self):
        self.assertEqual(passes(lambda x: m.rfft(x.reshape(3, -1, 64)).reshape(3, -1), [3, 640]), 1)

    def test_a_squared_magnitude_takes_no_root(self):
        x = np.array([3 + 4j, 0, 1e-3j])
        for plain in (
            lambda x: np.square(abs(x)),
            lambda x: abs(x) * abs(x),
            lambda x: abs(x) ** 2,
        ):
            np.testing.assert_allclose(m.fuse(plain)(x), [25, 0, 1e-6])
            self.assertNotIn("Hypotenuse", m.fuse(plain).explain(x))

    def test_explaining(self):
        energy, x = m.fuse(lambda x: abs(m.fft(x))), place(np.ones((2, 64), "complex64"))
        self.assertRegex(energy.explain(x), r"(?s)forward complex.*digits: .*pass 1: IR.*== source")
        self.assertIn("backward complex", energy.explain(x, backward=True))

    def test_views_of_views_do_not_blow_up(self):
        def blur(x):
            for _ in range(40):
                x = (x + m.roll(x, 1, 0)) / 2
            return x

        host = noise(self.random, [50], "float64")
        expected = np.fft.ifft(np.fft.fft(host) * np.fft.fft([0.5, 0.5], 50) ** 40).real
        self.assert_same(m.fuse(blur)(place(host)), expected)


class Arguments(arrays.Case):
    def test_a_new_scalar_is_not_traced_again_but_a_new_int_is(self):
        @m.fuse
        def scaled(pair, factor, *, power):
            return pair[0] ** power * factor, [pair[1] + 1]

        x = np.arange(4.0)
        with arrays.counted_traces() as traces:
            for factor, power, count in (0.5, 2, 1), (-3.0, 2, 1), (2.0, 3, 2), (1 + 2j, 3, 3):
                first, (second,) = scaled((place(x), place(x)), factor, power=power)
                self.assert_same(first, x**power * factor)
                self.assert_same(second, x + 1)
                self.assertEqual(traces.call_count, count)

    def test_comparisons_masks_and_what_is_not_finite(self):
        def function(x, mask, where=m.where, minimum=m.minimum):
            chosen = ((x >= 0) & (x != 2)) | ~(x <= -1) & (x == +x)
            return where(chosen & mask, x, -np.inf), minimum(x, 1), 1 / x

        x, mask = np.array([-2, -0.5, 0, 2, 3, np.nan, np.inf]), np.arange(7) != 4
        with np.errstate(divide="ignore"):
            expected = function(x, mask, np.where, np.minimum)
        for result, value in zip(m.fuse(function)(place(x), place(mask)), expected):
            np.testing.assert_array_equal(fetch(result), value)

    def test_a_quotient_by_a_magnitude_of_any_size(self):
        sizes = np.float32(2.0 ** np.arange(-149, 126))
        z = np.concatenate([sizes * np.complex64(3 - 4j), sizes * np.complex64(1j)])
        normal = abs(z) >= 2.0**-126
        units = fetch(m.fuse(lambda z: z / abs(z))(place(z)))
        np.testing.assert_allclose(units, z / abs(z.astype(complex)), rtol=4e-7)
        inverses = m.fuse(lambda z: 1 / abs(z))
        expected = 1 / abs(z[normal].astype(complex))
        np.testing.assert_allclose(fetch(inverses(place(z[normal]))), expected, rtol=4e-7)
        special = np.complex64([0, np.inf, complex(1, -np.inf), complex(1, np.nan)])
        np.testing.assert_array_equal(fetch(inverses(place(special))), [np.inf, 0, 0, np.nan])

    def test_one_sample_of_an_overlap_add(self):
        host, x = sample(self.random, [2, 6, 8], "complex128")
        result = m.fuse(lambda x: m.overlap_add(m.fft(x), 4)[:, 5:6] * 2j)(x)
        spectra = np.fft.fft(host)
        self.assert_same(result, (spectra[:, 0, 5:6] + spectra[:, 1, 1:2]) * 2j)

    def test_empty_arrays(self):
        spectra, total = m.fuse(lambda x: (m.rfft(x * 2), x.sum(0)))(place(np.ones((0, 6))))
        self.assert_same(spectra, np.zeros((0, 4), complex))
        self.assert_same(total, np.zeros(6))

    def test_long_sums_are_accurate_and_repeat_exactly(self):
        host = np.abs(noise(self.random, [300, 700], "float32"))
        for axis in None, 0, 1:
            total = m.fuse(lambda x, axis: (x * x).sum(axis))
            result = total(place(host), axis)
            self.assert_same(result, np.float32((host.astype(float) ** 2).sum(axis)))
            np.testing.assert_array_equal(fetch(total(place(host), axis)), fetch(result))

    def test_convolutions_and_keywords_are_as_outside(self):
        def function(x, taps):
            results = [m.rfft(x.real, 24, window=np.hanning(20), measure="power")]
            results.append(m.fftshift(m.fft2(x)) - m.fft2(x, centred_output=True) / 2)
            for mode in "full", "same", "valid", "causal", "circular":
                results += [m.fftconvolve(x, taps, mode, -1), m.correlate(x, taps[:2], mode)]
            return results

        for dtype in "float64", "complex128":
            (host, x), (weights, taps) = (sample(self.random, [3, n], dtype) for n in (20, 7))
            expected = [abs(np.fft.rfft(host.real * np.hanning(20), 24)) ** 2]
            expected.append(np.fft.fftshift(np.fft.fft2(host)) / 2)
            for mode in "full", "same", "valid", "causal", "circular":
                expected.append(m.fftconvolve(host, weights, mode, -1))
                expected.append(m.correlate(host, weights[:2], mode))
            for result, value in zip(m.fuse(function)(x, taps), expected, strict=True):
                self.assert_same(result, value)

    def test_convolutions_broadcast_and_refuse_as_outside(self):
        x, taps = (place(noise(self.random, shape, "float64")) for shape in ([1, 20], [3, 6]))
        fused = m.fuse(m.fftconvolve)
        self.assert_same(fused(x, taps, "same", 1), fetch(m.fftconvolve(x, taps, "same", 1)))
        self.assertEqual(tuple(fused(x[:, :0], taps).shape), (0,))
        with self.assertRaisesRegex(ValueError, "valid"):
            fused(place(np.ones((4, 9))), place(np.ones((6, 3))), "valid")


class Refusals(arrays.Case):
    @unittest.skipUnless(arrays.KIND == "jax", "only JAX narrows the arrays that it is asked for")
    def test_a_type_that_jax_narrows(self):
        self.addCleanup(arrays.jax.config.update, "jax_enable_x64", True)
        arrays.jax.config.update("jax_enable_x64", False)
        ones = np.ones(4, np.float32)
        self.assert_same(m.fuse(lambda x: x.astype("float64") + 0)(place(ones)), ones)

    def test_each_names_its_cause(self):
        def endless(x):
            while True:
                x = m.sin(x)

        leaked = m.fuse(lambda x: lambda: x)(place(np.ones(2)))
        for function, error, words in [
            (lambda x: x + x[:, 1:], ValueError, r"add: the shapes \(3, 4\) and \(3, 3\)"),
            (lambda x: x if x.sum() > 0 else -x, TypeError, "cannot branch"),
            (np.asarray, TypeError, "cannot read the values"),
            (lambda x: x[x > 0], TypeError, "shape would depend on its values"),
            (lambda x: x[x], IndexError, "must be integers"),
            (lambda x: np.einsum("ii", x), ValueError, "a letter stands twice"),
            (lambda x: np.sort(x), TypeError, "numpy.sort; these would serve"),
            (lambda x: x.cumsum(0), AttributeError, "no 'cumsum'.* would serve"),
            (lambda x: np.cbrt(x), TypeError, "numpy.cbrt; these would serve"),
            (lambda x: m.pad(x, 2, 2, "mean"), ValueError, "'mean', but must be one of"),
            (lambda x: m.fft(x) < 1, TypeError, "less: an operand is complex"),
            (lambda x: m.rfft(x * 1j), TypeError, "must be real"),
            (lambda x: m.stack([x, x[1:]]), ValueError, "concatenate: the shapes"),
            (lambda x: m.pad(x, 4, 0, "reflect"), ValueError, "slice: .* too far"),
            (lambda x: x.reshape(5, -1), ValueError, r"\(3, 4\) cannot have the shape \(5, -1\)"),
            (lambda x: m.frames(x, 5, 1), ValueError, "frames: an axis of 4"),
            (lambda x: m.banded(np.ones((2, 3)), x), ValueError, "banded: 6 numbers"),
            (lambda x: x.sum(2), IndexError, "axis 2"),
            (lambda x: x[3], IndexError, "out of bounds"),
            (lambda x: x + leaked(), ValueError, "another call"),
            (lambda x: x + "1", TypeError, "cannot use this str"),
            (endless, ValueError, "at most 262144 nodes"),
        ]:
            with self.subTest(words), self.assertRaisesRegex(error, words):
                m.fuse(function)(place(np.ones((3, 4))))
        with self.assertRaisesRegex(TypeError, "within a function under"):
            m.index(np.ones(3), 0)


if __name__ == "__main__":
    unittest.main()
