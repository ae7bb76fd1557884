"""The kind of array under test, which the variable ARRAYS names, and seeded samples of it.

It is numpy by default; or torch, for CPU tensors; or torch-gpu, cupy or jax, which need a GPU.
"""

import contextlib
import gc
import os
import unittest
from unittest import mock

import numpy as np
from morpho_fft._frameworks import framework_of
from morpho_fft.fusion import fuse as fusion

KIND = os.environ.get("ARRAYS", "numpy")
SAMPLES = int(os.environ.get("SAMPLES", "100"))
DEVICE = "cuda" if KIND == "torch-gpu" else "cpu"
DTYPES = ["float32", "float64", "complex64", "complex128", "float16", "int16", "int64", "bool"]
GUARD, GUARD_BYTES = 0xFF, 4096

side_stream = contextlib.nullcontext
if KIND.startswith("torch"):
    import torch

    def place(x):
        return torch.from_numpy(x.copy()).to(DEVICE)

    def fetch(x):
        return x.detach().resolve_conj().resolve_neg().cpu().numpy()

    if KIND == "torch-gpu":

        def side_stream():
            return torch.cuda.stream(torch.cuda.Stream())

elif KIND == "cupy":
    import cupy

    place, fetch = cupy.array, cupy.asnumpy

    def side_stream():
        return cupy.cuda.Stream(non_blocking=True)

elif KIND == "jax":
    import jax

    jax.config.update("jax_enable_x64", True)
    place, fetch = jax.device_put, np.asarray
else:
    place, fetch = np.array, np.asarray


def noise(random, shape, dtype):
    x = random.standard_normal(shape)
    if "complex" in dtype:
        x = x + 1j * random.standard_normal(shape)
    return (x > 0 if dtype == "bool" else np.asarray(x * 8)).astype(dtype)


def sample(random, shape, dtype):
    """A view with gaps and permuted or reversed axes, on the host and as the kind under test."""
    order = [int(axis) for axis in random.permutation(len(shape))]
    choices = [1, 1, 2] if KIND.startswith("torch") else [1, 1, 2, -1]
    steps = [int(random.choice(choices)) for _ in shape]
    whole = noise(random, [shape[axis] * abs(step) for axis, step in zip(order, steps)], dtype)
    back = [int(axis) for axis in np.argsort(order)]
    slices = tuple(slice(None, None, step) for step in steps)
    host = whole[slices].transpose(back)
    if KIND == "jax":
        return host, place(host)
    view = place(whole)[slices]
    return host, view.permute(back) if KIND.startswith("torch") else view.transpose(back)


@contextlib.contextmanager
def guarded(like):
    """Puts guard values in and round all that Morpho allocates for such arrays, and checks them.

    The guard is not a number, so an element that is never written also shows.
    """
    framework, wholes = framework_of(like), []

    def empty(like, shape, dtype):
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        wholes.append(place(np.full(size + 2 * GUARD_BYTES, GUARD, np.uint8)))
        inner = wholes[-1][GUARD_BYTES:-GUARD_BYTES]
        return inner.view(getattr(torch, dtype) if KIND.startswith("torch") else dtype).reshape(
            shape
        )

    # A slice of JAX's array is a copy.
    with mock.patch.object(framework, "empty", framework.empty if KIND == "jax" else empty):
        yield
    for whole in map(fetch, wholes):
        np.testing.assert_array_equal(np.r_[whole[:GUARD_BYTES], whole[-GUARD_BYTES:]], GUARD)


def counted_traces():
    """A context whose `call_count` is the number of traces that were made in it."""
    gc.collect()
    return mock.patch.object(fusion, "Replay", side_effect=fusion.Replay)


class Case(unittest.TestCase):
    def setUp(self):
        self.random = np.random.default_rng(list(self.id().rpartition(".")[2].encode()))

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def assert_same(self, result, expected):
        self.assertIsInstance(result, (type(place(np.zeros(1))), np.generic))
        result = fetch(result)
        self.assertEqual((result.shape, result.dtype), (expected.shape, expected.dtype))
        bound = 30 * np.finfo(expected.dtype).eps * max(np.linalg.norm(expected.ravel()), 8)
        self.assertLessEqual(np.linalg.norm((result - expected).ravel()), bound)
