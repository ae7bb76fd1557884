"""The equations of a jaxpr, on traced arrays."""

from __future__ import annotations

import functools
import string
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from jax.extend.core import JaxprEqn, Literal

from morpho_fft import _fourier, _native
from morpho_fft._frameworks import JaxFramework
from morpho_fft.fusion.trace import current, traced_on
from morpho_fft.jax.graphs import layout_of
from morpho_fft.traced import numpy_functions, reductions
from morpho_fft.traced.array import Traced
from morpho_fft.traced.contraction import einsum
from morpho_fft.traced.elementwise import apply, joined, made, positions
from morpho_fft.traced.functions import FUNCTIONS, complex_of

if TYPE_CHECKING:
    from morpho_fft._native import Layout

# JAX's names for NumPy's functions of each element: of any numbers, and of all but integers.
_OF_ANY = {"add": "add", "add_any": "add", "sub": "subtract", "mul": "multiply", "neg": "negative"}
_OF_ANY |= {"abs": "absolute", "max": "maximum", "min": "minimum", "square": "square"}
_OF_ANY |= {"eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater"}
_OF_ANY |= {"ge": "greater_equal", "and": "bitwise_and", "or": "bitwise_or", "not": "invert"}
_OF_INEXACT = {"div": "divide", "pow": "power", "atan2": "arctan2", "conj": "conjugate"}
_OF_INEXACT |= {name: name for name in ("sqrt", "exp", "log", "sin", "cos", "tanh", "erf")}
_OF_INEXACT |= {name: name for name in ("log1p", "expm1", "floor", "ceil")}


class _Layouts(JaxFramework):
    """JAX's conventions, for layouts that stand for its arrays."""

    def layout(self, x: Layout) -> Layout:
        return x


def _inexact(function: Callable[..., Any], *operands: Traced) -> Any:
    if not jax.numpy.issubdtype(operands[0].dtype, np.inexact):
        raise TypeError("of integers it has another meaning")
    return function(*operands)


def _fft(x: Traced, fft_type: Any, fft_lengths: Sequence[int]) -> Any:
    transform = getattr(_fourier, f"{fft_type.name.lower()}n")
    return transform(x, tuple(fft_lengths), tuple(range(-len(fft_lengths), 0)))


def _convert(x: Traced, new_dtype: Any, **_: Any) -> Traced:
    if np.dtype(new_dtype).kind in "iu" and np.dtype(x.dtype).kind not in "biu":
        raise TypeError("XLA saturates where it makes integers")
    return x.astype(new_dtype)


def _broadcast(
    x: Traced, shape: Sequence[int], broadcast_dimensions: Sequence[int], **_: Any
) -> Traced:
    places = {axis: own for own, axis in enumerate(broadcast_dimensions)}
    return x.arranged([places.get(axis, -1) for axis in range(len(shape))]).expanded(shape)


def _slice(x: Traced, start_indices: Any, limit_indices: Any, strides: Any) -> Traced:
    return x.indexed(tuple(map(slice, start_indices, limit_indices, strides or [1] * x.ndim)))


def _pad(x: Traced, value: Traced, padding_config: Sequence[tuple[int, int, int]]) -> Traced:
    for axis, (before, after, between) in enumerate(padding_config):
        if min(before, after) < 0:
            raise TypeError("it crops")
        stop, shape = before + (x.shape[axis] - 1) * (between + 1) + 1, list(x.shape)
        shape[axis] = stop + after
        whole = value.expanded(shape).copy()
        whole.part(axis, range(before, stop, between + 1)).assign(x)
        x = whole
    return x


def _select(which: Traced, *cases: Traced) -> Traced:
    if which.dtype_name != "bool":
        raise TypeError("it selects by an integer")
    return apply("where", which, cases[1], cases[0])


def _product(x: Traced, y: Traced, dimension_numbers: Any, **others: Any) -> Traced:
    if others["preferred_element_type"] not in (None, x.dtype) or x.dtype != y.dtype:
        raise TypeError("it has several types")
    (own_summed, summed), (own_batch, batch) = dimension_numbers
    first, second = string.ascii_lowercase[: x.ndim], list(string.ascii_uppercase[: y.ndim])
    for own, partner in zip([*own_summed, *own_batch], [*summed, *batch]):
        second[partner] = first[own]
    free = [each for each in [*first, *second] if (each in first) != (each in second)]
    result = "".join([first[axis] for axis in own_batch] + free)
    return einsum(f"{first},{''.join(second)}->{result}", x, y)


def _iota(dtype: Any, shape: Sequence[int], dimension: int, **_: Any) -> Traced:
    return _broadcast(positions(shape[dimension]).astype(dtype), shape, [dimension])


def _extreme(
    reduction: int, least: bool, x: Traced, axes: Any, index_dtype: Any = None, **_: Any
) -> Traced:
    return reductions.extreme(x, reduction, least, axes, False).astype(index_dtype or x.dtype)


def _elementwise(function: Callable[..., Any]) -> Callable[..., Any]:
    """Its parameters only hint at accuracy, or state the type that is checked anyway."""
    return lambda *operands, **_: function(*operands)


_PRIMITIVES: dict[str, Callable[..., Any]] = {
    **{name: _elementwise(FUNCTIONS[own]) for name, own in _OF_ANY.items()},
    **{
        name: _elementwise(functools.partial(_inexact, FUNCTIONS[own]))
        for name, own in _OF_INEXACT.items()
    },
    "rsqrt": _elementwise(lambda x: apply("divide", 1, apply("sqrt", x))),
    "integer_pow": lambda x, y: x**y,
    "real": lambda x: x.real,
    "imag": lambda x: x.imag,
    "complex": complex_of,
    "convert_element_type": _convert,
    "select_n": _select,
    "iota": _iota,
    "fft": _fft,
    "broadcast_in_dim": _broadcast,
    "reshape": lambda x, new_sizes, dimensions, **_: x.arranged(
        dimensions or range(x.ndim)
    ).reshape(new_sizes),
    "squeeze": lambda x, dimensions: x.squeeze(dimensions),
    "transpose": lambda x, permutation: x.arranged(permutation),
    "rev": lambda x, dimensions: numpy_functions.flip(x, dimensions),
    "slice": _slice,
    "split": lambda x, sizes, axis: numpy_functions.cut(x, np.cumsum(sizes)[:-1].tolist(), axis),
    "pad": _pad,
    "concatenate": lambda *parts, dimension: joined(list(parts), dimension, stacks=False),
    "reduce_sum": lambda x, axes, **_: reductions.total(x, "sum", axes, False, x.dtype),
    "reduce_max": functools.partial(_extreme, reductions.EXTREME, False),
    "reduce_min": functools.partial(_extreme, reductions.EXTREME, True),
    "argmax": functools.partial(_extreme, reductions.INDEX, False),
    "argmin": functools.partial(_extreme, reductions.INDEX, True),
    "dot_general": _product,
}


def _say(equation: JaxprEqn, values: dict[Any, Traced]) -> None:
    def operand(atom: Any) -> Traced:
        if not isinstance(atom, Literal):
            return values[atom]
        dtype = atom.aval.dtype.name
        number = np.asarray(atom.val, atom.aval.dtype).item()
        return made(
            current().graph.cast(current().number(number, dtype, True), dtype, True), dtype, False
        )

    if equation.primitive.name not in _PRIMITIVES:
        raise TypeError("Morpho has no such operation")
    result = _PRIMITIVES[equation.primitive.name](*map(operand, equation.invars), **equation.params)
    results = result if equation.primitive.multiple_results else [result]
    for variable, x in zip(equation.outvars, results, strict=True):
        if (tuple(x.shape), x.dtype) != (variable.aval.shape, variable.aval.dtype) or 0 in x.shape:
            raise TypeError(f"it would give {x} for {variable.aval}")
        values[variable] = x


def graph_of(
    inputs: Sequence[Any], equations: Sequence[JaxprEqn], outputs: Sequence[Any]
) -> _native.Graph:
    """That between those variables. It raises one of the REFUSALS if Morpho cannot say it."""

    def function(*stand_ins: Traced) -> list[Traced]:
        values = dict(zip(inputs, stand_ins))
        for equation in equations:
            _say(equation, values)
        return [values[each] for each in outputs]

    # A trace needs an input.
    layouts = [layout_of(each.aval) for each in inputs] or [layout_of(np.float32(0))]
    if any(0 in layout[0] for layout in layouts):
        raise TypeError("an array is empty")
    trace, results = traced_on(_Layouts(), layouts, function)
    for result in results:
        trace.graph.output(result.node, result.dtype_name)
    return trace.graph
