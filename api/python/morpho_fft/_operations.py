"""What a fused function can do to its arrays, besides transforms and operators.

Outside one each is a fused function by itself, so that a function means the same either way.
"""

import functools
import types
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from morpho_fft._core import Integers
from morpho_fft._frameworks import NUMPY, Symbol, framework_of
from morpho_fft.fusion.fuse import fuse
from morpho_fft.fusion.numbers import is_number
from morpho_fft.fusion.trace import TRACING, current
from morpho_fft.traced.array import Traced
from morpho_fft.traced.elementwise import apply, joined, positions, traced
from morpho_fft.traced.functions import FUNCTIONS
from morpho_fft.traced.views import BOUNDARIES


def _anywhere[Function: Callable[..., Any]](function: Function) -> Function:
    fused = fuse(function)

    @functools.wraps(function)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        return fused(*arguments, **keywords)

    return cast(Function, wrapper)


def _elementwise(name: str) -> Any:
    compute = _anywhere(FUNCTIONS.get(name) or functools.partial(apply, name))

    def function(*operands: Any) -> Any:
        if all(is_number(x) for x in operands) and TRACING.get() is None:
            return np.asarray(getattr(np, name)(*operands)).item()
        return compute(*operands)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"As `numpy.{name}`, for any kind of array and within a fused function."
    return function


conj, real, imag, angle = map(_elementwise, ["conj", "real", "imag", "angle"])
sqrt, exp, log, log10 = map(_elementwise, ["sqrt", "exp", "log", "log10"])
sin, cos, tanh = map(_elementwise, ["sin", "cos", "tanh"])
minimum, maximum, where = map(_elementwise, ["minimum", "maximum", "where"])


def _counting(x: Any, axis: int, count: int) -> Traced:
    axis = normalize_axis_index(axis, x.ndim)
    return positions(count).arranged([0 if each == axis else -1 for each in range(x.ndim)])


def index(x: Any, axis: int) -> Traced:
    """0, 1, 2, ... along `axis`, in a shape that broadcasts against `x`, within a fused function.

    Like Python's integers they are exact, and take the type of the arrays that they meet.
    """
    return _counting(x, axis, x.shape[normalize_axis_index(axis, x.ndim)])


def frequency(x: Any, axis: int) -> Traced:
    """The same in the order of a complex transform: 0, 1, 2, ..., -2, -1."""
    indices, length = index(x, axis), x.shape[axis]
    return apply("where", indices < (length + 1) // 2, indices, apply("subtract", indices, length))


@_anywhere
def concatenate(arrays: Sequence[Any], axis: int = 0) -> Traced:
    """As `numpy.concatenate`."""
    return joined(list(arrays), axis, stacks=False)


@_anywhere
def stack(arrays: Sequence[Any], axis: int = 0) -> Traced:
    """As `numpy.stack`."""
    return joined(list(arrays), axis, stacks=True)


@_anywhere
def roll(x: Any, shift: int, axis: int) -> Traced:
    """As `numpy.roll`, along one axis."""
    extent = x.shape[normalize_axis_index(axis, x.ndim)]
    return traced(x).sliced(axis, -(shift % max(extent, 1)), extent, boundary="wrap")


def _shifted(x: Any, axes: Integers, sign: int) -> Traced:
    result = traced(x).copy()
    for axis in result.axes_of(axes):
        result = roll(result, sign * (result.shape[axis] // 2), axis)
    return result


@_anywhere
def fftshift(x: Any, axes: Integers = None) -> Traced:
    """As `numpy.fft.fftshift`."""
    return _shifted(x, axes, 1)


@_anywhere
def ifftshift(x: Any, axes: Integers = None) -> Traced:
    """As `numpy.fft.ifftshift`."""
    return _shifted(x, axes, -1)


@_anywhere
def pad(x: Any, before: int, after: int, mode: str = "constant", axis: int = -1) -> Traced:
    """`x` with more elements at the ends of `axis`: zeros, or in one of NumPy's other modes.

    Those are "edge", "reflect" and "wrap".
    """
    modes, source = [*BOUNDARIES[1:], "edge"], traced(x)
    if mode not in modes:
        raise ValueError(f"pad: the mode is {mode!r}, but must be one of {', '.join(modes)}")
    if min(before, after) < 0:
        raise ValueError(f"pad: cannot add {before} and {after} elements")
    axis = normalize_axis_index(axis, source.ndim)
    extent = source.shape[axis]
    if mode != "edge":
        return source.sliced(axis, -before, before + extent + after, boundary=mode)

    def copies(place: int, count: int) -> Traced:
        shape = [count if each == axis else size for each, size in enumerate(source.shape)]
        return source.like(current().graph.broadcast(source.sliced(axis, place, 1).node, shape))

    return concatenate([copies(0, before), source, copies(extent - 1, after)], axis)


@_anywhere
def frames(x: Any, length: int, hop: int, axis: int = -1) -> Traced:
    """Replaces `axis` with two: the whole frames that start `hop` apart, and their elements."""
    source = traced(x)
    return source.like(current().graph.frames(source.node, axis, length, hop))


@_anywhere
def overlap_add(x: Any, hop: int, axis: int = -1) -> Traced:
    """Adds up frames that lie along `axis`, are counted by the one before, and start `hop` apart."""
    source = traced(x)
    source = (
        source.inexact()
        if source.weak and source.dtype_name.startswith(("int", "bool"))
        else source
    )
    return source.like(current().graph.overlap_add(source.node, axis, hop))


@_anywhere
def _banded(held: Any, x: Any, axis: int) -> Traced:
    weights, source = held.matrix, traced(x).inexact()
    numbers = weights.astype(float).ravel()
    return source.like(current().graph.banded(source.node, axis, len(weights), numbers))


def banded(matrix: Any, x: Any, axis: int = -1) -> Traced:
    """The product of a constant real `matrix` with `axis` of `x`, in the precision of `x`.

    It costs as much for each row as the widest run between any row's zeros.
    """
    if isinstance(matrix, Symbol) or framework_of(matrix) is not NUMPY:
        raise TypeError("banded: the matrix is built in, so it must be NumPy's, and no argument")
    weights = np.asarray(matrix)
    if weights.ndim != 2 or weights.dtype.kind not in "biuf":
        raise ValueError("banded: the matrix must have two axes, and be real")
    return _banded(types.SimpleNamespace(matrix=weights), x, axis)
