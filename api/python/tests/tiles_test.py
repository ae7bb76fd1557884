"""Passes whose shapes depend on the chip, and which seeded graphs are too small to reach."""

import unittest

import arrays
import morpho_fft as m
import numpy as np
import scipy.signal
from arrays import noise, place, sample


class Tiles(arrays.Case):
    def check(self, function, samples, expected):
        fused, inputs = m.fuse(function), [x for _, x in samples]
        with arrays.guarded(inputs[0]):
            results = fused(*inputs)
        values = expected(*(host.astype(np.result_type(host, float)) for host, _ in samples))
        for result, value in zip(results, values, strict=True):
            self.assert_same(result, value.astype("F" if np.iscomplexobj(value) else "f"))

    def packed(self, shape, dtype):
        host = noise(self.random, shape, dtype)
        return host, place(host)

    def test_sums_beside_four_transforms_wherever_they_find_room(self):
        def gradients(x, g, k, fft=m):
            z, y = fft.fft(x), fft.fft(g)
            return fft.ifft(z * k), fft.ifft(y * k.conj()), (z.conj() * y).sum(0)

        for length in 2048, 8192:
            samples = [self.packed([n, 2, length], "complex64") for n in (3, 3, 1)]
            self.check(gradients, samples, lambda *hosts: gradients(*hosts, np.fft))

    def test_a_sum_that_fills_the_lds(self):
        for length in 8192, 16384:
            samples = [sample(self.random, [3, 2, length], "complex64")]
            self.check(lambda x: [m.fft(x).sum(0)], samples, lambda x: [np.fft.fft(x).sum(0)])

    def test_a_gated_convolution_of_more_rows_than_it_looks_ahead(self):
        def expected(a, b, k):
            return [b * scipy.signal.fftconvolve(a * b, k, axes=-1)[..., :8000]]

        samples = [self.packed([n, 41, 8000], "float32") for n in (2, 2, 1)]
        self.check(lambda a, b, k: [b * m.fftconvolve(a * b, k, "causal", -1)], samples, expected)

    def test_a_sum_of_enough_rows_to_look_a_turn_ahead(self):
        samples = [self.packed([2, 130, 8192], "complex64")]
        self.check(lambda x: [m.fft(x).sum(0)], samples, lambda x: [np.fft.fft(x).sum(0)])

    def test_fields_of_few_modes(self):
        def product(u, v, n):
            return [m.rfftn(m.irfft(u, n) * m.irfft(v, n), axes=[-1], keep=u.shape[-1:])]

        for n, modes in (256, 86), (64, 32), (128, 1), (96, 33), (512, 40):

            def expected(u, v, n=n, modes=modes):
                return [np.fft.rfft(np.fft.irfft(u, n) * np.fft.irfft(v, n))[:, :modes]]

            samples = [sample(self.random, [70, modes], "complex64") for _ in range(2)]
            self.check(lambda u, v, n=n: product(u, v, n), samples, expected)


if __name__ == "__main__":
    unittest.main()
