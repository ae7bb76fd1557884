"""What a fused function can do to its arrays, besides transforms and operators."""

import math
from collections.abc import Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from morpho_fft._core import Integers
from morpho_fft._traced import BOUNDARIES, Traced, apply, constants, current_graph, traced


def _elementwise(name: str) -> Any:
    def function(*operands: Any) -> Traced:
        return apply(name, *operands)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"As `numpy.{name}`, within a fused function."
    return function


conj, real, imag, angle = map(_elementwise, ["conj", "real", "imag", "angle"])
sqrt, exp, log, sin, cos, tanh = map(_elementwise, ["sqrt", "exp", "log", "sin", "cos", "tanh"])
minimum, maximum, where = map(_elementwise, ["minimum", "maximum", "where"])


def log10(x: Any) -> Traced:
    """As `numpy.log10`, within a fused function."""
    return apply("multiply", log(x), 1 / math.log(10))


def _counting(x: Traced, axis: int, count: int) -> Traced:
    axis = normalize_axis_index(axis, x.ndim)
    indices = Traced(current_graph().index(count))
    return indices.arranged([0 if each == axis else -1 for each in range(x.ndim)])


def index(x: Traced, axis: int) -> Traced:
    """0, 1, 2, ... along `axis`, in a shape that broadcasts against `x`."""
    return _counting(x, axis, x.shape[normalize_axis_index(axis, x.ndim)])


def frequency(x: Traced, axis: int) -> Traced:
    """The same in the order of a complex transform: 0, 1, 2, ..., -2, -1."""
    indices, length = index(x, axis), x.shape[axis]
    return apply("where", indices < (length + 1) // 2, indices, indices - length)


def concatenate(arrays: Sequence[Any], axis: int = 0) -> Traced:
    """As `numpy.concatenate`."""
    return Traced(current_graph().concatenate([traced(x).node for x in arrays], axis))


def stack(arrays: Sequence[Any], axis: int = 0) -> Traced:
    """As `numpy.stack`."""
    return Traced(current_graph().stack([traced(x).node for x in arrays], axis))


def roll(x: Traced, shift: int, axis: int) -> Traced:
    """As `numpy.roll`, along one axis."""
    extent = x.shape[normalize_axis_index(axis, x.ndim)]
    return x.sliced(axis, -(shift % max(extent, 1)), extent, boundary="wrap")


def fftshift(x: Traced, axes: Integers = None) -> Traced:
    """As `numpy.fft.fftshift`."""
    for axis in traced(x).axes_of(axes):
        x = roll(x, x.shape[axis] // 2, axis)
    return x


def ifftshift(x: Traced, axes: Integers = None) -> Traced:
    """As `numpy.fft.ifftshift`."""
    for axis in traced(x).axes_of(axes):
        x = roll(x, -(x.shape[axis] // 2), axis)
    return x


def pad(x: Traced, before: int, after: int, mode: str = "constant", axis: int = -1) -> Traced:
    """`x` with more elements at the ends of `axis`: zeros, or in one of NumPy's other modes.

    Those are "edge", "reflect" and "wrap".
    """
    modes = [*BOUNDARIES[1:], "edge"]
    if mode not in modes:
        raise ValueError(f"pad: the mode is {mode!r}, but must be one of {', '.join(modes)}")
    if min(before, after) < 0:
        raise ValueError(f"pad: cannot add {before} and {after} elements")
    extent = x.shape[normalize_axis_index(axis, x.ndim)]
    if mode != "edge":
        return x.sliced(axis, -before, before + extent + after, boundary=mode)

    def copies(place: int, count: int) -> Traced:
        return apply("where", _counting(x, axis, count) >= 0, x.sliced(axis, place, 1), 0)

    return concatenate([copies(0, before), x, copies(extent - 1, after)], axis)


def frames(x: Traced, length: int, hop: int, axis: int = -1) -> Traced:
    """Replaces `axis` with two: the whole frames that start `hop` apart, and their elements."""
    return Traced(current_graph().frames(traced(x).node, axis, length, hop))


def overlap_add(x: Traced, hop: int, axis: int = -1) -> Traced:
    """Adds up frames that lie along `axis`, are counted by the one before, and start `hop` apart."""
    return Traced(current_graph().overlap_add(traced(x).node, axis, hop))


def banded(matrix: Any, x: Traced, axis: int = -1) -> Traced:
    """The product of a constant real `matrix` with `axis` of `x`.

    It costs as much for each row as the widest run between any row's zeros.
    """
    weights = constants(matrix)
    if weights.ndim != 2 or weights.dtype.kind == "c":
        raise ValueError("banded: the matrix must have two axes, and be real")
    numbers = weights.astype(float).ravel()
    return Traced(current_graph().banded(traced(x).node, axis, len(weights), numbers))
