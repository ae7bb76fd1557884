"""What a function may read besides its arguments, and guards that tell whether it has changed.

From the function, a walk follows every global, cell, attribute and item that any code on the way
names. That is more than a call reads, which at worst costs a trace. Libraries whose functions
depend only on their arguments are not entered. Where the walk meets what it cannot see into, such
as a clock, a file or a random generator, the state is *opaque*, and every call is traced.
"""

from __future__ import annotations

import dis
import functools
import gc
import types
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from morpho_fft import _native
from morpho_fft._frameworks import NUMPY, Array, framework_of
from morpho_fft.fusion.nests import stand_ins_of

# The kinds of guard, in the order of api/python/guards.cppm.
_ITEM, _ATTRIBUTE, _ITEMS, _BYTES = range(4)
ABSENT = object()

_PURE = {"builtins", "cmath", "collections", "_collections", "contextlib", "dataclasses", "enum"}
_PURE |= {"functools", "_functools", "itertools", "math", "operator", "_operator", "typing", "abc"}
_PURE |= {"morpho_fft", "numpy", "scipy", "torch", "cupy", "jax", "jaxlib", "copy", "types"}
# The names by which those libraries do anything else. So does each that begins with "rand".
_IMPURE = {"print", "open", "input", "eval", "exec", "globals", "breakpoint", "__import__", "load"}
_IMPURE |= {"loadtxt", "genfromtxt", "fromfile", "save", "savez", "savetxt", "tofile", "stats"}
_IMPURE |= {"normal", "normal_", "uniform_", "exponential_", "bernoulli", "bernoulli_", "poisson"}
_IMPURE |= {"multinomial", "dropout", "distributions", "distributed", "init", "cuda", "backends"}
# With one of these, any attribute may be read.
_REFLECTIVE = {"getattr", "hasattr", "setattr", "vars", "__dict__", "attrgetter", "methodcaller"}
_REFLECTIVE |= {"asdict", "astuple", "replace", "deepcopy"}
# Where a module of PyTorch keeps what its `__getattr__` and `__call__` find.
_OF_MODULES = {"_parameters", "_buffers", "_modules", "_forward_hooks", "_forward_pre_hooks"}
_UNCALLED = {"__init__", "__new__", "__post_init__", "__repr__", "__init_subclass__"}
_ATOMS = type(None), type(...), int, float, complex, str, bytes, range, np.generic, np.dtype
_HEAP_TYPE = 1 << 9
_MOST_GUARDS = 4000
_MOST_BYTES = 1 << 22


@functools.lru_cache(1024)
def _names_of(code: types.CodeType) -> tuple[frozenset[str], frozenset[str], bool]:
    """The globals and the attributes that `code` names, and whether it imports."""
    named: dict[bool, set[str]] = {True: set(), False: set()}
    imports = False
    for each in dis.get_instructions(code):
        if each.opcode in dis.hasname:
            named["ATTR" not in each.opname].add(each.argval)
            imports |= each.opname == "IMPORT_NAME"
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            inner_globals, inner_attributes, inner_imports = _names_of(inner)
            named[True] |= inner_globals
            named[False] |= inner_attributes
            imports |= inner_imports
    return frozenset(named[True]), frozenset(named[False]), imports


def _is_pure(module: Any) -> bool:
    name = module if isinstance(module, str) else ""
    return name.partition(".")[0] in _PURE and "random" not in name


def _items_of(container: Any) -> tuple[Any, ...]:
    if isinstance(container, dict):
        return tuple([part for pair in container.items() for part in pair])
    return tuple(container)


def _read(kind: int, owner: Any, key: Any) -> Any:
    return owner.get(key, ABSENT) if kind == _ITEM else getattr(owner, key, ABSENT)


class State:
    """What can be reached from `roots`, as it is now."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self.guards: list[tuple[int, Any, Any, Any]] = []
        self.arrays: list[Array] = []
        self.opaque = False
        self._seen: dict[int, Any] = {}
        self._names: set[str] = set()
        # Each object that has attributes: their dict or None, and the names that are done.
        self._owners: list[tuple[Any, dict[str, Any] | None, set[str]]] = []
        self._pending = list(roots)
        while self._pending and len(self.guards) < _MOST_GUARDS:
            while self._pending and len(self.guards) < _MOST_GUARDS:
                self._visit(self._pending.pop())
            for owner in list(self._owners):
                self._follow_names(*owner)
        self.opaque |= bool(self._pending)
        self.opaque |= any(name in _IMPURE or name.startswith("rand") for name in self._names)
        self._seen, self._owners, self._pending = {}, [], []

    def holds(self) -> bool:
        """Whether all of it is still so."""
        return not self.opaque and _native.guards_hold(self.guards, ABSENT)

    def rewrite(self, change: Callable[[Any], Any]) -> None:
        """Puts `change(value)` in place of each value that has been stored since."""
        for guard in self.guards:
            kind, owner, key, _ = guard
            if kind == _BYTES or _native.guards_hold([guard], ABSENT):
                continue
            if kind == _ITEMS:
                change(owner)
                continue
            value = _read(kind, owner, key)
            if (changed := change(value)) is not value:
                owner.__setitem__(key, changed) if kind == _ITEM else setattr(owner, key, changed)

    def restore(self) -> None:
        """Puts back each value that a stand-in has replaced since."""
        for kind, owner, key, before in self.guards:
            if kind == _BYTES:
                continue
            now = owner if kind == _ITEMS else _read(kind, owner, key)
            if _native.guards_hold([(kind, owner, key, before)], ABSENT) or not stand_ins_of(now):
                continue
            if kind == _ITEMS:
                owner.clear()
                if isinstance(owner, dict):
                    owner.update(zip(before[::2], before[1::2]))
                else:
                    owner.extend(before)
            elif before is ABSENT:
                owner.pop(key) if kind == _ITEM else delattr(owner, key)
            else:
                owner.__setitem__(key, before) if kind == _ITEM else setattr(owner, key, before)

    def _guard(self, kind: int, owner: Any, key: Any, value: Any) -> None:
        self.guards.append((kind, owner, key, value))
        if value is not ABSENT:
            self._pending.append(value)

    def _follow_names(self, owner: Any, space: dict[str, Any] | None, done: set[str]) -> None:
        names = self._names - done
        if space is not None and not self._names.isdisjoint(_REFLECTIVE):
            if not isinstance(owner, (type, types.ModuleType)):
                self._pending += [] if id(space) in self._seen else [space]
            names |= {name for name in space.keys() - done if not name.startswith("__")}
        done |= names
        for name in names:
            if space is None:
                if isinstance(getattr(type(owner), name, None), types.MemberDescriptorType):
                    self._guard(_ATTRIBUTE, owner, name, getattr(owner, name, ABSENT))
            else:
                self._guard(_ITEM, space, name, space.get(name, ABSENT))

    def _visit(self, value: Any) -> None:
        if isinstance(value, _ATOMS) or id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if isinstance(value, type):
            self._visit_class(value, is_called=True)
        elif isinstance(value, types.FunctionType):
            self._visit_function(value)
        elif isinstance(value, types.ModuleType):
            if not _is_pure(value.__name__):
                self._owners.append((value, vars(value), set()))
        elif isinstance(value, (types.BuiltinFunctionType, types.MethodWrapperType)):
            owner = value.__self__
            if owner is None or isinstance(owner, types.ModuleType):
                self.opaque |= not _is_pure(getattr(value, "__module__", None) or "builtins")
                self._names.add(value.__name__)
            else:
                self._pending.append(owner)
        elif hasattr(type(value), "__dlpack__"):
            self._visit_array(value)
        else:
            self._visit_object(value)

    def _visit_function(self, function: types.FunctionType) -> None:
        for cell in function.__closure__ or ():
            try:
                self._guard(_ATTRIBUTE, cell, "cell_contents", cell.cell_contents)
            except ValueError:
                self._guard(_ATTRIBUTE, cell, "cell_contents", ABSENT)
        if _is_pure(function.__globals__.get("__name__")):
            self._names.add(function.__name__)
            return
        global_names, attributes, imports = _names_of(function.__code__)
        self.opaque |= imports
        self._names |= attributes | (global_names - function.__globals__.keys()) & (
            _IMPURE | _REFLECTIVE
        )
        for name in global_names:
            self._guard(_ITEM, function.__globals__, name, function.__globals__.get(name, ABSENT))
        self._pending += [function.__defaults__, function.__kwdefaults__]
        if vars(function):
            self._owners.append((function, vars(function), set()))

    def _visit_class(self, kind: type, is_called: bool) -> None:
        for each in kind.__mro__:
            if _is_pure(each.__module__):
                continue
            self.opaque |= not each.__flags__ & _HEAP_TYPE
            # The dict behind the proxy that vars() gives.
            (space,) = gc.get_referents(vars(each))
            if id(space) not in self._seen:
                self._seen[id(space)] = space
                self._owners.append((each, space, set()))
            for name, member in space.items():
                special = name.startswith("__") and (is_called or name not in _UNCALLED)
                if special and isinstance(member, types.FunctionType):
                    self._guard(_ITEM, space, name, member)

    def _visit_array(self, x: Array) -> None:
        self.arrays.append(x)
        if framework_of(x) is not NUMPY:
            self.opaque |= not framework_of(x).shows_reads
        elif isinstance(x, np.ndarray) and x.nbytes <= _MOST_BYTES and not x.dtype.hasobject:
            self.guards.append((_BYTES, x, None, x.tobytes()))
        else:
            self.opaque = True

    def _visit_object(self, value: Any) -> None:
        kind = type(value)
        self._visit_class(kind, is_called=False)
        if isinstance(value, (tuple, frozenset)):
            self._pending += value
        elif isinstance(value, (list, set, dict, bytearray)) or kind.__name__ == "deque":
            self.guards.append((_ITEMS, value, None, _items_of(value)))
            self._pending += _items_of(value)
        elif hasattr(kind, "__next__") or isinstance(value, memoryview):
            self.opaque = True
        # What methods, properties, partial calls, wrappers and plans hold.
        for name in (
            "__func__",
            "__self__",
            "fget",
            "fset",
            "func",
            "args",
            "keywords",
            "__wrapped__",
            "_state",
        ):
            if _is_pure(kind.__module__) and not hasattr(kind, "__getattr__"):
                self._pending.append(getattr(value, name, None))
        if kind.__module__.startswith("morpho_fft") or isinstance(value, types.MethodType):
            return
        if hasattr(kind, "__getattr__"):
            self._names |= _OF_MODULES | {"forward"}
            self._names |= set() if hasattr(value, "_parameters") else {"getattr"}
        if hasattr(kind, "__slots__"):
            self._owners.append((value, None, set()))
        if isinstance(space := getattr(value, "__dict__", None), dict):
            self._owners.append((value, space, set()))
