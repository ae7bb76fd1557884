"""The floats among a fused function's arguments. Arithmetic among them stays the host's."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from morpho_fft.fusion.types import OPERATORS


def is_number(value: Any) -> bool:
    """Whether it is one of Python's or NumPy's."""
    return issubclass(type(value), (int, float, complex, np.number, np.bool_))


class Arithmetic:
    """What a trace did with its floats, to be done again with those of each call.

    Its values are those floats, and then its constants and results.
    """

    def __init__(self, floats: list[Any]) -> None:
        self._count = len(floats)
        self.values = list(floats)
        self._steps: list[tuple[Callable[..., Any], list[int], int]] = []
        # The places of the values that steered the trace, and of the graph's scalars.
        self._pinned: set[int] = set()
        self.scalars: list[int] = []

    def constant(self, value: Any) -> int:
        """The place of a new one."""
        self.values.append(value)
        return len(self.values) - 1

    def step(self, function: Callable[..., Any], *places: int) -> int:
        """The place of the result of `function`."""
        result = self.constant(function(*[self.values[place] for place in places]))
        self._steps.append((function, list(places), result))
        return result

    def pin(self, place: int) -> Any:
        """The value there, for which alone the trace now holds."""
        self._pinned.add(place)
        return self.values[place]

    def again(self, floats: list[Any]) -> list[Any] | None:
        """Its values for other `floats`; None if the trace does not hold for them."""
        values = floats + self.values[self._count :]
        for function, places, result in self._steps:
            value = values[result] = function(*[values[place] for place in places])
            if type(value) is not type(self.values[result]):
                return None
        for place in self._pinned:
            if repr(values[place]) != repr(self.values[place]):
                return None
        return values


def _arithmetic(function: Any, reflected: bool = False) -> Any:
    def method(self: Number, *others: Any) -> Any:
        if not all(type(other) is Number or is_number(other) for other in others):
            return NotImplemented
        return self.computed(function, *((*others, self) if reflected else (self, *others)))

    return method


def _pinning(function: Any) -> Any:
    return lambda self, *others: function(self.pinned(), *others)


def pinned(value: Any) -> Any:
    """`value`, or the number that it stands for."""
    return value.pinned() if type(value) is Number else value


class Number:
    """Stands for a float or a complex. What needs its value gets it, and pins it."""

    def __init__(self, arithmetic: Arithmetic, place: int, lift: Callable[[Any], Any]) -> None:
        """`lift` makes a traced array of a number."""
        self.arithmetic, self.place, self._lift = arithmetic, place, lift

    @property
    def value(self) -> Any:
        """What it is in this call."""
        return self.arithmetic.values[self.place]

    def pinned(self) -> Any:
        """The same, for what the trace cannot follow."""
        return self.arithmetic.pin(self.place)

    def computed(self, function: Callable[..., Any], *operands: Any) -> Any:
        """`function` of numbers."""
        places = [
            each.place if type(each) is Number else self.arithmetic.constant(each)
            for each in operands
        ]
        result = Number(self.arithmetic, self.arithmetic.step(function, *places), self._lift)
        return result if isinstance(result.value, (float, complex, np.inexact)) else result.pinned()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("real", "imag"):
            return self.computed(operator.attrgetter(name), self)
        getattr(self.value, name)
        return getattr(self.pinned(), name)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.asarray(self.pinned(), dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **keywords: Any) -> Any:
        if method == "__call__" and not keywords:
            if all(type(each) is Number or is_number(each) for each in operands):
                return self.computed(ufunc, *operands)
            lifted = self._lift(self)
            if lifted.serves(ufunc.__name__):
                return lifted.__array_ufunc__(ufunc, method, *operands)
        return getattr(ufunc, method)(*map(pinned, operands), **keywords)

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        if any(hasattr(each, "serves") for each in types):
            return NotImplemented

        def plain(value: Any) -> Any:
            return type(value)(map(plain, value)) if type(value) in (list, tuple) else pinned(value)

        return function(*plain(arguments), **{k: plain(v) for k, v in (keywords or {}).items()})

    __neg__, __pos__, __abs__ = map(_arithmetic, [operator.neg, operator.pos, operator.abs])
    __lt__, __le__, __eq__ = map(_arithmetic, [operator.lt, operator.le, operator.eq])
    __gt__, __ge__, __ne__ = map(_arithmetic, [operator.gt, operator.ge, operator.ne])
    __float__, __complex__, __int__, __hash__ = map(_pinning, [float, complex, int, hash])
    __repr__, __str__, __format__, __round__ = map(_pinning, [repr, str, format, round])
    __divmod__ = _pinning(divmod)
    __bool__ = _arithmetic(bool)


for _function in OPERATORS.values():
    _name = _function.__name__.rstrip("_")
    setattr(Number, f"__{_name}__", _arithmetic(_function))
    setattr(Number, f"__r{_name}__", _arithmetic(_function, reflected=True))
