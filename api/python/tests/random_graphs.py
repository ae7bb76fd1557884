"""Seeded graphs, each a list of steps that run on NumPy's arrays or within a fused function."""

import types

import morpho_fft
import numpy as np
import scipy.fft
import scipy.signal
from numpy.lib.stride_tricks import sliding_window_view

MOST_ELEMENTS = 6000
EXTENTS = [1, 2, 3, 3, 4, 5, 6, 8, 12, 16, 20, 33, 37, 64, 70, 300]
# Past one workgroup, with Bluestein's passes and without; and just within one.
LONG_EXTENTS = [4096, 8192, 16384, 20000, 36864, 9001]


def along(x, axis, values):
    return np.reshape(values, [-1 if each == axis else 1 for each in range(x.ndim)])


def pad(x, before, after, mode, axis):
    return np.pad(x, [(before, after) if each == axis else (0, 0) for each in range(x.ndim)], mode)


def frames(x, length, hop, axis):
    windows = np.moveaxis(sliding_window_view(x, length, axis), -1, axis + 1)
    return windows[(slice(None),) * axis + (slice(None, None, hop),)]


def overlap_add(x, hop, axis):
    x = np.moveaxis(x, (axis - 1, axis), (0, 1))
    total = np.zeros(((len(x) - 1) * hop + x.shape[1], *x.shape[2:]), x.dtype)
    for index, frame in enumerate(x):
        total[index * hop : index * hop + len(frame)] += frame
    return np.moveaxis(total, 0, axis - 1)


def transform(name):
    def function(x, s, axes, keep=None, centred_input=False, centred_output=False, **keywords):
        halved = axes[-1:] if name != "fftn" and name != "ifftn" else []
        real_input = name in ("rfftn", "ihfftn")
        for axis, length in zip(axes, s):
            if centred_input and (axis not in halved or real_input):
                extent = x.shape[axis]
                read = min(extent, length)
                x = x.take(range(extent // 2 - read // 2, extent // 2 - read // 2 + read), axis)
                x = np.roll(pad(x, 0, length - read, "constant", axis), -(read // 2), axis)
        run = getattr(scipy.fft, name)
        if "fft" not in name and np.iscomplexobj(x):
            y = run(x.real, s=s, axes=axes, **keywords) + 1j * run(
                x.imag, s=s, axes=axes, **keywords
            )
        else:
            y = run(x, s=s, axes=axes, **keywords)
        for axis, kept in zip(axes, keep or [y.shape[axis] for axis in axes]):
            centred = centred_output and (axis not in halved or not real_input)
            y = y.take(np.arange(kept) - (kept // 2 if centred else 0), axis)
        return y

    return function


def scattered(x, key, values, adds):
    result = x.copy()
    if adds:
        np.add.at(result, key, values)
    else:
        result[key] = values
    return result


TRANSFORMS = [
    "fftn",
    "ifftn",
    "rfftn",
    "irfftn",
    "hfftn",
    "ihfftn",
    "dctn",
    "idctn",
    "dstn",
    "idstn",
]
SHARED = [
    "exp",
    "log",
    "sqrt",
    "sin",
    "cos",
    "tanh",
    "conj",
    "real",
    "imag",
    "angle",
    "minimum",
    "maximum",
    "where",
]
NUMPY = types.SimpleNamespace(
    **{name: getattr(np, name) for name in [*SHARED, "stack", "concatenate", "roll"]},
    **{name: transform(name) for name in TRANSFORMS},
    pad=pad,
    frames=frames,
    overlap_add=overlap_add,
    fftconvolve=scipy.signal.fftconvolve,
    banded=lambda matrix, x, axis: np.moveaxis(np.tensordot(matrix, x, (1, axis)), 0, axis),
    index=lambda x, axis: along(x, axis, np.arange(x.shape[axis])),
    frequency=lambda x, axis: along(x, axis, np.fft.fftfreq(x.shape[axis]) * x.shape[axis]),
)

# They are smooth and of about unit size, so that errors do not grow. Those of REAL need reals.
UNARY = [
    lambda m, x: -x,
    lambda m, x: m.conj(x) * (0.6 + 0.8j),
    lambda m, x: m.real(x),
    lambda m, x: m.imag(x) + m.real(x) / 2,
    lambda m, x: m.sqrt(abs(x) ** 2 + 1),
    lambda m, x: abs(x + 9j) - 9,
    lambda m, x: m.exp(1j * m.real(x)),
    lambda m, x: m.exp(x / (1 + abs(x) ** 2)),
    lambda m, x: m.log(2 + x / (1 + abs(x) ** 2)),
    lambda m, x: m.sqrt(x / (1 + abs(x) ** 2) - 1 + 1j),
    lambda m, x: m.angle(x / (1 + abs(x) ** 2) + 1j),
    lambda m, x: m.sin(x / (1 + abs(x) ** 2)) + m.cos(x / (2 + abs(x) ** 2)) - 1,
    lambda m, x: (1 + x / (1 + abs(x) ** 2)) ** -3 / 4,
    lambda m, x: (1 + x / (1 + abs(x) ** 2)) ** 1.3,
    lambda m, x: m.tanh(m.real(x)),
    lambda m, x: np.log1p(abs(x) ** 2) - np.expm1(-(abs(x) ** 2)),
]
BINARY = [
    lambda m, x, y: x + y,
    lambda m, x, y: x - y,
    lambda m, x, y: x * m.conj(y) / m.sqrt(1 + abs(y) ** 2),
    lambda m, x, y: x / (1 + y / (1 + abs(y) ** 2)),
    lambda m, x, y: m.minimum(m.real(x), m.real(y) + 0.1),
    lambda m, x, y: m.maximum(m.real(x), m.real(y) - 0.1),
    lambda m, x, y: m.where(m.real(x) > 0.3, (m.real(x) - 0.3) * m.tanh(m.real(y)), 0),
    lambda m, x, y: (1 + m.tanh(m.real(x)) / 2) ** (y / (1 + abs(y) ** 2)),
]


class RandomGraph:
    """`values` are its inputs and then its steps' results, on the host in double precision."""

    def __init__(self, random, inputs, long=False, most=MOST_ELEMENTS):
        self.random, self.steps = random, []
        self.most = 3 * max(LONG_EXTENTS) if long else most
        self.values = [np.asarray(x, np.result_type(x, np.float64)) for x in inputs]
        kinds = [self.unary, self.binary, self.transform] * 3 + [self.round_trip, self.fields] * 2
        kinds += [self.slice, self.pad, self.arrange, self.join, self.framing, self.sum]
        kinds += [self.indices, self.banded, self.convolution, self.synthesis, self.reshape]
        kinds += [self.reduction, self.normalisation] * 2 + [self.peak, self.gather, self.scatter]
        kinds += [self.contraction, self.taps, self.branches]
        while len(self.steps) < self.pick(2, 4, 6, 9):
            last = len(self.values) - 1
            operand = self.pick(last, last, last, self.below(last + 1))
            if self.values[operand].ndim == 0:
                self.add(lambda m, x: x[None], operand)
            else:
                self.pick(*kinds)(operand, self.values[operand])
        count = len(self.values)
        self.outputs = [count - 1] + [self.below(count) for _ in range(self.pick(0, 0, 1, 2))]

    def __call__(self, *inputs):
        values = list(inputs)
        for step, operands in self.steps:
            values.append(step(morpho_fft, *(values[each] for each in operands)))
        return [values[each] for each in self.outputs]

    def pick(self, *choices):
        return choices[self.below(len(choices))]

    def below(self, count):
        return int(self.random.integers(count))

    def add(self, step, *operands):
        value = np.asarray(step(NUMPY, *(self.values[each] for each in operands)))
        if 0 < value.size <= self.most and value.ndim <= 5:
            self.steps.append((step, operands))
            self.values.append(value)
        return len(self.values) - 1

    def unary(self, operand, x):
        self.add(self.pick(*UNARY), operand)

    def binary(self, operand, x):
        def fits(y):
            return y.ndim <= x.ndim and all(
                b in (1, a) for a, b in zip(x.shape[::-1], y.shape[::-1])
            )

        other = self.pick(*(each for each, y in enumerate(self.values) if fits(y)))
        self.add(self.pick(*BINARY), *self.pick((operand, other), (other, operand)))

    def indices(self, operand, x):
        axis, name = self.below(x.ndim), self.pick("index", "frequency")
        table = self.random.standard_normal(x.shape[axis:]) * self.pick(1, 1j)
        table = table.astype(np.complex64 if np.iscomplexobj(table) else np.float32)
        self.add(lambda m, x: x * getattr(m, name)(x, axis) / x.shape[axis] + table, operand)

    def some_axes(self, x):
        if self.pick(True, False):
            return list(range(self.below(x.ndim), x.ndim))
        return [int(axis) for axis in self.random.permutation(x.ndim)[: self.pick(1, 1, 2, 3)]]

    def transform(self, operand, x):
        names = [n for n in TRANSFORMS if not (np.iscomplexobj(x) and n in ("rfftn", "ihfftn"))]
        name, axes = self.pick(*names, "fftn", "ifftn"), self.some_axes(x)
        s = [self.pick(n, n, n, 2 * n, n + 3, n // 2 + 1) for n in (x.shape[a] for a in axes)]
        keywords = {"norm": "ortho"}
        if "fft" in name:
            keywords |= {f"centred_{side}": self.below(5) == 0 for side in ("input", "output")}
        else:
            keywords["type"], s = self.pick(1, 2, 3, 4), [max(n, 2) for n in s]
        if self.below(4) == 0:
            keywords["keep"] = [1 + self.below(n // 2 + 1) for n in s]
        if np.prod(s) * x.size / np.prod([x.shape[a] for a in axes]) <= 2 * self.most:
            self.add(lambda m, x: getattr(m, name)(x, s=s, axes=axes, **keywords), operand)

    def round_trip(self, operand, x):
        axes = self.some_axes(x)
        there, back = ("fftn", "ifftn") if np.iscomplexobj(x) else ("rfftn", "irfftn")
        keywords = {"s": [x.shape[axis] for axis in axes], "axes": axes, "norm": "ortho"}
        last = self.add(lambda m, x: getattr(m, there)(x, **keywords), operand)
        self.pick(self.unary, self.binary, self.indices)(last, self.values[last])
        self.add(lambda m, x: getattr(m, back)(x, **keywords), len(self.values) - 1)

    def fields(self, operand, x):
        """Several transforms that meet in an expression."""
        axes, combine = [axis + 1 for axis in self.some_axes(x)], self.pick(*BINARY)
        keywords = {"s": [x.shape[axis - 1] for axis in axes], "axes": axes, "norm": "ortho"}

        def step(m, x):
            a, b, c = m.ifftn(m.stack([x, m.conj(x) * 1j, m.real(x)]), **keywords)
            return m.fftn(m.stack([combine(m, a, b), combine(m, c, a)]), **keywords)

        self.add(step, operand)

    def branches(self, operand, x):
        """Three transforms of one expression of a transform."""
        axes = self.some_axes(x)
        keywords = {"s": [x.shape[axis] for axis in axes], "axes": axes, "norm": "ortho"}
        there = self.pick("fftn", "dctn", "irfftn", "fftn" if np.iscomplexobj(x) else "rfftn")
        back = self.pick("ifftn", "idctn", "irfftn")
        shift, changes = self.pick(0, 0, 1), [self.pick(*UNARY[:5]) for _ in range(3)]
        last = self.add(lambda m, x: getattr(m, there)(x, **keywords), operand)
        self.pick(self.unary, self.binary, self.indices)(last, self.values[last])

        def step(m, x):
            a, b, c = (
                getattr(m, back)(change(m, each), **keywords)
                for change, each in zip(changes, (x, x * 0.5, m.roll(x, shift, axes[0]) + 0.1))
            )
            return (a + m.conj(b) - c) / 2

        if self.values[-1].ndim == x.ndim:
            self.add(step, len(self.values) - 1)

    def synthesis(self, operand, x):
        """Frames that are transformed, and then added up."""
        if x.ndim < 2:
            return
        axis, name = 1 + self.below(x.ndim - 1), self.pick("ifftn", "irfftn", "dctn")
        length = self.pick(x.shape[axis] + 1, 8, 12, 37, 64)
        hop, finish = 1 + self.below(length + 1), self.pick(*UNARY)
        kept = (slice(None),) * (axis - 1) + (slice(self.below(length), self.pick(None, -1)),)

        def step(m, x):
            framed = getattr(m, name)(x, s=[length], axes=[axis], norm="ortho")
            return finish(m, m.overlap_add(framed, hop, axis)[kept] * (hop / length) ** 0.5)

        self.add(step, operand)

    def convolution(self, operand, x):
        axis, mode = self.below(x.ndim), self.pick("full", "same", "valid")
        taps = along(x, axis, self.random.standard_normal(self.pick(2, 3, 9, 9, 40)) / 3)
        taps = taps.astype(np.float32)
        axes = self.pick([axis], sorted({axis, x.ndim - 1}))
        if x.shape[axis] > 1:
            self.add(
                lambda m, x: m.fftconvolve(
                    x, taps.astype(float) if m is NUMPY else taps, mode, axes
                ),
                operand,
            )

    def slice(self, operand, x):
        def item(n):
            part = slice(self.below(n), self.pick(None, -1), self.pick(1, 1, 2, 3, -1, -2))
            return self.pick(slice(None), slice(None), part, self.below(n))

        key = tuple(item(n) for n in x.shape)
        self.add(lambda m, x: x[key], operand)

    def pad(self, operand, x):
        axis, mode = self.below(x.ndim), self.pick("constant", "reflect", "wrap", "roll")
        before, after = self.below(x.shape[axis]), self.below(x.shape[axis])
        if mode == "roll":
            self.add(lambda m, x: m.roll(x, before - after, axis), operand)
        else:
            self.add(lambda m, x: m.pad(x, before, after, mode, axis), operand)

    def arrange(self, operand, x):
        order = [int(axis) for axis in self.random.permutation(x.ndim)]
        self.add(lambda m, x: x.transpose(order), operand)

    def reshape(self, operand, x):
        shape, rest = [], x.size
        for _ in range(self.below(4)):
            shape.append(self.pick(*(n for n in range(1, min(rest, 64) + 1) if rest % n == 0)))
            rest //= shape[-1]
        shape.insert(self.below(len(shape) + 1), self.pick(rest, -1))
        axis = self.below(x.ndim)
        shape = self.pick(shape, [*x.shape[:axis], -1], [-1, *x.shape[axis:]])
        self.add(lambda m, x: x.reshape(shape), operand)

    def join(self, operand, x):
        name, axis = self.pick("stack", "concatenate"), self.below(x.ndim)
        other = self.pick(*(each for each, y in enumerate(self.values) if y.shape == x.shape))
        self.add(lambda m, x, y: getattr(m, name)([x, y], axis), operand, other)

    def framing(self, operand, x):
        axis, hop = self.below(x.ndim), self.pick(1, 2, 3, 8)
        length = 1 + self.below(min(x.shape[axis], 40))
        if axis > 0 and self.pick(True, False):
            self.add(lambda m, x: m.overlap_add(x, hop, axis) / 2, operand)
        elif x.size * length <= 4 * hop * self.most:
            self.add(lambda m, x: m.frames(x, length, hop, axis), operand)

    def sum(self, operand, x):
        axes, keeps = tuple(self.some_axes(x)), self.pick(True, False)
        count = int(np.prod([x.shape[axis] for axis in axes]))
        self.add(lambda m, x: x.sum(axes, keepdims=keeps) / count**0.75, operand)

    def statistic(self, x, keeps):
        """A reduction along some axes."""
        axes, name = tuple(self.some_axes(x)), self.pick("max", "min", "mean", "var", "std")
        if name == "std":
            # The root of next to nothing has a large error.
            slope = np.arange(x.size, dtype=np.float32).reshape(x.shape) % 3 * 0.5
            return lambda x: np.sqrt(1 + np.std(x + slope, axes, keepdims=keeps) ** 2)
        part = np.real if name in ("max", "min") else lambda x: x
        return lambda x: getattr(np, name)(part(x), axes, keepdims=keeps)

    def reduction(self, operand, x):
        one = self.statistic(x, self.pick(True, False))
        self.add(lambda m, x: one(x), operand)

    def normalisation(self, operand, x):
        """Reductions that feed back, before a transform, after one or alone."""
        one, other = self.statistic(x, True), self.statistic(x, True)
        last = self.add(lambda m, x: (x - one(x)) / np.sqrt(1 + abs(other(x)) ** 2), operand)
        self.pick(self.round_trip, self.transform, self.unary)(last, self.values[last])

    def peak(self, operand, x):
        """What lies where the greatest or the least is, unless rounding could move that."""
        axis, sign = self.below(x.ndim), self.pick(1, -1)
        ranked = np.sort(sign * x.real, axis)
        gap = np.diff(ranked.take([-2, -1], axis), axis=axis).min() if x.shape[axis] > 1 else 1
        find = np.argmax if sign > 0 else np.argmin

        def step(m, x):
            found = find(m.real(x), axis, keepdims=True)
            return (
                np.take_along_axis(x, found, axis) + found.astype(m.real(x).dtype) / x.shape[axis]
            )

        if gap > 1e-3 * max(1, *(abs(each).max() for each in self.values)):
            self.add(step, operand)

    def key(self, x):
        """An index with arrays for one axis or two."""
        shape = self.pick([1], [5], [40], [3, 4], [x.shape[-1]])
        key = [slice(None)] * x.ndim
        for axis in self.some_axes(x)[:2]:
            own = [self.pick(n, n, 1) for n in shape]
            key[axis] = self.random.integers(-x.shape[axis], x.shape[axis], own)
        return tuple(key)

    def gather(self, operand, x):
        key = self.key(x)
        self.add(lambda m, x: x[key], operand)

    def scatter(self, operand, x):
        key, adds, change = self.key(x), self.pick(True, False), self.pick(*UNARY)
        picked = x[key].shape
        weights = self.random.standard_normal(picked).astype(np.float32)
        weights /= np.float32(max(1, weights.size / x.size))
        # As in PyTorch, a value that a later one replaces has a gradient all the same.
        places = np.arange(x.size).reshape(x.shape)[key]
        varies = adds or len(np.unique(places)) == places.size

        def step(m, x):
            values = change(m, x[key]) * weights if varies else weights
            return scattered(x * (1 + 0j), key, values, adds)

        if weights.size <= self.most:
            self.add(step, operand)

    def contraction(self, operand, x):
        axis, rows, letters = self.below(x.ndim), self.pick(1, 2, 5, 9), "abcde"[: x.ndim]
        matrix = self.random.standard_normal((x.shape[axis], rows)) * self.pick(1, 1j)
        matrix = (matrix / len(matrix) ** 0.5).astype(
            "complex64" if matrix.imag.any() else "float32"
        )
        subscripts = f"{letters},{letters[axis]}z->{letters.replace(letters[axis], 'z')}"
        self.add(lambda m, x: np.einsum(subscripts, x, matrix), operand)

    def taps(self, operand, x):
        axis = self.below(x.ndim)
        count = min(self.pick(2, 8, 12), x.shape[axis])
        weights = self.random.standard_normal((count, *x.shape[axis + 1 :])) / count
        keys = [(slice(None),) * axis + (slice(t, t - count + 1 or None),) for t in range(count)]
        weights = weights.astype(np.float32)
        self.add(lambda m, x: sum(x[key] * w for key, w in zip(keys, weights)), operand)

    def banded(self, operand, x):
        axis, rows, width = self.below(x.ndim), self.pick(1, 3, 10), self.pick(1, 4, 30)
        matrix = np.zeros((rows, x.shape[axis]))
        for row in matrix:
            band = row[self.below(len(row)) :][: self.below(width + 1)]
            band[:] = self.random.standard_normal(len(band)) / width**0.5
        self.add(lambda m, x: m.banded(matrix, x, axis), operand)


def random_shapes(random, long=False, most=MOST_ELEMENTS // 2):
    """Those of the inputs. The others broadcast against the first."""
    shape = [int(random.choice(EXTENTS)) for _ in range(random.integers(1, 5))]
    while np.prod(shape) > most:
        shape[np.argmax(shape)] = int(random.choice(EXTENTS[:8]))
    if long:
        shape = [int(random.choice([1, 2])), int(random.choice(LONG_EXTENTS))]
        shape = shape[:: int(random.choice([1, 1, -1]))]
    others = [[n if random.random() < 0.7 else 1 for n in shape] for _ in range(random.integers(3))]
    return [shape, *(other[random.integers(len(other)) :] for other in others)]
