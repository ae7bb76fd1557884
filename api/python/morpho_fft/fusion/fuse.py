"""The decorator."""

from __future__ import annotations

import functools
import gc
import itertools
import sys
import weakref
from collections.abc import Callable
from typing import Any

from morpho_fft._caches import CACHED_PLANS, register
from morpho_fft._frameworks import Array, framework_of
from morpho_fft.fusion.nests import signature_of
from morpho_fft.fusion.replay import Call, Replay
from morpho_fft.fusion.trace import TRACING, History

_numbers = itertools.count()
BY_NAME: weakref.WeakValueDictionary[str, fuse] = weakref.WeakValueDictionary()


class fuse:
    """Makes a function of arrays run in as few passes over memory as its transforms allow.

    It gives what the function gives, to rounding, or raises where the trouble is written. The
    function may use the transforms, operators, slices and updates, and this package's `exp`,
    `where`, `stack`, `frames` and the like.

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
        functools.update_wrapper(self, function, updated=())
        self.__wrapped__ = function
        self.name = f"{getattr(function, '__name__', '')} {next(_numbers)}"
        BY_NAME[self.name] = self
        self.cache_clear()
        register(self)

    def cache_clear(self) -> None:
        """Forgets its traces and its graphs."""
        # By signature: a replay, and what keeps the identities in that signature true.
        self._replays: dict[Any, tuple[Replay, list[Any]]] = {}
        self._history = History()

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else _Method(self, instance)

    def __reduce__(self) -> Any:
        found: Any = sys.modules.get(getattr(self, "__module__", ""))
        for name in getattr(self, "__qualname__", "").split("."):
            found = getattr(found, name, None)
        return self.__qualname__ if found is self else (fuse, (self.__wrapped__,))

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """What the function gives."""
        if "torch._dynamo" not in sys.modules:
            return self.run(arguments, keywords)
        # Dynamo follows a statement, but not importlib.
        import morpho_fft.compiler.fused

        return morpho_fft.compiler.fused.call(self, arguments, keywords)

    def run(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """The same, with no regard for torch.compile."""
        if TRACING.get() is not None:
            return self.__wrapped__(*arguments, **keywords)
        key, parts = _parts(arguments, keywords)
        if parts is None:
            return self.__wrapped__(*arguments, **keywords)
        known = self._replays.get(key)
        if known is not None and (result := known[0].again(parts)) is not None:
            return result[0]
        call = Call(*parts)
        replay = Replay(self.__wrapped__, call, self._history)
        first = replay.first(call)
        self._keep(key, replay, call.objects)
        return first

    def _keep(self, key: Any, replay: Replay, objects: list[Any]) -> None:
        replays = self._replays
        replays.pop(key, None)
        if replay.once:
            return
        owner = weakref.ref(self)

        def forget(_: Any) -> None:
            if (fused := owner()) is not None:
                fused._replays.pop(key, None)

        keepers = [weakref.ref(x, forget) if type(x).__weakrefoffset__ else x for x in objects]
        replays[key] = replay, keepers
        if objects:
            _WITH_OBJECTS.add(self)
        for oldest in list(replays)[:-CACHED_PLANS]:
            replays.pop(oldest, None)

    def _graph(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        _, parts = _parts(arguments, keywords)
        if parts is None:
            raise TypeError("a graph needs a plain array among its function's arguments")
        replay = Replay(self.__wrapped__, Call(*parts), self._history)
        replay.state.restore()
        if replay.compiled is None:
            raise TypeError("the function computes nothing with its arrays")
        return replay.compiled

    def passes(self, /, *arguments: Any, **keywords: Any) -> int:
        """How many passes over memory such a call takes. The function is traced, and not run."""
        return int(self._graph(arguments, keywords).operation.passes)

    def describe(self, /, *arguments: Any, **keywords: Any) -> str:
        """What each of those passes does, for people to read."""
        return str(self._graph(arguments, keywords).operation.describe())

    def explain(self, /, *arguments: Any, backward: bool = False, **keywords: Any) -> str:
        """The same with the IR and the source of its kernels, or of those of all its gradients."""
        compiled = self._graph(arguments, keywords)
        return str((compiled.whole_adjoint() if backward else compiled).operation.explain())

    def precompile(self, /, *arguments: Any, backward: bool = False, **keywords: Any) -> None:
        """Compiles the same kernels into the kernel cache, for a simulated chip too."""
        compiled = self._graph(arguments, keywords)
        (compiled.whole_adjoint() if backward else compiled).operation.precompile()


_WITH_OBJECTS: weakref.WeakSet[fuse] = weakref.WeakSet()


def _release_objects(phase: str, collection: dict[str, int]) -> None:
    """A trace holds an argument's attributes, which may lead back to it and keep it for good.

    So a full collection forgets such traces first. Their graphs stay compiled.
    """
    while phase == "start" and collection["generation"] == 2 and _WITH_OBJECTS:
        replays = _WITH_OBJECTS.pop()._replays
        for key in [key for key, (_, keepers) in list(replays.items()) if keepers]:
            replays.pop(key, None)


gc.callbacks.append(_release_objects)


class _Method:
    """A fused function, bound to its first argument."""

    def __init__(self, function: fuse, instance: Any) -> None:
        self.args = function, instance

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return fuse.__call__(*self.args, *arguments, **keywords)

    @staticmethod
    def _bound(method: Callable[..., Any]) -> Any:
        return property(lambda self: functools.partial(method, *self.args))

    passes, describe = _bound(fuse.passes), _bound(fuse.describe)
    explain, precompile = _bound(fuse.explain), _bound(fuse.precompile)


def _changes_meaning(kind: type, base: type) -> bool:
    """Whether a subclass of arrays has a method or a property of its own that a trace would miss."""
    return any(
        hasattr(member, "__get__")
        and name not in ("__new__", "__init__", "__repr__", "__dict__", "__weakref__")
        for each in kind.__mro__
        if each not in base.__mro__
        for name, member in vars(each).items()
    )


def _parts(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, Any]:
    """The signature of a call, and the fields of its Call; None if there is nothing that a graph could take."""
    given: list[Array] = []
    floats: list[Any] = []
    objects: list[Any] = []
    signature = signature_of(arguments, given, floats, objects)
    named = signature_of([keywords], given, floats, objects) if keywords else None
    if not given:
        return None, None
    framework, subclass = framework_of(given[0]), None
    arrays, key = [], [signature, named, framework.mode()]
    for x in given:
        if type(x) not in framework.plain:
            if type(framework_of(x)) is not type(framework):
                raise TypeError(
                    f"cannot fuse a {type(given[0]).__name__} with a {type(x).__name__}"
                )
            key.append(framework.is_weak(x))
            if (base := framework.base_of(type(x))) is not None:
                if _changes_meaning(type(x), base) or subclass not in (None, type(x)):
                    return None, None
                subclass, x = type(x), framework.as_kind(x, base)
        arrays.append(x := framework.readable(x))
        key.append(framework.layout(x))
    if len(given) > 1 and len(set(identities := list(map(id, given)))) < len(given):
        key += map(identities.index, identities)
    return tuple(key), (framework, arguments, keywords, given, arrays, floats, objects, subclass)
