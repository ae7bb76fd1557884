"""Products that are summed over shared axes."""

from __future__ import annotations

import string
from typing import TYPE_CHECKING, Any

from numpy.lib.array_utils import normalize_axis_tuple

from morpho_fft.fusion.trace import current
from morpho_fft.traced.elementwise import common_type, made, node_of, traced

if TYPE_CHECKING:
    from morpho_fft.traced.array import Traced

# A product that uses each element more often is faster in the framework's library.
_MOST_REUSE = 16


def einsum(subscripts: str, *values: Any, like: str = "concatenate") -> Traced:
    """As NumPy's, in the type that the framework gives `like`."""
    if not isinstance(subscripts, str):
        raise TypeError("in a fused function einsum takes its subscripts as a string")
    trace, operands = current(), [traced(value) for value in values]
    if any(x.weak for x in operands):
        like = "concatenate"
    dtype, weak, _ = common_type(like, operands)
    dtype = "int64" if weak and dtype == "int32" else dtype
    nodes = [node_of(x, dtype) for x in operands]
    if weak or trace.graph.reuse(subscripts, nodes) <= _MOST_REUSE:
        return made(trace.graph.contract(subscripts, nodes), dtype, weak)
    arrays = [trace.computed(x.astype(dtype)) for x in operands]
    with trace.framework.unwatched():
        product = trace.types.einsum(subscripts, *arrays)
    return trace.capture(product).copy()


def matmul(one: Any, other: Any) -> Traced:
    """As `one @ other`."""
    x, y = traced(one), traced(other)
    rows, columns = "i" * (x.ndim > 1), "k" * (y.ndim > 1)
    if not x.shape or not y.shape or x.shape[-1] != y.shape[-1 - len(columns)]:
        raise x.trace.framework.shape_error(f"matmul: cannot multiply {x} and {y}")
    return einsum(f"...{rows}j,...j{columns}->...{rows}{columns}", x, y, like="matmul")


def tensordot(one: Any, other: Any, axes: Any = 2) -> Traced:
    """As NumPy's."""
    x, y = traced(one), traced(other)
    pairs = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    own, theirs = (
        normalize_axis_tuple(each, z.ndim) for each, z in zip(pairs, (x, y), strict=True)
    )
    if [x.shape[axis] for axis in own] != [y.shape[axis] for axis in theirs]:
        raise x.trace.framework.shape_error(f"tensordot: the axes {axes} of {x} and {y} differ")
    first, second = string.ascii_lowercase[: x.ndim], list(string.ascii_uppercase[: y.ndim])
    for axis, partner in zip(own, theirs):
        second[partner] = first[axis]
    result = "".join(each for each in [*first, *second] if (each in first) != (each in second))
    return einsum(f"{first},{''.join(second)}->{result}", x, y, like="matmul")
