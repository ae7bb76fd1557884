"""What is particular to JAX's arrays."""

import unittest

import jax
import morpho_fft
import numpy as np


class Jax(unittest.TestCase):
    def test_a_constant_may_be_transformed_under_jit(self):
        for constant in jax.numpy.arange(4.0), jax.numpy.arange(4):
            shifted = jax.jit(lambda x: x + morpho_fft.rfft(constant))  # noqa: B023
            np.testing.assert_allclose(shifted(1.0), [7, -1 + 2j, -1], atol=1e-6)

    def test_a_traced_array_is_refused(self):
        with self.assertRaisesRegex(TypeError, "cannot be traced"):
            jax.jit(morpho_fft.rfft)(jax.numpy.ones(4))


if __name__ == "__main__":
    unittest.main()
