"""Arithmetic on traced arrays, in the types that their framework would use.

An operand is a traced array, a number, a Number, or an array that is no argument. One that is
*weak* widens nothing, as Python's numbers do not: so are positions, what is made of those and of
numbers alone, and NumPy's arrays beside another framework's.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from morpho_fft._frameworks import NUMPY, Symbol, framework_of
from morpho_fft.fusion.numbers import Number, is_number
from morpho_fft.fusion.trace import current
from morpho_fft.fusion.types import NUMPY_TYPES, Sample, is_integral, real_of, with_parts

if TYPE_CHECKING:
    from morpho_fft.traced.array import Traced

type Bounds = tuple[int, int]

_WEAK = {"b": "bool", "i": "int64", "u": "int64", "f": "float64", "c": "complex128"}
_SAMPLES: dict[str, Sample] = {
    "bool": True,
    "int32": 1,
    "int64": 1,
    "float64": 1.0,
    "complex128": 1j,
}
_COMPARISONS = "less", "less_equal", "equal"
# The operations whose operands keep their own type, and those that only promote theirs.
_OF_PARTS = "abs", "real", "imag", "conj"
_PROMOTING = *_COMPARISONS, "minimum", "maximum", "where", "concatenate"


def operand(value: Any) -> Any:
    """`value` as a traced array of this trace, a number, a Number or an array on the host."""
    trace = current()
    if isinstance(value, Symbol):
        if value.trace is not trace:
            raise ValueError("this value was traced in another call of a fused function")
        return value
    if type(value) is Number or is_number(value):
        return value
    if trace.owns(value):
        return trace.capture(value)
    array = np.asarray(value if framework_of(value) is NUMPY else None)
    if array.dtype.kind in _WEAK and array.dtype.char not in "gG":
        return array[()] if array.ndim == 0 else array
    raise TypeError(
        f"a fused function of a {type(trace.arrays[0]).__name__} cannot use this "
        f"{type(value).__name__}; numbers and arrays of that kind or of NumPy would serve"
    )


def _type_of(x: Any) -> tuple[str, bool]:
    """The type of an operand, and whether it is weak."""
    if isinstance(x, Symbol):
        return x.dtype_name, x.weak
    value = x.value if type(x) is Number else x
    if not isinstance(value, (np.ndarray, np.generic)):
        kind = "b" if isinstance(value, bool) else "i" if isinstance(value, int) else "f"
        return _WEAK["c" if isinstance(value, complex) else kind], True
    framework = current().framework
    if framework is NUMPY or (framework.takes_numpy_scalars and value.ndim == 0):
        return value.dtype.name, False
    return _WEAK[value.dtype.kind], True


def sample_of(x: Any) -> Sample:
    """What stands for an operand when its framework is asked for a type."""
    dtype, weak = _type_of(x)
    if not weak:
        if isinstance(x, Symbol) and x.trace.framework is NUMPY:
            return dtype, cast("Traced", x).is_scalar
        return dtype, type(x) is Number or not x.shape
    # An integer's value may be refused, and a complex number with no imaginary part taken.
    return x if type(x) is int else 0j if type(x) is complex and not x.imag else _SAMPLES[dtype]


def node_of(x: Any, dtype: str, built_in: bool = False) -> int:
    """The node of an operand in the precision of `dtype`. A real one stays real."""
    trace = current()
    if isinstance(x, Symbol):
        is_complex = "complex" in x.dtype_name
        target = dtype if is_integral(dtype) else with_parts(dtype, is_complex)
        return trace.graph.cast(x.node, target, is_integral(x.dtype_name) and not x.weak)
    if isinstance(x, np.ndarray):
        return trace.table(x, dtype)
    if dtype == "float16" and trace.framework.takes_numpy_scalars and not isinstance(x, complex):
        x = x.computed(np.float16, x) if type(x) is Number else np.float16(x)
    return trace.number(x, dtype, built_in)


def traced(value: Any) -> Traced:
    """`value`, or the traced array that stands for it."""
    x: Any = operand(value)
    if isinstance(x, Symbol):
        return cast("Traced", x)
    dtype, weak = _type_of(x)
    return made(node_of(x, dtype), dtype, weak, _bounds_of(x))


def made(node: int, dtype: str, weak: bool, bounds: Bounds | None = None) -> Traced:
    """A new array."""
    result = current().make(node, dtype)
    result.weak, result.bounds = weak, bounds
    return result


def _holding(bounds: Bounds | None) -> str:
    """The quickest type that has such whole numbers."""
    most = 2**62 if bounds is None else max(-bounds[0], bounds[1])
    return "int32" if most < 2**31 else "int64" if most < 2**63 else "float64"


def positions(count: int) -> Traced:
    """0, 1, ..., `count` - 1."""
    dtype = _holding((0, count))
    return made(current().graph.index(count, dtype), dtype, True, (0, count))


def _bounds_of(x: Any) -> Bounds | None:
    if type(x) is int:
        return x, x
    if _type_of(x)[0] == "bool":
        return 0, 1
    return x.bounds if isinstance(x, Symbol) else None


def _bounds(name: str, operands: Sequence[Any]) -> Bounds | None:
    """Whole numbers between which lie `name` of weak integers, and they themselves."""
    known = [bounds for x in operands if (bounds := _bounds_of(x)) is not None]
    if len(known) < len(operands):
        return None
    ends = [end for bounds in known for end in bounds]
    growing = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul}
    if name in growing:
        ends += itertools.starmap(growing[name], itertools.product(*known))
    most = max(map(abs, ends))
    if name in ("power", "left_shift"):
        base, count = max(map(abs, known[0])), min(max(known[1][1], 0), 64)
        most = max(most, base**count if name == "power" else base << count)
    elif name.startswith("bitwise"):
        most = 1 << most.bit_length()
    return -most, most


def common_type(name: str, operands: Sequence[Any]) -> tuple[str, bool, Bounds | None]:
    """The type in which `name` takes `operands`, whether that is weak, and if so its bounds."""
    question = "promote" if name in _PROMOTING else name
    if not all(_type_of(x)[1] for x in operands):
        types = current().types
        samples = [sample_of(x) for x in operands]
        if name == "concatenate":
            samples = [(each[0], False) if isinstance(each, tuple) else each for each in samples]
        if question != "promote":
            return types.result(question, *samples), False, None
        if len(samples) == 2:
            dtype = types.result(question, *samples)
        else:
            dtype = next(each[0] for each in samples if isinstance(each, tuple))
            for each in samples:
                dtype = types.result(question, (dtype, False), each)
        for each in samples if name not in _COMPARISONS and "int" in dtype else ():
            if type(each) is int and not np.iinfo(dtype).min <= each <= np.iinfo(dtype).max:
                raise ValueError(f"{name}: {dtype} cannot hold {each}; cast the array")
        return dtype, False, None
    dtypes = [_type_of(x)[0] for x in operands]
    if question != "promote" and not name.startswith("bitwise"):
        dtypes = ["int64" if each == "bool" else each for each in dtypes]
    if name == "power" and type(operands[1]) is int and operands[1] < 0:
        dtypes[1] = "float64"
    dtype = _WEAK[np.dtype(NUMPY_TYPES.result(question, *[(each, False) for each in dtypes])).kind]
    if dtype != "int64":
        return dtype, True, None
    bounds = _bounds(name, operands)
    return _holding(bounds), True, bounds


def _compared(operands: Sequence[Any]) -> list[int]:
    """The nodes of two operands, in a type in which they compare as in their framework."""
    trace = current()
    dtype, weak, _ = common_type("equal", operands)
    integers = all(is_integral(_type_of(x)[0]) for x in operands)
    if integers and not weak and trace.framework.compares_exactly:
        negative = any(type(x) is int and x < 0 for x in operands)
        huge = any(type(x) is int and not -(2**63) <= x < 2**63 for x in operands)
        if not is_integral(dtype) or (negative if dtype == "uint64" else huge):
            raise TypeError(
                "a fused function cannot compare these integers, which no one type holds; cast one"
            )
        if dtype != "uint64" and any(_type_of(x)[1] for x in operands):
            dtype = "int64"
    nodes = [node_of(x, dtype) for x in operands]
    if real_of(dtype) in ("float16", "bfloat16"):
        nodes = [trace.graph.cast(node, dtype, True) for node in nodes]
    return nodes


def apply(name: str, *values: Any) -> Traced:
    """The elementwise operation that NumPy calls `name`."""
    graph = current().graph
    operands = [operand(value) for value in values]
    if name in _COMPARISONS:
        weak = all(_type_of(x)[1] for x in operands)
        return made(graph.apply(name, _compared(operands)), "bool", weak)
    if name in _OF_PARTS:
        x = traced(operands[0])
        if name == "abs" and not x.weak:
            common_type(name, operands)
        dtype = x.dtype_name if name == "conj" else real_of(x.dtype_name)
        return made(graph.apply(name, [x.node]), dtype, x.weak, x.bounds and _bounds(name, [x]))
    if name == "where":
        condition = traced(operands.pop(0))
        dtype, weak, bounds = common_type(name, operands)
        if weak and not condition.weak:
            dtype, weak, bounds = condition.chosen_type(dtype), False, None
        nodes = [node_of(condition, "bool"), *[node_of(x, dtype) for x in operands]]
        chosen = made(graph.apply(name, nodes), dtype, weak, bounds)
        chosen.is_scalar = False
        return chosen
    dtype, weak, bounds = common_type(name, operands)
    inner = _type_of(operands[0])[0] if name == "angle" else dtype
    inner = inner if "complex" in inner else dtype
    # A whole exponent is worth a kernel of its own, and a half is a square root.
    exponent = operands[-1] if name == "power" else None
    is_root = (type(exponent) is Number or is_number(exponent)) and exponent == 0.5
    if is_root or type(exponent) is int:
        nodes = [node_of(operands[0], inner), node_of(0.5 if is_root else exponent, inner, True)]
    else:
        nodes = [node_of(x, inner) for x in operands]
    return made(graph.apply(name, nodes), dtype, weak, bounds)


def joined(parts: Sequence[Any], axis: int = 0, *, stacks: bool) -> Traced:
    """`parts` one after another along `axis`, or along a new one there."""
    graph = current().graph
    operands = [traced(part) for part in parts]
    if not operands:
        raise ValueError("need at least one array to join")
    dtype, weak, bounds = common_type("concatenate", operands)
    nodes = [node_of(x, dtype) for x in operands]
    return made((graph.stack if stacks else graph.concatenate)(nodes, axis), dtype, weak, bounds)
