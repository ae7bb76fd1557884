"""Programs that the compiler says with fewer transforms, or with real ones, mean the same."""

import unittest

import arrays
import morpho_fft as m
import numpy as np
from arrays import SAMPLES, fetch, noise, place

# Of the spectra of two real arrays, and of an array with no symmetry.
FILTERS = [
    lambda x, y, h: x * h,
    lambda x, y, h: x * y.conj() / (abs(y) ** 2 + 1) + 1j * x,
    lambda x, y, h: abs(x) ** 2 * abs(h),
    lambda x, y, h: np.exp(1j * x.imag) * h - y,
    lambda x, y, h: np.where(abs(h) > 8, x, y * np.arange(x.shape[-1], dtype=np.float32)),
    lambda x, y, h: x[None] * np.stack([h, 1j * h])[(slice(None), *[None] * (x.ndim - h.ndim))],
    lambda x, y, h: np.roll(x, 1, -1) * y,
]


class Identities(arrays.Case):
    def check(self, function, *hosts):
        """That it gives fused what it gives by itself in double precision. Returns its passes."""
        fused, inputs = m.fuse(function), [place(x) for x in hosts]
        with arrays.guarded(inputs[0]):
            result = fused(*inputs)
        expected = fetch(function(*[place(x.astype(np.result_type(x, 1.0, float))) for x in hosts]))
        self.assertEqual(result.dtype.itemsize, expected.itemsize // 2)
        np.testing.assert_allclose(fetch(result), expected, atol=2e-5 * max(1, abs(expected).max()))
        return fused.describe(*inputs)

    def seeded_filter(self):
        shape = [self.pick(3, 4, 6, 9, 16, 20) for _ in range(self.pick(1, 2, 3))]
        axes = [int(each) for each in self.random.permutation(len(shape))[: self.pick(1, 2, 3)]]
        axes = [axis - len(shape) for axis in axes]
        lengths = [shape[axis] + self.pick(0, 0, 3, -1) for axis in axes]
        padded = [dict(zip(axes, lengths)).get(axis, shape[axis]) for axis in range(-len(shape), 0)]
        there, back = self.pick(m.fftn, m.fftn, m.ifftn), self.pick(m.ifftn, m.ifftn, m.fftn)
        apply, kept, centred = self.pick(*FILTERS), self.pick(0, 1), self.pick(False, False, True)

        def function(x, y, h):
            x, y = (
                there(each / 8, lengths, axes, "ortho", centred_input=centred)
                for each in (x, y + 0j)
            )
            return back(apply(x, y, h), axes=axes)[..., kept:].real

        own = [self.pick(n, n, 1) for n in padded[self.pick(0, -1) :]]
        hosts = [noise(self.random, shape, "float32") for _ in range(2)]
        return function, *hosts, noise(self.random, own, self.pick("float32", "complex64"))

    def test_real_parts_of_filtered_reals(self):
        halved = 0
        for seed in range(2 * SAMPLES):
            self.random = np.random.default_rng(seed)
            with self.subTest(seed=seed):
                halved += "backward real" in self.check(*self.seeded_filter())
        self.assertGreater(halved, SAMPLES)

    def test_a_spectrum_that_is_needed_whole_stays_complex(self):
        def function(x):
            spectrum = m.fft(x)
            return m.ifft(spectrum).real + m.ifft(spectrum * spectrum).imag

        self.assertIn(
            "forward complex", self.check(function, noise(self.random, (3, 64), "float32"))
        )

    def test_a_difference_of_spectra_is_one_transform(self):
        hosts = [
            noise(self.random, (5, 12), dtype) for dtype in ("float32", "complex64", "float32")
        ]
        passes = self.check(lambda x, y, z: m.fft(x, 16) - m.fft(y, 16) + m.fft(z, 16), *hosts)
        self.assertEqual(passes.count("complex transform"), 1)
        passes = self.check(
            lambda x, y, z: m.fft(x, 16) - m.ifft(y, 16) + m.fft(z[:, 1:], 16), *hosts
        )
        self.assertEqual(passes.count("complex transform"), 3)


if __name__ == "__main__":
    unittest.main()
