"""Tuples, lists, dicts and objects that have arrays in them."""

from __future__ import annotations

import collections
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from morpho_fft._frameworks import Array, Symbol
from morpho_fft.fusion.numbers import Number

# In a signature they stand for what each call brings.
ARRAY, FLOAT, OBJECT = "array", "float", "object"
_FLOATS = float, complex, np.inexact
_VALUES = int, str, bytes, type(None), type(...), range, np.generic, np.dtype
_roles: dict[type, Any] = {}


def _role_of(kind: type) -> Any:
    if hasattr(kind, "__dlpack__"):
        return ARRAY
    if issubclass(kind, _FLOATS):
        return FLOAT
    if kind in (tuple, list) or (issubclass(kind, tuple) and hasattr(kind, "_make")):
        return tuple
    if kind.__module__ == "torch.return_types":
        return tuple
    if kind in (dict, collections.OrderedDict):
        return dict
    return None if issubclass(kind, _VALUES) else OBJECT


def signature_of(
    values: Iterable[Any], arrays: list[Array], floats: list[Any], objects: list[Any]
) -> Any:
    """All that a trace depends on in `values`, but for what is added to the three lists."""
    parts: list[Any] = []
    for value in values:
        kind = type(value)
        if (role := _roles.get(kind, ...)) is ...:
            role = _role_of(kind)
            # A class that is made at run time must be free to go.
            if role is not OBJECT and not hasattr(kind, "_make"):
                _roles[kind] = role
        parts.append(kind if role is not OBJECT else None)
        if role is ARRAY:
            arrays.append(value)
        elif role is FLOAT:
            floats.append(value)
        elif role is None:
            parts.append(value)
        elif role is tuple:
            parts.append(signature_of(value, arrays, floats, objects))
        elif role is dict:
            parts += tuple(value), signature_of(value.values(), arrays, floats, objects)
        elif kind is slice:
            parts.append(repr(value))
        else:
            objects.append(value)
            parts.append(id(value))
    return tuple(parts)


def with_stand_ins(
    value: Any, arrays: Iterator[Any], floats: Iterator[Any], copies: list[tuple[Any, Any]]
) -> Any:
    """`value` with those in the places that signature_of() found.

    Each list and dict is copied, and added to `copies` with its copy.
    """
    kind = type(value)
    role = _role_of(kind)
    if role in (ARRAY, FLOAT):
        return next(arrays if role is ARRAY else floats)
    if role is dict:
        made = kind(
            {key: with_stand_ins(item, arrays, floats, copies) for key, item in value.items()}
        )
    elif role is tuple:
        made = getattr(kind, "_make", kind)(
            [with_stand_ins(item, arrays, floats, copies) for item in value]
        )
    else:
        return value
    if not isinstance(made, tuple):
        copies.append((value, made))
    return made


def is_stand_in(value: Any) -> bool:
    """Whether it is a traced array or a Number."""
    return type(value) is Number or isinstance(value, Symbol)


def replaced(value: Any, change: Callable[[Any], Any], seen: set[int] | None = None) -> Any:
    """`value` with `change(x)` for each stand-in x. What holds one is changed in place if it can be."""
    seen = set() if seen is None else seen
    if is_stand_in(value):
        return change(value)
    if isinstance(value, tuple):
        items = [replaced(item, change, seen) for item in value]
        same = all(new is old for new, old in zip(items, value))
        return value if same else getattr(type(value), "_make", type(value))(items)
    foreign = (type, types.ModuleType, types.FunctionType, *_VALUES, *_FLOATS)
    if id(value) in seen or isinstance(value, foreign) or hasattr(value, "__dlpack__"):
        return value
    seen.add(id(value))
    holder = (
        value
        if isinstance(value, (dict, list, collections.deque))
        else getattr(value, "__dict__", {})
    )
    for key, item in list(holder.items() if isinstance(holder, dict) else enumerate(holder)):
        if (new := replaced(item, change, seen)) is not item:
            holder[key] = new
    for name in getattr(type(value), "__slots__", ()):
        if is_stand_in(item := getattr(value, name, None)):
            object.__setattr__(value, name, change(item))
    return value


def stand_ins_of(value: Any) -> list[Any]:
    """Those that `value` holds."""
    found = []

    def note(x: Any) -> Any:
        found.append(x)
        return x

    replaced(value, note)
    return found


def builder_of(
    value: Any, leaf: Callable[[Any], Callable[[Any], Any]]
) -> Callable[[Any], Any] | None:
    """What makes a new `value` from what `leaf` gives for its stand-ins.

    None if it holds anything but those, plain values and plain containers.
    """
    if is_stand_in(value):
        return leaf(value)
    kind = type(value)
    role = _role_of(kind)
    if role is None or role is FLOAT:
        return lambda _: value
    if role not in (tuple, dict):
        return None
    items = [builder_of(item, leaf) for item in (value.values() if role is dict else value)]
    parts = [item for item in items if item is not None]
    if len(parts) < len(items):
        return None
    if role is dict:
        keys = list(value)
        return lambda call: kind(zip(keys, [part(call) for part in parts]))
    make = getattr(kind, "_make", kind)
    return lambda call: make([part(call) for part in parts])
