"""The arrays that a fused function sees: nodes of a graph, with NumPy's operators."""

from __future__ import annotations

import contextvars
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from morpho_fft import _native
from morpho_fft._frameworks import NUMPY, Symbol, framework_of

# In the order of graph::Boundary.
BOUNDARIES = ["none", "constant", "wrap", "reflect"]

TRACING: contextvars.ContextVar[_native.Graph] = contextvars.ContextVar("tracing")


def current_graph() -> _native.Graph:
    """That of the function which is being traced."""
    try:
        return TRACING.get()
    except LookupError:
        raise TypeError("this can only be used within a function under morpho_fft.fuse") from None


def constants(value: Any) -> np.ndarray:
    """`value`, which is built into a graph, as an array on the host."""
    if framework_of(value) is NUMPY and (array := np.asarray(value)).dtype.kind in "biufc":
        return array
    raise TypeError(
        f"a fused function cannot use a {type(value).__name__} that is not one of its arguments; "
        "only numbers and NumPy's arrays are built in as constants"
    )


def traced(value: Any) -> Traced:
    """`value`, or the constant that it stands for."""
    graph = current_graph()
    if isinstance(value, Traced):
        if value.graph is not graph:
            raise ValueError("this value was traced in another call of a fused function")
        return value
    array = constants(value)
    if array.ndim == 0:
        return Traced(graph.constant(complex(array)))
    is_complex = array.dtype.kind == "c"
    numbers = array.astype(complex if is_complex else float).ravel().view(float)
    return Traced(graph.table(array.shape, is_complex, numbers))


def apply(name: str, *operands: Any) -> Traced:
    """The elementwise operation that NumPy calls `name`."""
    return Traced(current_graph().apply(name, [traced(operand).node for operand in operands]))


def _operator(name: str, reflected: bool = False) -> Any:
    def method(*operands: Any) -> Traced:
        return apply(name, *(operands[::-1] if reflected else operands))

    return method


class Traced(Symbol):
    """An array within a fused function. It has a shape, but no values yet.

    Comparisons give 1 or 0, which `&`, `|` and `~` take.
    """

    # NumPy's operators then leave it to the reflected ones here.
    __array_ufunc__ = None

    def __init__(self, node: int, storage: str | None = None) -> None:
        self.graph = current_graph()
        self.node = node
        self.storage = storage
        self.shape = self.graph.shape(node)

    def __repr__(self) -> str:
        return f"<a traced {'complex' if self.is_complex() else 'real'} array of {self.shape}>"

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"a fused function cannot branch on {self}, or read its values; use morpho_fft.where"
        )

    __float__ = __int__ = __complex__ = __index__ = __bool__

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        self.__bool__()

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
    __lt__, __gt__ = _operator("less"), _operator("less", True)
    __le__, __ge__ = _operator("less_equal"), _operator("less_equal", True)
    __and__ = __rand__ = _operator("minimum")
    __or__ = __ror__ = _operator("maximum")
    __eq__ = _operator("equal")
    __neg__ = _operator("negative")
    __abs__ = abs = _operator("abs")
    conj = _operator("conj")
    real = property(_operator("real"))
    imag = property(_operator("imag"))

    def __pos__(self) -> Traced:
        return self

    def __invert__(self) -> Traced:
        return apply("equal", self, 0)

    def __ne__(self, other: object) -> Any:
        return ~apply("equal", self, other)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Traced]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, key: Any) -> Traced:
        """Takes integers, slices, None and an ellipsis."""
        items = list(key) if isinstance(key, tuple) else [key]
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
            whole = range(self.shape[axis])
            if isinstance(item, slice):
                x = x.sliced(axis, whole[item].start, len(whole[item]), whole[item].step)
                axes.append(axis)
            else:
                x = x.sliced(axis, whole[operator.index(item)], 1)
            axis += 1
        return x.arranged(axes)

    @property
    def ndim(self) -> int:
        """The number of its axes."""
        return len(self.shape)

    def is_complex(self) -> bool:
        """Whether its elements are."""
        return self.graph.is_complex(self.node)

    def astype(self, dtype: Any) -> Traced:
        """The same values, to be stored as `dtype` if they are returned."""
        name = str(dtype).removeprefix("torch.")
        return Traced(traced(self).node, name if name.isalnum() else np.dtype(dtype).name)

    def sum(self, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> Traced:
        """As NumPy's. The terms are added in a fixed order."""
        return Traced(self.graph.sum(traced(self).node, self.axes_of(axis), keepdims))

    def mean(self, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> Traced:
        """As NumPy's."""
        count = math.prod(self.shape[each] for each in self.axes_of(axis))
        share: Traced = self * (1 / count if count else math.nan)
        return share.sum(axis, keepdims)

    def transpose(self, *axes: Any) -> Traced:
        """As NumPy's."""
        order = axes[0] if len(axes) == 1 and not isinstance(axes[0], int) else axes
        if order and len(order) != self.ndim:
            raise ValueError(f"transpose: {order} is no order of the axes of {self}")
        return self.arranged(self.axes_of(order) if order else range(self.ndim)[::-1])

    def swapaxes(self, one: int, other: int) -> Traced:
        """As NumPy's."""
        axes = list(range(self.ndim))
        one, other = (normalize_axis_index(axis, self.ndim) for axis in (one, other))
        axes[one], axes[other] = other, one
        return self.arranged(axes)

    def axes_of(self, axis: int | Sequence[int] | None) -> tuple[int, ...]:
        """Axes as indices from 0; all for None."""
        named: Any = range(self.ndim) if axis is None else axis
        return normalize_axis_tuple(named, self.ndim)

    def sliced(
        self, axis: int, first: int, count: int, step: int = 1, boundary: str = "none"
    ) -> Traced:
        """`count` elements along `axis`. `boundary` says what lies beyond its ends."""
        beyond = BOUNDARIES.index(boundary)
        return Traced(self.graph.slice(traced(self).node, axis, first, step, count, beyond))

    def arranged(self, axes: Sequence[int]) -> Traced:
        """With these of its axes, where -1 is a new one."""
        return Traced(self.graph.arrange(traced(self).node, axes))

    def transformed(self, call: Any) -> Traced:
        """What morpho_fft's transforms give for it."""
        return Traced(self.graph.transform(traced(self).node, call))
