"""What a traced array is at bottom: a node of a graph, or a view of another array.

A graph's values never change. So an update gives an array a new node, made of its old one and of
what was written; and a view reads its base again when that has a new node.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, Self

from numpy.lib.array_utils import normalize_axis_tuple

from morpho_fft._frameworks import NUMPY, Symbol
from morpho_fft.fusion.trace import Trace
from morpho_fft.fusion.types import real_of
from morpho_fft.traced.elementwise import node_of, operand, sample_of

# In the order of graph::Boundary.
BOUNDARIES = ["none", "constant", "wrap", "reflect"]


class View(Symbol):
    """It has a shape and a type, but no values yet."""

    def __init__(self, trace: Trace, node: int, dtype: str) -> None:
        self.trace: Trace = trace
        self.dtype_name = dtype
        self.shape = trace.graph.shape(node)
        self.weak, self.bounds = False, None
        # With no axes most of NumPy's results are scalars, which never change and have no views.
        self.is_scalar = trace.framework is NUMPY and not self.shape
        self._node = node
        # Of a view: its base; that one's node when it was last read; how to read it; and how to
        # make a new node of it from the old one and the view's.
        self._base: View | None = None
        self._seen = -1
        self._read: Callable[[int], int] = int
        self._write: Callable[[int, int], int] = max

    def __repr__(self) -> str:
        return f"<a traced array of {tuple(self.shape)} {self.dtype_name}>"

    @property
    def node(self) -> int:
        """That of its present values."""
        if self._base is not None and (base := self._base.node) != self._seen:
            self._node, self._seen = self._read(base), base
        return self._node

    @property
    def ndim(self) -> int:
        """The number of its axes."""
        return len(self.shape)

    def like(self, node: int, dtype: str | None = None) -> Self:
        """A new array that is weak if this one is, and by default has its type."""
        made: Any = operand(self).trace.make(node, dtype or self.dtype_name)
        made.weak, made.bounds = self.weak, self.bounds
        result: Self = made
        return result

    def viewed(
        self,
        read: Callable[[int], int],
        write: Callable[[int, int], int],
        dtype: str | None = None,
    ) -> Self:
        """A view of it."""
        view = self.like(read(self.node), dtype)
        view.is_scalar &= self.is_scalar
        if not self.is_scalar:
            view._base, view._seen, view._read, view._write = self, self.node, read, write
        return view

    def perhaps_viewed(self, name: str, read: Callable[[int], int]) -> Self:
        """What `name` gives, which is a view or a copy as the array lies. Where that matters it raises."""
        node = self.node

        def refuse(*_: int) -> int:
            raise TypeError(
                f"a fused function cannot tell whether {name} shares an update; a copy would serve"
            )

        return self.viewed(lambda now: read(now) if now == node else refuse(), refuse)

    def assign(self, value: Any) -> None:
        """As `self[...] = value`."""
        graph, x = self.trace.graph, operand(value)
        if self.weak:
            raise TypeError("positions cannot be updated in place; write y = y + ..., or cast them")
        if self.trace.has_gradients and not self.trace.framework.has_gradients():
            raise TypeError("a fused function cannot update under no_grad; put that round its call")
        self.trace.types.result("assign", (self.dtype_name, False), sample_of(x))
        # Within one type there is nothing to round.
        rounds = not isinstance(x, View) or x.dtype_name != self.dtype_name
        node = graph.cast(node_of(x, self.dtype_name), self.dtype_name, rounds)
        shape = graph.shape(node)
        spare = max(len(shape) - self.ndim, 0)
        fits = all(own in (1, wanted) for own, wanted in zip(shape[::-1], self.shape[::-1]))
        if not fits or set(shape[:spare]) - {1}:
            raise self.trace.framework.shape_error(
                f"cannot write an array of {shape} to one of {tuple(self.shape)}"
            )
        self._replace(graph.broadcast(graph.arrange(node, range(spare, len(shape))), self.shape))

    def _replace(self, node: int) -> None:
        if self._base is None:
            self._node = node
        elif node != self.node:
            self._base._replace(self._write(self._base.node, node))

    def axes_of(self, axis: int | Sequence[int] | None) -> tuple[int, ...]:
        """Axes as indices from 0; all for None."""
        named: Any = range(self.ndim) if axis is None else axis
        return normalize_axis_tuple(named, self.ndim)

    def sliced(
        self, axis: int, first: int, count: int, step: int = 1, boundary: str = "none"
    ) -> Self:
        """A copy of `count` elements along `axis`. `boundary` says what lies beyond its ends."""
        beyond = BOUNDARIES.index(boundary)
        return self.like(self.trace.graph.slice(self.node, axis, first, step, count, beyond))

    def part(self, axis: int, indices: range) -> Self:
        """A view of those elements along `axis`."""
        graph, count, extent = self.trace.graph, len(indices), self.shape[axis]
        rank, rising = self.ndim, indices if indices.step > 0 else indices[::-1]

        def spread(node: int) -> int:
            if count > 1 and rising.step > 1:
                axes = [*range(axis + 1), -1, *range(axis + 1, rank)]
                node = graph.overlap_add(graph.arrange(node, axes), axis + 1, rising.step)
            return graph.slice(node, axis, -rising.start, 1, extent, BOUNDARIES.index("constant"))

        def write(old: int, new: int) -> int:
            if count == 0:
                return old
            new = graph.slice(new, axis, count - 1, -1, count, 0) if indices.step < 0 else new
            if count > 1 and rising.step > 1:
                shape = [count if each == axis else 1 for each in range(rank)]
                marks = spread(graph.broadcast(graph.integer(1, "bool"), shape))
                return graph.apply("where", [marks, spread(new), old])
            stop = rising.start + count
            before = graph.slice(old, axis, 0, 1, rising.start, 0)
            after = graph.slice(old, axis, stop, 1, extent - stop, 0)
            return new if count == extent else graph.concatenate([before, new, after], axis)

        return self.viewed(
            lambda node: graph.slice(node, axis, indices.start, indices.step, count, 0), write
        )

    def arranged(self, axes: Sequence[int]) -> Self:
        """A view with these of its axes, where -1 is a new one."""
        graph, order = self.trace.graph, list(axes)
        back = [order.index(axis) if axis in order else -1 for axis in range(self.ndim)]
        return self.viewed(
            lambda node: graph.arrange(node, order), lambda _, new: graph.arrange(new, back)
        )

    def read_only(self, name: str, read: Callable[[int], int]) -> Self:
        """The view that `name` gives, through which nothing may be written."""

        def refuse(*_: int) -> int:
            raise TypeError(
                f"a fused function cannot update the result of {name}; a copy would serve"
            )

        return self.viewed(read, refuse)

    def expanded(self, shape: Sequence[int]) -> Self:
        """A view that repeats it."""
        view = self.read_only("broadcasting", lambda node: self.trace.graph.broadcast(node, shape))
        view.is_scalar = False
        return view

    def windows(self, axis: int, length: int, hop: int) -> Self:
        """A view in which `axis` counts frames, and a new last one their elements."""
        graph, (axis,) = self.trace.graph, self.axes_of(axis)
        order = [*range(axis + 1), *range(axis + 2, self.ndim + 1), axis + 1]
        return self.read_only(
            "framing", lambda node: graph.arrange(graph.frames(node, axis, length, hop), order)
        )

    def component(self, name: str) -> Self:
        """A view of the "real" or the "imag" parts of complex numbers."""
        graph = self.trace.graph

        def write(old: int, new: int) -> int:
            other = graph.apply("imag" if name == "real" else "real", [old])
            return graph.apply("complex", [new, other] if name == "real" else [other, new])

        return self.viewed(lambda node: graph.apply(name, [node]), write, real_of(self.dtype_name))

    def indexed(self, key: Any) -> Self:
        """A view by integers, slices, None and an ellipsis."""
        items = list(key) if isinstance(key, tuple) else [key]
        for item in items:
            whole = hasattr(item, "__index__") and not getattr(item, "shape", ())
            whole &= not isinstance(item, (bool, Symbol))
            if not (whole or item is None or item is ... or isinstance(item, slice)):
                raise TypeError(
                    f"a fused function cannot index by {item!r}; integers, arrays of them, slices, "
                    "None and ... would serve"
                )
        others = self.ndim - sum(item is not None and item is not ... for item in items)
        ellipses = [place for place, item in enumerate(items) if item is ...]
        if others < 0 or len(ellipses) > 1:
            raise IndexError(f"{key!r} is no index of {self}")
        place = ellipses[0] if ellipses else len(items)
        items[place : place + 1] = [slice(None)] * others
        x, axes, axis = self, [], 0
        for item in items:
            if item is None:
                axes.append(-1)
                continue
            indices = range(self.shape[axis])
            if isinstance(item, slice):
                axes.append(axis)
            elif not -len(indices) <= (index := operator.index(item)) < len(indices):
                raise IndexError(f"index {index} is out of bounds for axis {axis} of {self}")
            else:
                item = slice(indices[index], indices[index] + 1)
            if indices[item] != indices:
                x = x.part(axis, indices[item])
            axis += 1
        return x.arranged(axes)
