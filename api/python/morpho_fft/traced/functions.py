"""The functions of each element, by NumPy's names. Most are a few of a graph's operations."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from morpho_fft.fusion.trace import current
from morpho_fft.fusion.types import OPERATORS, is_integral, real_of, with_parts
from morpho_fft.traced.elementwise import apply, common_type, made, node_of, operand, traced

if TYPE_CHECKING:
    from morpho_fft.traced.array import Traced

type Function = Callable[..., Traced]


def of_graph(name: str, *operands: Traced) -> Traced:
    """The graph's operation on real arrays of one type, which its result has too."""
    return operands[0].like(current().graph.apply(name, [x.node for x in operands]))


def formula(
    name: str,
    of_real: Callable[..., Any],
    of_complex: Callable[..., Any] | None = None,
    like: str | None = None,
) -> Function:
    """The function `name`, in the type that the framework gives that, or else `like`."""

    def function(*values: Any) -> Traced:
        operands = [operand(value) for value in values]
        dtype, weak, _ = common_type(like or name, operands)
        compute = of_complex if "complex" in dtype else of_real
        if compute is None or is_integral(dtype):
            raise TypeError(f"a fused function has no {name} in {dtype}; a float would serve")
        wide = with_parts(
            "float64" if real_of(dtype) == "float64" else "float32", "complex" in dtype
        )
        return made(
            compute(*[made(node_of(x, wide), wide, weak) for x in operands]).node, dtype, weak
        )

    return function


def _invert(x: Traced) -> Traced:
    if not x.weak:
        common_type("bitwise_not", [x])
    if x.dtype_name == "bool":
        return apply("equal", x, False)
    return x.like(x.trace.graph.apply("bitwise_xor", [x.node, node_of(-1, x.dtype_name)]))


def _ceil(x: Traced) -> Traced:
    return apply("floor", x) if is_integral(x.dtype_name) else apply("negative", apply("floor", -x))


def _trunc(x: Traced) -> Traced:
    down = apply("floor", x)
    return down.like(x.trace.graph.apply("where", [(x < 0).node, _ceil(x).node, down.node]))


def _sign(x: Traced) -> Traced:
    if not x.weak:
        common_type("sign", [x])
    graph = x.trace.graph
    # What is neither is 0 or NaN.
    rest = graph.apply("floor", [graph.apply("abs", [x.node])])
    for value, has in (1, x > 0), (-1, x < 0):
        rest = graph.apply("where", [has.node, node_of(value, x.dtype_name, True), rest])
    return x.like(rest)


def _angle(y: Traced, x: Any) -> Traced:
    return of_graph("angle", of_graph("complex", y.like(node_of(x, y.dtype_name, True)), y))


def _sinh(x: Traced) -> Any:
    """By way of x / 2, so that nothing overflows before the result does."""
    up, down = of_graph("expm1", x / 2), of_graph("expm1", x / -2)
    return (up - down) * ((up + down) / 2 + 1)


def _cosh(x: Traced) -> Any:
    """So that its gradient is accurate near 0."""
    half = _sinh(x / 2)
    return 1 + 2 * half * half


def _sinc(x: Traced) -> Traced:
    angle = apply("where", x == 0, 1, x) * math.pi
    return apply("where", x == 0, 1, apply("sin", angle) / angle)


def _hypot(x: Traced, y: Traced) -> Traced:
    # An infinite side leaves the other a gradient, of 0.
    infinite = apply("bitwise_or", abs(x) == math.inf, abs(y) == math.inf)
    sides = [apply("where", infinite, 0, each) for each in (x, y)]
    return apply("where", infinite, math.inf, of_graph("abs", of_graph("complex", *sides)))


def _turned(z: Traced, sign: int = 1) -> Traced:
    """`sign` i `z`."""
    return complex_of(-z.imag, z.real) if sign > 0 else complex_of(z.imag, -z.real)


def _cathetus(x: Traced) -> Traced:
    return apply("sqrt", (1 - x) * (1 + x))


def truth(value: Any) -> Traced:
    """Whether each element is not 0."""
    x = traced(value)
    return made(node_of(x, "bool"), "bool", x.weak)


def _sizes(x: Traced) -> list[Traced]:
    parts = [x.real, x.imag] if x.is_complex() else [x]
    return [apply("abs", each.inexact() if is_integral(x.dtype_name) else each) for each in parts]


def complex_of(real: Any, imaginary: Any) -> Traced:
    """From its parts."""
    operands = [operand(real), operand(imaginary)]
    dtype, weak, _ = common_type("add", operands)
    node = current().graph.apply("complex", [node_of(x, real_of(dtype)) for x in operands])
    return made(node, with_parts(dtype, True), weak)


def _logical(name: str) -> Function:
    return lambda x, y: apply(name, truth(x), truth(y))


_FORMULAS: dict[str, Callable[..., Any]] = {
    "log1p": lambda x: of_graph("log1p", x),
    "expm1": lambda x: of_graph("expm1", x),
    "exp2": lambda x: apply("power", 2.0, x),
    "tan": lambda x: apply("sin", x) / apply("cos", x),
    "sinh": _sinh,
    "cosh": _cosh,
    "arctan": lambda x: _angle(x, 1.0),
    "arcsin": lambda x: _angle(x, _cathetus(x)),
    "arccos": lambda x: _angle(_cathetus(x), x),
    "arctan2": _angle,
    "hypot": _hypot,
    "deg2rad": lambda x: x * (math.pi / 180),
    "rad2deg": lambda x: x * (180 / math.pi),
    "sinc": _sinc,
}

_OF_COMPLEX: dict[str, Callable[..., Any]] = {
    "exp2": lambda z: apply("exp", z * math.log(2)),
    "tan": lambda z: _turned(apply("tanh", _turned(z)), -1),
    "sinh": lambda z: _turned(apply("sin", _turned(z)), -1),
    "cosh": lambda z: apply("cos", _turned(z)),
    "sinc": _sinc,
}

FUNCTIONS: dict[str, Function] = {
    **{
        name: functools.partial(apply, name)
        for name in [*OPERATORS, "negative", "sqrt", "exp", "log", "sin", "cos", "tanh", "angle"]
        + ["minimum", "maximum", "less", "less_equal", "equal", "where", "floor", "rint"]
    },
    **{name: formula(name, compute, _OF_COMPLEX.get(name)) for name, compute in _FORMULAS.items()},
    **{f"logical_{name}": _logical(f"bitwise_{name}") for name in ("and", "or", "xor")},
    "logical_not": lambda x: _invert(truth(x)),
    "erf": formula("erf", lambda x: of_graph("erf", x), like="sin"),
    "absolute": lambda x: apply("abs", x),
    "conjugate": lambda x: apply("conj", x),
    "log2": lambda x: apply("multiply", apply("log", x), 1 / math.log(2)),
    "log10": lambda x: apply("multiply", apply("log", x), 1 / math.log(10)),
    "square": lambda x: apply("multiply", x, x),
    "greater": lambda x, y: apply("less", y, x),
    "greater_equal": lambda x, y: apply("less_equal", y, x),
    "not_equal": lambda x, y: _invert(apply("equal", x, y)),
    "isnan": lambda x: _invert(apply("equal", x, x)),
    "isinf": lambda x: functools.reduce(
        _logical("bitwise_or"), [apply("equal", each, math.inf) for each in _sizes(traced(x))]
    ),
    "isfinite": lambda x: functools.reduce(
        _logical("bitwise_and"), [apply("less", each, math.inf) for each in _sizes(traced(x))]
    ),
    "invert": lambda x: _invert(traced(x)),
    "ceil": lambda x: _ceil(traced(x)),
    "trunc": lambda x: _trunc(traced(x)),
    "sign": lambda x: _sign(traced(x)),
}
