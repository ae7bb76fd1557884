"""The plans that are kept between calls, and given up when the device's memory is needed."""

import functools
import weakref
from collections.abc import Callable
from typing import Any, cast

from morpho_fft import _native
from morpho_fft._frameworks import known_frameworks

CACHED_PLANS = 256

_caches: weakref.WeakSet[Any] = weakref.WeakSet()


def register(cache: Any) -> None:
    """Has `cache.cache_clear()` called with the others, for as long as it lives."""
    _caches.add(cache)


def clear_plan_cache() -> None:
    """Frees the plans of the last 256 kinds of call, which are otherwise kept.

    >>> clear_plan_cache()
    """
    for cache in list(_caches):
        cache.cache_clear()
    _native.release_captured()


def making_room[Function: Callable[..., Any]](function: Function) -> Function:
    """If `function` finds the device full, frees what is only cached there and calls it again."""

    @functools.wraps(function)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except tuple(each.out_of_memory for each in known_frameworks()):
            pass  # The exception's frames hold memory until this ends.
        clear_plan_cache()
        for framework in known_frameworks():
            framework.free_cached()
        return function(*arguments, **keywords)

    return cast(Function, wrapper)


def plan_cache[Function: Callable[..., Any]](function: Function) -> Function:
    """Keeps what `function` returned for the last kinds of call, until the caches are cleared."""
    cached = functools.lru_cache(CACHED_PLANS)(making_room(function))
    register(cached)
    return cast(Function, cached)
