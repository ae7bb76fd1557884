"""From a function of arrays to its graph, and from that to its results."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from morpho_fft import _native
from morpho_fft._caches import making_room, plan_cache
from morpho_fft._core import operator_of, warn_if_simulated
from morpho_fft._frameworks import READABLE, Array, Framework, framework_of
from morpho_fft._traced import TRACING, Traced, traced

if TYPE_CHECKING:
    from morpho_fft._native import Layout

_DOUBLES = "float64", "complex128"
_SINGLES = READABLE - {*_DOUBLES, "int8", "int16"}
# In a signature they stand for the arguments that each call brings.
_ARRAY, _REAL, _COMPLEX = object(), object(), object()


class Compiled:
    """A graph for one device."""

    def __init__(self, fused: _native.Fused, layouts: tuple[Layout, ...]) -> None:
        warn_if_simulated(fused)
        self.fused, self.outputs, self.work_bytes = fused, fused.outputs, fused.work_bytes
        self.layouts = layouts
        self._adjoints: dict[Any, Compiled] = {}

    def adjoint(self, gradients: tuple[Layout, ...], wanted: tuple[int, ...]) -> Compiled:
        """From its inputs and the `gradients` of its results to those of the inputs `wanted`."""
        if (adjoint := self._adjoints.get((gradients, wanted))) is None:
            fused = making_room(self.fused.adjoint)(gradients, wanted)
            adjoint = self._adjoints[gradients, wanted] = Compiled(fused, self.layouts + gradients)
        return adjoint

    @making_room
    def run(self, framework: Framework, arrays: Sequence[Array], scalars: list[float]) -> Any:
        """Its results, as a tuple."""
        like = arrays[0]
        *_, kind, ordinal = self.layouts[0]
        results = tuple([framework.empty(like, *output) for output in self.outputs])
        inputs, outputs = ([framework.address(x) for x in each] for each in (arrays, results))
        if not kind:
            self.fused.run_on_host(inputs, outputs, scalars)
            return results
        work = framework.empty(like, (self.work_bytes,), "uint8") if self.work_bytes else None
        place = 0 if work is None else framework.address(work)
        self.fused.enqueue(inputs, outputs, scalars, place, framework.stream(ordinal))
        if not framework.has_streams:
            self.fused.wait()
        return results


def _signature(value: Any, arrays: list[Array], scalars: list[float]) -> Any:
    """What a trace depends on. The rest of `value` is added to the two lists."""
    if isinstance(value, (tuple, list)):
        return tuple([_signature(item, arrays, scalars) for item in value])
    if hasattr(value, "__dlpack__"):
        arrays.append(value)
        return _ARRAY
    if isinstance(value, numbers.Integral) or not isinstance(value, numbers.Complex):
        return value
    if isinstance(value, numbers.Real):
        scalars.append(float(value))
        return _REAL
    scalars += [float(value.real), float(value.imag)]
    return _COMPLEX


def _symbols(signature: Any, graph: _native.Graph, layouts: Iterator[Layout]) -> Any:
    if isinstance(signature, tuple):
        return tuple([_symbols(item, graph, layouts) for item in signature])
    if signature is _ARRAY:
        return Traced(graph.input(next(layouts)))
    if signature is _REAL:
        return Traced(graph.scalar())
    if signature is _COMPLEX:
        return Traced(graph.scalar()) + 1j * Traced(graph.scalar())
    return signature


def _add_outputs(result: Any, double: bool) -> Any:
    """Returns how `result` is nested: None for an array, and a tuple for several."""
    if isinstance(result, (tuple, list)):
        return tuple([_add_outputs(item, double) for item in result])
    x = traced(result)
    usual = (_DOUBLES if double else ("float32", "complex64"))[x.is_complex()]
    x.graph.output(x.node, x.storage or usual)
    return None


def _nested(nesting: Any, results: Iterator[Array]) -> Any:
    return next(results) if nesting is None else tuple([_nested(one, results) for one in nesting])


@plan_cache
def trace(
    function: Callable[..., Any], signature: Any, layouts: tuple[Layout, ...]
) -> tuple[Compiled, Any]:
    """The graph of `function`, and how its results are nested."""
    if len({layout[4:] for layout in layouts}) > 1:
        raise ValueError("the arrays are not on one device")
    graph = _native.Graph()
    outer = TRACING.set(graph)
    try:
        arguments, keywords = _symbols(signature, graph, iter(layouts))
        double = any(layout[2] in _DOUBLES for layout in layouts)
        nesting = _add_outputs(function(*arguments, **dict(keywords)), double)
    finally:
        TRACING.reset(outer)
    return Compiled(graph.compile(layouts[0]), layouts), nesting


def _adopted(framework: Framework, arrays: list[Array]) -> list[Array]:
    dtypes = [framework.dtype(x) for x in arrays]
    integers = "float64" if _SINGLES.isdisjoint(dtypes) else "float32"
    return [
        framework.convert(x, "int8") if dtype == "bool" else framework.adopt(x, integers)
        for x, dtype in zip(arrays, dtypes)
    ]


class fuse:
    """Makes a function of arrays run in as few passes over memory as its transforms allow.

    The function is traced once for each layout of its arrays. It may use the transforms, NumPy's
    operators and slices, and this package's `exp`, `where`, `stack`, `frames` and the like. An
    argument that is a float or complex may change from call to call. Any other that is no array,
    such as an int, is built in.

    >>> @fuse
    ... def smooth(x, width):
    ...     spectrum = rfft(x)
    ...     return irfft(spectrum * exp(-width * index(spectrum, -1) ** 2))
    >>> smooth(np.array([4.0, 0, 0, 0]), 50.0).round(6)
    array([1., 1., 1., 1.])
    >>> smooth.passes(np.ones((8, 1024)), 0.5)
    1
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        functools.update_wrapper(self, function)

    def _prepare(self, arguments: Any, keywords: dict[str, Any]) -> Any:
        arrays: list[Array] = []
        scalars: list[float] = []
        signature = _signature((arguments, tuple(keywords.items())), arrays, scalars)
        if not arrays:
            raise TypeError("a fused function needs an array among its arguments")
        framework = framework_of(arrays[0])
        for x in arrays[1:]:
            if type(framework_of(x)) is not type(framework):
                kinds = type(arrays[0]).__name__, type(x).__name__
                raise TypeError("cannot fuse a {} with a {}".format(*kinds))
        arrays = _adopted(framework, arrays)
        recorded = any(framework.intercepts(x) for x in arrays)
        if recorded:
            arrays = [x.resolve_conj() for x in arrays]
        layouts = tuple([framework.layout(x) for x in arrays])
        return *trace(self._function, signature, layouts), framework, arrays, scalars, recorded

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """The function's array, or its tuple of them."""
        if TRACING.get(None) is not None:
            return self._function(*arguments, **keywords)
        compiled, nesting, framework, arrays, scalars, recorded = self._prepare(arguments, keywords)
        run = operator_of("record") if recorded else Compiled.run
        return _nested(nesting, iter(run(compiled, framework, arrays, scalars)))

    def passes(self, *arguments: Any, **keywords: Any) -> int:
        """How many passes over memory such a call takes."""
        return int(self._prepare(arguments, keywords)[0].fused.passes)

    def describe(self, *arguments: Any, **keywords: Any) -> str:
        """What each of those passes does, for people to read."""
        return str(self._prepare(arguments, keywords)[0].fused.describe())
