"""The types of results. A framework is asked for them, on arrays of one element."""

from __future__ import annotations

import functools
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

# An array's type, and whether it has no axes; or a Python number, which widens nothing.
type Sample = tuple[str, bool] | complex

OPERATORS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "power": operator.pow,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "left_shift": operator.lshift,
    "right_shift": operator.rshift,
}
_REALS = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}
_COMPLEX = {"bfloat16": "complex64", **{real: name for name, real in _REALS.items()}}


def is_integral(dtype: str) -> bool:
    """Whether it has whole numbers or truth values."""
    return dtype == "bool" or "int" in dtype


def real_of(dtype: str) -> str:
    """The type of each part."""
    return _REALS.get(dtype, dtype)


def with_parts(dtype: str, is_complex: bool) -> str:
    """The real or complex type of the precision of `dtype`."""
    return _COMPLEX[real_of(dtype)] if is_complex else real_of(dtype)


class Types:
    """NumPy's rules, which are CuPy's too."""

    @property
    def module(self) -> Any:
        """What has the framework's functions."""
        return np

    def name(self, dtype: Any) -> str:
        """That of anything which the framework takes for a type."""
        name = str(dtype).removeprefix("torch.")
        return name if name in ("bfloat16", "complex32") else str(np.dtype(dtype).name)

    def dtype(self, name: str) -> Any:
        """The framework's own object for it."""
        return np.dtype(name)

    def array(self, name: str, has_no_axes: bool) -> Any:
        """An array of one 1."""
        return np.ones(1, name)[0 if has_no_axes else ...]

    def einsum(self, subscripts: str, *arrays: Any) -> Any:
        """The framework's own, by its library of matrix products."""
        return self.module.einsum(subscripts, *arrays, optimize=True)

    def result(self, operation: str, *samples: Sample) -> str:
        """The type that `operation` gives. It raises what the framework would."""
        return _result(self, operation, *samples)

    def call(self, operation: str, operands: list[Any]) -> Any:
        """The type of `operation` of those arrays and numbers."""
        if operation == "promote":
            return self.module.result_type(*operands)
        if operation.startswith("fft."):
            square = self.module.ones((2, 2), dtype=operands[0].dtype)
            return getattr(self.module.fft, operation[4:])(square).dtype
        if operation == "assign":
            operands[0][...] = operands[1]
            return operands[0].dtype
        if operation.startswith("update "):
            name = OPERATORS[operation.removeprefix("update ")].__name__.rstrip("_")
            return getattr(operator, f"i{name}")(*operands).dtype
        return (OPERATORS.get(operation) or getattr(self.module, operation))(*operands).dtype


@functools.lru_cache(4096, typed=True)
def _result(types: Types, operation: str, *samples: Sample) -> str:
    operands = [types.array(*each) if isinstance(each, tuple) else each for each in samples]
    with np.errstate(all="ignore"):
        return types.name(types.call(operation, operands))


class JaxTypes(Types):
    """JAX's rules, with or without `x64`, which it can tell without computing."""

    def __init__(self, x64: bool) -> None:
        self.x64 = x64

    @property
    def module(self) -> Any:
        return sys.modules["jax"].numpy

    def name(self, dtype: Any) -> str:
        return str(sys.modules["jax"].dtypes.canonicalize_dtype(dtype).name)

    def array(self, name: str, has_no_axes: bool) -> Any:
        return sys.modules["jax"].ShapeDtypeStruct(() if has_no_axes else (1,), name)

    def call(self, operation: str, operands: list[Any]) -> Any:
        def ask(*arrays: Any) -> Any:
            return self.module.zeros((), Types.call(self, operation, list(arrays)))

        return sys.modules["jax"].eval_shape(ask, *operands).dtype


NUMPY_TYPES = Types()
jax_types = functools.cache(JaxTypes)
