"""Sums, extremes and spreads along any axes, in the types that the framework gives them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from morpho_fft.fusion.numbers import pinned
from morpho_fft.fusion.types import is_integral, real_of
from morpho_fft.traced.elementwise import apply, made, node_of, sample_of
from morpho_fft.traced.functions import truth

if TYPE_CHECKING:
    from morpho_fft.traced.array import Traced

type Axes = int | Sequence[int] | None

# As in graph::Reduction.
SUM, EXTREME, FIRST_EXTREME, INDEX = range(4)


def total(x: Traced, name: str, axis: Axes, keeps: bool, dtype: Any = None) -> Traced:
    """The "sum" or the "mean". The terms are added in a fixed order."""
    trace, axes = x.trace, x.axes_of(axis)
    x = x if dtype is None else x.astype(dtype)
    if x.weak:
        result = "int64" if is_integral(x.dtype_name) and name == "sum" else "float64"
        result = x.dtype_name if x.is_complex() else result
    else:
        result = trace.types.result(name, sample_of(x)) if dtype is None else x.dtype_name
    graph, node = trace.graph, node_of(x, result)
    if name == "sum":
        return made(graph.reduce(SUM, False, node, axes, keeps), result, x.weak)
    if is_integral(result):
        raise TypeError(f"a fused function has no mean in {result}; a float would serve")
    count = math.prod(x.shape[each] for each in axes)
    share = graph.constant(1 / count if count else math.nan, real_of(result))
    # The terms are divided first, so that the sum overflows only if the mean does.
    node = graph.reduce(SUM, False, graph.apply("multiply", [node, share]), axes, keeps)
    return made(node if count else graph.apply("multiply", [node, share]), result, x.weak)


def extreme(x: Traced, reduction: int, least: bool, axis: Axes, keeps: bool) -> Traced:
    """The greatest or the `least` element, or its INDEX. Equal ones share the gradient of an EXTREME."""
    trace = x.trace
    rounded = trace.graph.cast(x.node, x.dtype_name, True)
    node = trace.graph.reduce(reduction, least, rounded, x.axes_of(axis), keeps)
    if reduction != INDEX:
        return x.like(node)
    dtype = trace.types.name("int64")
    return made(trace.graph.cast(node, dtype, False), dtype, False)


def holds(x: Traced, everywhere: bool, axis: Axes, keeps: bool) -> Traced:
    """Whether any element is not 0, or all are not."""
    count = total(apply("equal", truth(x), not everywhere), "sum", axis, keeps)
    return apply("equal", count, 0) if everywhere else apply("less", 0, count)


def spread(x: Traced, root: bool, axis: Axes, keeps: bool, correction: float) -> Traced:
    """The variance, or its `root`."""
    dtype = "float64" if x.weak else real_of(x.trace.types.result("mean", sample_of(x)))
    node = x.trace.graph.variance(
        node_of(x, dtype), x.axes_of(axis), keeps, float(pinned(correction)), root
    )
    return made(node, dtype, x.weak)


def norm(x: Traced, order: Any, axis: Axes, keeps: bool) -> Traced:
    """That of the vectors along `axis`, of the `order` 1, 2 or infinity. At 0 its gradient is 0."""
    x = x.inexact("float64" if x.weak else x.trace.types.result("mean", sample_of(x)))
    sizes = apply("abs", x)
    if order == 1:
        return total(sizes, "sum", axis, keeps)
    if order == math.inf:
        return extreme(sizes, EXTREME, False, axis, keeps)
    if order != 2:
        raise TypeError(f"a fused function has no norm of order {order!r}; 1, 2 or inf would serve")
    squares = total(sizes**2, "sum", axis, keeps)
    root = apply("sqrt", apply("where", squares == 0, 1, squares))
    return sizes.like(apply("where", squares == 0, 0, root).node)
