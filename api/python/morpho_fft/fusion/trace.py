"""One run of a function on stand-ins: its graph, and what each later call must bring to it."""

from __future__ import annotations

import collections
import contextvars
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from morpho_fft import _native
from morpho_fft._frameworks import NUMPY, Array, Framework, framework_of
from morpho_fft.fusion.compiled import Compiled, wanted_of
from morpho_fft.fusion.numbers import Arithmetic, Number
from morpho_fft.fusion.types import is_integral, real_of, with_parts

if TYPE_CHECKING:
    from morpho_fft._native import Layout
    from morpho_fft.traced.array import Traced

TRACING: contextvars.ContextVar[Trace | None] = contextvars.ContextVar("tracing", default=None)

# What tracing or planning raises for a program that Morpho cannot say.
REFUSALS = TypeError, ValueError, AttributeError, LookupError, RuntimeError, ArithmeticError

# A graph has 64 of each, and arguments need some.
_MOST_VARYING = 40
_KEPT_GRAPHS = 32


def current() -> Trace:
    """That of the function which is being traced."""
    if (trace := TRACING.get()) is None:
        raise TypeError(
            "this can only be used within a function under morpho_fft.fuse, and not on a subclass of arrays that has methods of its own"
        )
    return trace


class History:
    """What the earlier traces of one function have taught."""

    def __init__(self) -> None:
        self.compiled: collections.deque[Compiled] = collections.deque(maxlen=_KEPT_GRAPHS)
        # For the last layouts: each constant in the order of its use, or None if it has changed.
        self.layouts: Any = None
        self.constants: list[Any] = []


class Trace:
    """Its inputs are the call's `arrays`, and then those that the function finds outside itself."""

    def __init__(
        self, framework: Framework, arrays: list[Array], floats: list[Any], history: History
    ) -> None:
        self.framework = framework
        self.types, self.kind = framework.conventions(arrays[0])
        self.graph = _native.Graph()
        self.arithmetic = Arithmetic(floats)
        self.arrays: list[Array] = []
        self.layouts: list[Layout] = []
        self.arguments = [self._input(x) for x in arrays]
        # What a later call takes for each of the other inputs.
        self.captured: list[Array] = []
        # Whether it holds for this call alone.
        self.once = False
        # What else must be true of a later call.
        self.conditions: list[Callable[[], bool]] = []
        self.has_values = True
        self.has_gradients = framework.has_gradients()
        self._captures: dict[int, tuple[Array, Any, Traced]] = {}
        self._scalars: dict[int, int] = {}
        self._unchanging: dict[int, Traced] = {}
        self._history, self._constants = history, 0
        if history.layouts != self.layouts:
            history.layouts, history.constants = list(self.layouts), []
        reals = {real_of(layout[2]) for layout in self.layouts if not is_integral(layout[2])}
        # What Python's floats become where they meet no array.
        self.precision = self.types.name(
            "float32" if reals and "float64" not in reals else "float64"
        )

    def make(self, node: int, dtype: str) -> Traced:
        """A new array."""
        if self.has_gradients and not self.framework.has_gradients():
            node = self.graph.apply("detach", [node])
        made: Traced = self.kind(self, node, dtype)
        return made

    def _input(self, x: Array) -> Traced:
        layout = self.framework.layout(x)
        if self.layouts and layout[4:] != self.layouts[0][4:]:
            raise ValueError("the arrays are not on one device")
        self.arrays.append(x)
        self.layouts.append(layout)
        made: Traced = self.kind(self, self.graph.input(layout), layout[2])
        made.is_scalar = False
        if self.framework.is_weak(x):
            wide = with_parts("float64", made.is_complex())
            made = self.kind(self, self.graph.cast(made.node, wide, False), wide)
            made.weak = True
        return made

    def capture(self, x: Array) -> Traced:
        """The present values of an array that is no argument."""
        with self.framework.unwatched():
            version = self.framework.version(x)
            _, known_version, known = self._captures.get(id(x), (None, None, None))
            if known is None or version != known_version:
                # The function may change it before the graph runs.
                copy = self.framework.copy(self.framework.readable(x))
                known = self._input(copy)
                self.captured.append(copy if self.framework is NUMPY else x)
                self.once |= known_version is not None
                self._captures[id(x)] = x, version, known
        return known

    def input_of(self, x: Array) -> Traced:
        """The same for one whose values never change, or are not read."""
        if id(x) not in self._unchanging:
            self.captured.append(x)
            self._unchanging[id(x)] = self._input(x)
        return self._unchanging[id(x)]

    def captures_hold(self) -> bool:
        """Whether nothing that was captured has changed since."""
        captures = [] if self.framework is NUMPY else self._captures.values()
        return all(self.framework.version(x) == version for x, version, _ in captures)

    def _varies(self, value: Any) -> bool:
        """Whether the next constant, now `value`, has had others. It is then not built in."""
        constants, place = self._history.constants, self._constants
        self._constants += 1
        if place == len(constants):
            constants.append(value)
        elif constants[place] != value:
            constants[place] = None
        room = max(len(self.arithmetic.scalars), len(self.arrays)) < _MOST_VARYING
        return constants[place] is None and room

    def number(self, value: Any, dtype: str, built_in: bool = False) -> int:
        """The node of a number, or of a Number, as `dtype`."""
        arithmetic, graph = self.arithmetic, self.graph
        is_complex = isinstance(value, (complex, np.complexfloating))
        if type(value) is Number:
            if value.arithmetic is not arithmetic:
                raise ValueError("this number was traced in another call of a fused function")
            place = value.place
        elif is_integral(dtype) and isinstance(value, (int, np.integer, np.bool_)):
            bits = bool(value) if dtype == "bool" else (int(value) + 2**63) % 2**64 - 2**63
            return graph.integer(int(bits), dtype)
        elif built_in or not self._varies(repr(value)):
            if not is_integral(dtype):
                return graph.constant(complex(value), with_parts(dtype, is_complex))
            return graph.cast(graph.constant(complex(value), "complex128"), dtype, False)
        else:
            place = arithmetic.constant(value)
        if not is_complex:
            return graph.cast(self._scalar(place), real_of(dtype), False)
        parts = [arithmetic.step(operator.attrgetter(name), place) for name in ("real", "imag")]
        whole = graph.apply("complex", [self._scalar(part) for part in parts])
        return graph.cast(whole, dtype if is_integral(dtype) else with_parts(dtype, True), False)

    def _scalar(self, place: int) -> int:
        if place not in self._scalars:
            self._scalars[place] = self.graph.scalar()
            self.arithmetic.scalars.append(place)
        return self._scalars[place]

    def table(self, array: np.ndarray, dtype: str) -> int:
        """The node of an array on the host, as `dtype`, of which it keeps to the real type."""
        graph, is_complex = self.graph, array.dtype.kind == "c"
        target = dtype if is_integral(dtype) else with_parts(dtype, is_complex)
        if self.framework is NUMPY and self._varies((array.shape, array.dtype, array.tobytes())):
            return graph.cast(self.capture(array).node, target, False)

        def reals(values: np.ndarray, name: str) -> int:
            numbers = values.astype(complex if is_complex else float).ravel().view(float)
            return graph.table(array.shape, name, numbers)

        if not is_integral(dtype):
            return reals(array, target)
        if array.dtype.kind in "fc" or array.itemsize < 8:
            return graph.cast(reals(array, "complex128" if is_complex else "float64"), dtype, False)
        # A table has real numbers, which hold half of such an integer.
        high, low = (
            graph.cast(reals(part, "float64"), "int64", False) for part in divmod(array, 2**32)
        )
        shifted = graph.apply("left_shift", [high, graph.integer(32, "int64")])
        return graph.cast(graph.apply("bitwise_or", [shifted, low]), dtype, False)

    def compile(self, outputs: Sequence[Traced]) -> Compiled:
        """The graph as it is now, with these outputs."""
        settled = [(each.node, each.dtype_name) for each in [x.settled() for x in outputs]]
        graph = self.graph.copy()
        for node, dtype in settled:
            graph.output(node, dtype)
        layouts = tuple(self.layouts)
        for known in list(self._history.compiled):
            if known.layouts == layouts and known.operation.graph == graph:
                return known
        with self.framework.unwatched():
            compiled = Compiled.of(graph, layouts, wanted_of(self.framework, self.arrays))
        self._history.compiled.appendleft(compiled)
        return compiled

    def scalars(self) -> list[float]:
        """Those of this call."""
        return [self.arithmetic.values[place] for place in self.arithmetic.scalars]

    def computed(self, x: Traced) -> Array:
        """The values of `x`, for an update of an array that is no argument."""
        if not self.has_values:
            raise TypeError("the framework is faster at it")
        self.once = True
        compiled = self.compile([x])
        with self.framework.unwatched():
            # The update must not change what a gradient will need.
            arrays = [
                self.framework.copy(y) if self.framework.intercepts(y) else y for y in self.arrays
            ]
            return compiled.call(self.framework, arrays, self.scalars())[0]

    def owns(self, value: Any) -> bool:
        """Whether `value` is an array of its framework, other than NumPy."""
        return self.framework is not NUMPY and type(framework_of(value)) is type(self.framework)


def traced_on(framework: Framework, forms: list[Any], function: Any) -> tuple[Trace, Any]:
    """The trace and the result of `function`, of arrays of which only `forms` are known."""
    trace = Trace(framework, forms, [], History())
    trace.has_values = False
    token = TRACING.set(trace)
    try:
        result = function(*trace.arguments)
    finally:
        TRACING.reset(token)
    if trace.captured:
        raise TypeError("it reads an array that is no operand")
    return trace, result
