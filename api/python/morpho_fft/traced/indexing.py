"""Gathers and scatters, and NumPy's rules for an index that has arrays in it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from morpho_fft._frameworks import Symbol
from morpho_fft.fusion.trace import current
from morpho_fft.fusion.types import is_integral
from morpho_fft.traced.elementwise import made, operand, traced

if TYPE_CHECKING:
    from morpho_fft.traced.array import Traced


def indices_of(value: Any) -> Traced:
    """`value`, which must have integers, as a traced array."""
    x = operand(value)
    if isinstance(x, np.ndarray) and (x.dtype.kind in "iu" or not x.size):
        dtype = "int32" if np.array_equal(x, x.astype(np.int32)) else "int64"
        x = made(current().table(x.astype(dtype), dtype), dtype, False)
    indices = traced(x)
    if indices.dtype_name == "bool":
        raise TypeError(
            f"a fused function cannot index by {indices}, as the shape would depend on its values; "
            "morpho_fft.where would serve"
        )
    if not is_integral(indices.dtype_name):
        raise IndexError(f"indices must be integers, but these are {indices.dtype_name}")
    return indices


class Selection(NamedTuple):
    """Some elements of `view`. Along its `axes` they are at `indices`, which have its rank and broadcast with its other axes."""

    view: Traced
    axes: Sequence[int]
    indices: Sequence[Traced]
    # Whether a negative index counts from the end.
    wraps: bool = True
    # The axes of one element that the elements' own array lacks.
    spare: range = range(0)

    def _operands(self) -> tuple[int, Sequence[int], list[int], bool]:
        return self.view.node, self.axes, [x.node for x in self.indices], self.wraps

    def gathered(self) -> Traced:
        """A copy of them."""
        graph = self.view.trace.graph
        kept = [axis for axis in range(self.view.ndim) if axis not in self.spare]
        return self.view.like(graph.arrange(graph.gather(*self._operands()), kept))

    def scatter(self, value: Any, adds: bool = False) -> None:
        """Puts `value` in their place, the last of several prevailing; or `adds` all of it to them."""
        graph, values = self.view.trace.graph, self.gathered()
        values.assign(value)
        axes = list(range(values.ndim))
        axes[self.spare.start : self.spare.start] = [-1] * len(self.spare)
        node = graph.scatter(*self._operands(), graph.arrange(values.node, axes), adds)
        self.view.assign(self.view.like(node))


def along_axis(x: Traced, indices: Any, axis: int, wraps: bool = True) -> Selection:
    """As NumPy's take_along_axis."""
    return Selection(x, x.axes_of(axis), [indices_of(indices)], wraps)


def is_array(item: Any) -> bool:
    """Whether that item of an index is one."""
    if isinstance(item, (Symbol, list, tuple, range)):
        return True
    return hasattr(item, "shape") and not (
        isinstance(item, (np.generic, np.ndarray)) and not item.shape
    )


def items_of(key: Any) -> list[Any]:
    """Those of an index."""
    return list(key) if isinstance(key, tuple) else [key]


def _without_masks(x: Traced, items: list[Any]) -> list[Any]:
    """`items` with the indices of each mask on the host in its place."""
    given = [operand(item) if is_array(item) else item for item in items]
    masks = {
        place: item
        for place, item in enumerate(given)
        if isinstance(item, np.ndarray) and item.dtype == bool
    }
    counts = [
        masks[place].ndim if place in masks else int(item is not None and item is not ...)
        for place, item in enumerate(given)
    ]
    result: list[Any] = []
    axis = 0
    for place, (item, count) in enumerate(zip(given, counts)):
        if place in masks and item.shape != x.shape[axis : axis + count]:
            raise IndexError(f"a mask of {item.shape} does not suit axis {axis} of {x}")
        result += item.nonzero() if place in masks else [item]
        axis += x.ndim - sum(counts) if item is ... else count
    return result


def selected(x: Traced, key: Any, wraps: bool = True) -> Selection:
    """`x[key]`, where that has an array."""
    items = _without_masks(x, items_of(key))
    whole = [item is not None and item is not ... and not isinstance(item, slice) for item in items]
    marks = whole if x.integers_index_as_arrays else list(map(is_array, items))
    view = x.indexed(tuple([slice(None) if mark else item for item, mark in zip(items, marks)]))
    counts = [
        int(item is not ... and (mark or not is_whole))
        for item, mark, is_whole in zip(items, marks, whole)
    ]
    axes, places, axis = [], [], 0
    for place, (item, mark, count) in enumerate(zip(items, marks, counts)):
        if mark:
            axes.append(axis)
            places.append(place if x.integers_index_as_arrays else axis)
        axis += view.ndim - sum(counts) if item is ... else count
    indices = [indices_of(item) for item, mark in zip(items, marks) if mark]
    if not x.integers_index_as_arrays and len({bool(each.shape) for each in indices}) > 1:
        raise TypeError(
            "a fused function cannot index by tensors with axes and without; unsqueeze would serve"
        )
    rank = len(np.broadcast_shapes(*[each.shape for each in indices]))
    # The axes of the indices stand where those that they index did, or first if those are apart.
    others = [each for each in range(view.ndim) if each not in axes]
    first = axes[0] if places[-1] - places[0] < len(places) else 0
    stop = first + max(rank, len(axes))
    order = [*others[:first], *[-1] * (stop - first - len(axes)), *axes, *others[first:]]
    aligned = [
        each.arranged([*[-1] * (stop - each.ndim), *range(each.ndim), *[-1] * (len(order) - stop)])
        for each in indices
    ]
    return Selection(
        view.arranged(order),
        range(stop - len(axes), stop),
        aligned,
        wraps,
        range(first, stop - rank),
    )


def at_axis(x: Traced, indices: Any, axis: int, wraps: bool = True) -> Selection:
    """As NumPy's take."""
    return selected(x, (*[slice(None)] * x.axes_of(axis)[0], indices_of(indices)), wraps)
