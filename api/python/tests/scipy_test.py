"""Every function against SciPy's: values, types, shapes and refusals, on seeded calls."""

import contextlib
import inspect
import unittest

import arrays
import morpho_fft
import numpy as np
import scipy.fft
import scipy.signal
from arrays import DTYPES, SAMPLES, fetch, sample

TRANSFORMS = [
    name
    for name in morpho_fft.__all__
    if hasattr(scipy.fft, name) and name[-3:] not in ("len", "ift")
]


def reference(name, x, keywords):
    """SciPy's result, but for the differences that docs/python.md lists."""
    function = getattr(scipy.fft, name)
    if name.startswith(("rfft", "ihfft")) and np.iscomplexobj(x) and keywords["norm"] == "unit":
        raise TypeError
    if keywords.get("n") in (0, -1):
        raise ValueError
    try:
        result = function(x, **keywords)
    except RuntimeError as error:
        raise ValueError from error
    doubles = name.startswith(("irfft", "hfft")) and name[-1] in "2n" and "s" not in keywords
    if doubles and x.shape[keywords.get("axes", [-1])[-1]] == 1:
        raise ValueError
    if "fft" not in name and np.iscomplexobj(x):
        return function(x.real, **keywords) + 1j * function(x.imag, **keywords)
    return result


class Transforms(arrays.Case):
    def seeded_call(self, name):
        """A shape and keywords. About one call in six is bad, or has an empty array."""
        rank = self.pick(2, 3) if name.endswith("2") else self.pick(1, 2, 3)
        shape = [self.pick(2, 3, 4, 5, 6, 8, 9, 13, 17, 1) for _ in range(rank)]
        if self.random.random() < 0.06:
            shape[self.random.integers(rank)] = 0
        axes = [int(axis) - self.pick(0, rank) for axis in self.random.permutation(rank)]
        keywords = {"norm": self.pick(None, "backward", "ortho", "forward")}
        if name[-1] in "2n":
            count = 2 if name.endswith("2") else int(self.random.integers(1, rank + 1))
            if self.pick(True, True, False):
                keywords["axes"] = axes[:count]
            if self.pick(True, False):
                keywords["s"] = [self.pick(-1, 2, 3, 4, 7, 10) for _ in range(count)]
            bad = [{"axes": [0, 0]}, {"axes": [rank, 0]}, {"s": [0, 2]}, {"s": [2] * 4}]
        else:
            keywords |= {"axis": axes[0], "n": self.pick(None, None, 1, 2, 5, 12, 19)}
            bad = [{"axis": rank}, {"n": 0}, {"n": -1}, {"n": 2.5}]
        if "fft" not in name:
            keywords |= {
                "type": self.pick(1, 2, 3, 4),
                "orthogonalize": self.pick(None, True, False),
            }
            bad.append({"type": 5})
        if self.random.random() < 0.1:
            keywords |= self.pick(*bad, {"norm": "unit"})
        return shape, keywords

    def compare(self, name, shape, dtype, keywords):
        host, x = sample(self.random, shape, dtype)
        try:
            expected = reference(name, host, keywords)
        except (ValueError, TypeError, IndexError) as error:
            with self.assertRaises(type(error)):
                getattr(morpho_fft, name)(x, **keywords)
        else:
            self.assert_same(getattr(morpho_fft, name)(x, **keywords), expected)
        np.testing.assert_array_equal(fetch(x), host)

    def test_seeded_calls(self):
        self.assertEqual(len(TRANSFORMS), 26)
        for name in TRANSFORMS:
            for index in range(SAMPLES):
                shape, keywords = self.seeded_call(name)
                dtype = self.pick(*DTYPES)
                stream = arrays.side_stream() if index % 2 else contextlib.nullcontext()
                with self.subTest(name, shape=shape, dtype=dtype, **keywords), stream:
                    self.compare(name, shape, dtype, keywords)

    def test_signatures(self):
        for name in TRANSFORMS:
            ours = inspect.signature(getattr(morpho_fft, name)).parameters.values()
            theirs = inspect.signature(getattr(scipy.fft, name)).parameters.values()
            self.assertEqual(
                [(one.name, one.default) for one in ours][:-1],
                [(one.name, one.default) for one in theirs],
            )


class Convolutions(arrays.Case):
    def test_seeded_calls(self):
        for _ in range(4 * SAMPLES):
            rank = self.pick(1, 1, 2, 3)
            shapes = [[self.pick(1, 2, 3, 6, 11) for _ in range(rank)] for _ in range(2)]
            name = self.pick("fftconvolve", "correlate")
            keywords = {"mode": self.pick("full", "same", "valid")}
            if name == "fftconvolve" and rank > 1 and self.pick(True, False):
                keywords["axes"] = self.pick(0, -1)
                shapes[1][1] = self.pick(1, shapes[0][1], 2)
            dtypes = [self.pick(*DTYPES[:4]) for _ in range(2)]
            with self.subTest(name, shapes=shapes, dtypes=dtypes, **keywords), arrays.side_stream():
                hosts, pair = zip(*(sample(self.random, *one) for one in zip(shapes, dtypes)))
                dtype = np.result_type(*dtypes)
                try:
                    expected = getattr(scipy.signal, name)(
                        *(host.astype(dtype) for host in hosts), **keywords
                    )
                except ValueError:
                    with self.assertRaises(ValueError):
                        getattr(morpho_fft, name)(*pair, **keywords)
                else:
                    self.assert_same(getattr(morpho_fft, name)(*pair, **keywords), expected)

    def test_causal_and_circular(self):
        (host, x), (weights, taps) = (sample(self.random, [3, n], "float64") for n in (20, 7))
        full = scipy.signal.fftconvolve(host, weights, axes=-1)
        self.assert_same(morpho_fft.fftconvolve(x, taps, "causal", -1), full[:, :20])
        full[:, :6] += full[:, 20:]
        self.assert_same(morpho_fft.fftconvolve(x, taps, "circular", -1), full[:, :20])

    def test_an_empty_array_gives_an_empty_result(self):
        result = morpho_fft.fftconvolve(arrays.place(np.ones(0)), arrays.place(np.ones(3)))
        self.assert_same(result, scipy.signal.fftconvolve(np.ones(0), np.ones(3)))


if __name__ == "__main__":
    unittest.main()
