"""The arrays that a fused function sees, with the operators and the methods of NumPy's."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, Self

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from morpho_fft._frameworks import NUMPY, READABLE, Symbol
from morpho_fft.fusion.numbers import pinned
from morpho_fft.fusion.types import OPERATORS, is_integral, real_of, with_parts
from morpho_fft.traced.contraction import matmul
from morpho_fft.traced.elementwise import apply, node_of, operand, sample_of, traced
from morpho_fft.traced.functions import FUNCTIONS
from morpho_fft.traced.indexing import is_array, items_of, selected
from morpho_fft.traced.reductions import Axes
from morpho_fft.traced.views import View

# NumPy's other functions, by their names after "numpy.", which numpy_functions adds.
ARRAY_FUNCTIONS: dict[str, Callable[..., Any]] = {}
# Those that are methods too.
_METHODS = {"sum", "mean", "max", "min", "argmax", "argmin", "var", "std", "any", "all"}
_METHODS |= {"take", "dot", "repeat", "round"}
_UFUNCS = FUNCTIONS | {"matmul": matmul}


def _method(name: str, reflected: bool = False) -> Any:
    return lambda *operands: FUNCTIONS[name](*(operands[::-1] if reflected else operands))


class Traced(View):
    """An array of NumPy, CuPy or JAX, within a fused function."""

    # Whether an integer beside an array in an index counts as an array, for the order of the axes.
    integers_index_as_arrays = True

    def serves(self, function: str) -> bool:
        """Whether that function of NumPy's can take it."""
        return function in FUNCTIONS

    def __bool__(self) -> NoReturn:
        raise TypeError(f"a fused function cannot branch on {self}; morpho_fft.where would serve")

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError(
            f"a fused function cannot read the values of {self}, or put them in an array that is "
            "not one of its arguments; operators and morpho_fft's functions would serve"
        )

    __float__ = __int__ = __complex__ = __index__ = __array__

    def __getattr__(self, name: str) -> Any:
        if name in _METHODS:
            return functools.partial(ARRAY_FUNCTIONS[name], self)
        raise AttributeError(
            f"within a fused function an array has no {name!r}; the manual lists what would serve"
        )

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **keywords: Any) -> Any:
        (out,) = keywords.pop("out", [None])
        if out is not None and not isinstance(out, Traced):
            return getattr(ufunc, method)(*map(self.computed, operands), out=out, **keywords)
        if (ufunc, method) == (np.add, "at") and isinstance(operands[0], Traced):
            return ARRAY_FUNCTIONS["add.at"](*operands)
        if method != "__call__" or keywords or ufunc.__name__ not in _UFUNCS:
            written = "" if method == "__call__" else f".{method}"
            raise TypeError(
                f"a fused function cannot use numpy.{ufunc.__name__}{written}"
                + (f" with {', '.join(keywords)}" if keywords else "")
                + f"; these would serve: {', '.join(sorted(_UFUNCS))}"
            )
        result = _UFUNCS[ufunc.__name__](*operands)
        if out is None:
            return result
        if not np.can_cast(result.dtype, out.dtype, "same_kind"):
            raise TypeError(f"cannot cast the {result.dtype} of {ufunc.__name__} to {out.dtype}")
        out.assign(result)
        return out

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        name, package = function.__name__, function.__module__.split(".")[1:2]
        known = f"{package[0]}.{name}" if package in (["fft"], ["linalg"]) else name
        if known in ARRAY_FUNCTIONS and "scimath" not in function.__module__:
            return ARRAY_FUNCTIONS[known](*arguments, **keywords)
        raise TypeError(
            f"a fused function cannot use {function.__module__}.{name}; these would serve: "
            + ", ".join(sorted(ARRAY_FUNCTIONS))
        )

    def computed(self, value: Any) -> Any:
        """`value`, or the array or number that it stands for."""
        return self.trace.computed(operand(value)) if isinstance(value, Symbol) else pinned(value)

    __lt__, __le__, __eq__ = map(_method, ["less", "less_equal", "equal"])
    __gt__, __ge__, __ne__ = map(_method, ["greater", "greater_equal", "not_equal"])
    __neg__, __abs__, __invert__ = map(_method, ["negative", "absolute", "invert"])
    abs = __abs__
    # The operators are added below.
    __add__: Callable[[Any, Any], Traced]
    __mul__: Callable[[Any, Any], Traced]
    __radd__: Callable[[Any, Any], Traced]
    __sub__: Callable[[Any, Any], Traced]
    __rsub__: Callable[[Any, Any], Traced]
    __rmul__: Callable[[Any, Any], Traced]
    __truediv__: Callable[[Any, Any], Traced]
    __pow__: Callable[[Any, Any], Traced]

    def __pos__(self) -> Self:
        return self.like(self.node)

    def updated(self, name: str, other: Any) -> Traced:
        """As `self += other`, for the operation `name`."""
        if self.weak or self.is_scalar or not self.trace.framework.mutable:
            return apply(name, self, other)
        other = operand(other)
        self.trace.types.result(f"update {name}", (self.dtype_name, False), sample_of(other))
        result = apply(name, self, other)
        if result.shape != self.shape:
            raise self.trace.framework.shape_error(
                f"{self} cannot take a result of {tuple(result.shape)} in place"
            )
        self.assign(result)
        return self

    def __matmul__(self, other: Any) -> Traced:
        return matmul(self, other)

    def __rmatmul__(self, other: Any) -> Traced:
        return matmul(other, self)

    def __imatmul__(self, other: Any) -> NoReturn:
        raise TypeError("a fused function has no @=; x[...] = x @ y would serve")

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        items = items_of(key)
        if any(map(is_array, items)):
            return selected(self, key).gathered()
        view = self.indexed(key)
        if self.trace.framework is NUMPY and not view.shape and all(x is not ... for x in items):
            return view.like(view.node)
        view.is_scalar = False
        return view

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.is_scalar or not self.trace.framework.mutable:
            raise TypeError(f"{self} stands for something that is immutable")
        is_mask = isinstance(key, Traced) and key.dtype_name == "bool"
        if is_mask and key.shape == self.shape[: key.ndim] and not traced(value).shape:
            written = self.copy()
            written.assign(value)
            mask = key.arranged([*range(key.ndim), *[-1] * (self.ndim - key.ndim)])
            return self.assign(apply("where", mask, written, self))
        if any(map(is_array, items_of(key))):
            return selected(self, key).scatter(value)
        return self.indexed(key).assign(value)

    def settled(self) -> Self:
        """Itself; or, if it is weak, its values in a type of its framework."""
        if not self.weak:
            return self
        name, trace = self.dtype_name, self.trace
        dtype = name if name == "bool" else trace.types.name("int64")
        if not is_integral(name):
            dtype = with_parts(trace.precision, self.is_complex())
        made: Any = trace.make(trace.graph.cast(self.node, dtype, False), dtype)
        result: Self = made
        return result

    def chosen_type(self, dtype: str) -> str:
        """The type that `where`, on this condition, gives Python's numbers of `dtype`."""
        return str(self.trace.types.name("int64" if dtype == "int32" else dtype))

    def inexact(self, precision: str | None = None) -> Self:
        """Its values in that precision, or else in the one that SciPy's transforms take."""
        name, trace = self.dtype_name, self.trace
        if precision is None and self.weak:
            precision = trace.precision
        elif precision is None:
            short = name in ("float16", "bfloat16")
            precision = (
                "float32" if short else trace.types.name("float64") if is_integral(name) else name
            )
        dtype = with_parts(precision, self.is_complex())
        made: Any = trace.make(node_of(self, dtype), dtype)
        result: Self = made
        return result

    def transformed(self, call: Any, out: Any = None) -> Any:
        """What morpho_fft's transforms give for it."""
        trace = operand(self).trace
        wanted = None if out is None else trace.types.name(out.dtype)
        if wanted is not None and is_integral(wanted):
            raise TypeError("out cannot hold integers")
        precision = wanted or call.precision
        x = self.inexact("float32" if precision == "bfloat16" else precision)
        node = trace.graph.transform(x.node, call)
        dtype = with_parts(precision or x.dtype_name, trace.graph.is_complex(node))
        # With no axes to transform, SciPy gives the array itself.
        if node == x.node and out is None and self.dtype_name in READABLE and not self.weak:
            return self[...] if self.is_scalar else self
        result = trace.make(node, dtype)
        result.is_scalar = False
        if out is None:
            return result
        if tuple(out.shape) != result.shape:
            raise ValueError(
                f"out has the shape {tuple(out.shape)}, but the result has {tuple(result.shape)}"
            )
        if wanted != dtype:
            raise TypeError(f"out has {wanted}, but the result has {dtype}")
        out[...] = result if isinstance(out, Symbol) else self.computed(result)
        return out

    def is_complex(self) -> bool:
        """Whether its elements are."""
        return "complex" in self.dtype_name

    @property
    def dtype(self) -> Any:
        """As its framework has it."""
        return self.trace.types.dtype(self.settled().dtype_name)

    @property
    def device(self) -> Any:
        """That of the function's arrays."""
        with self.trace.framework.unwatched():
            return self.trace.arrays[0].device

    @property
    def size(self) -> Any:
        """The number of its elements."""
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        """The bytes of one."""
        return int(self.dtype.itemsize)

    @property
    def nbytes(self) -> int:
        """And of all."""
        return math.prod(self.shape) * self.itemsize

    @property
    def real(self) -> Self:
        """A view of the real parts."""
        return self.component("real") if self.is_complex() else self

    @real.setter
    def real(self, value: Any) -> None:
        self.real.assign(value)

    @property
    def imag(self) -> Any:
        """A view of the imaginary parts."""
        if self.is_complex():
            return self.component("imag")
        zeros = apply("imag", self)
        zeros.is_scalar = self.is_scalar
        return zeros

    @imag.setter
    def imag(self, value: Any) -> None:
        if not self.is_complex():
            raise TypeError(f"{self} has no imaginary part to set")
        self.imag.assign(value)

    @property
    def T(self) -> Self:
        """A view with its axes reversed."""
        return self.arranged(range(self.ndim)[::-1])

    @property
    def mT(self) -> Self:
        """A view with its last two axes exchanged."""
        return self.swapaxes(-1, -2)

    def conj(self) -> Any:
        """As NumPy's."""
        return apply("conj", self) if self.is_complex() else self

    conjugate = conj

    def copy(self) -> Self:
        """As NumPy's."""
        made = self.like(self.node)
        made.is_scalar = self.is_scalar
        return made

    __copy__ = copy

    def __deepcopy__(self, memo: Any) -> Self:
        return self.copy()

    def astype(self, dtype: Any, copy: bool = True) -> Self:
        """As NumPy's."""
        trace = self.trace
        name = trace.types.name(dtype)
        if name == self.dtype_name and not self.weak and not copy:
            return self
        source = apply("real", self) if real_of(name) == name != "bool" else self
        made: Any = trace.make(trace.graph.cast(source.node, name, True), name)
        made.is_scalar = self.is_scalar
        result: Self = made
        return result

    def fill(self, value: Any) -> None:
        """As NumPy's."""
        self.assign(value)

    def clip(self, min: Any = None, max: Any = None) -> Traced:
        """As NumPy's."""
        if self.trace.framework.compares_exactly and "int" in self.dtype_name and not self.weak:
            ends = np.iinfo(self.dtype_name)
            min = None if type(min) is int and min < ends.min else min
            max = None if type(max) is int and max > ends.max else max
        x = self.like(self.node) if min is None else apply("maximum", self, min)
        return x if max is None else apply("minimum", x, max)

    def transpose(self, *axes: Any) -> Self:
        """As NumPy's."""
        order = axes[0] if len(axes) == 1 and not isinstance(axes[0], int) else axes
        if order and len(order) != self.ndim:
            raise ValueError(f"transpose: {order} is no order of the axes of {self}")
        return self.arranged(self.axes_of(order)) if order else self.T

    def swapaxes(self, one: int, other: int) -> Self:
        """As NumPy's."""
        axes = list(range(self.ndim))
        one, other = (normalize_axis_index(axis, self.ndim) for axis in (one, other))
        axes[one], axes[other] = other, one
        return self.arranged(axes)

    def reshape(self, *shape: Any) -> Self:
        """As NumPy's."""
        extents = shape[0] if len(shape) == 1 and not hasattr(shape[0], "__index__") else shape
        whole = self.perhaps_viewed(
            "reshape", lambda node: self.trace.graph.reshape(node, list(extents))
        )
        whole.is_scalar = False
        return whole

    def ravel(self) -> Self:
        """As NumPy's."""
        return self.reshape(-1)

    def flatten(self) -> Self:
        """As NumPy's."""
        return self.ravel().copy()

    def squeeze(self, axis: Axes = None) -> Self:
        """As NumPy's."""
        gone = [each for each in self.axes_of(axis) if axis is not None or self.shape[each] == 1]
        return self.arranged([each for each in range(self.ndim) if each not in gone])


for _name, _function in OPERATORS.items():
    _symbol = _function.__name__.rstrip("_")
    setattr(Traced, f"__{_symbol}__", _method(_name))
    setattr(Traced, f"__r{_symbol}__", _method(_name, reflected=True))
    setattr(Traced, f"__i{_symbol}__", lambda self, other, name=_name: self.updated(name, other))
