"""The convolutions of scipy.signal, and the lengths that are worth padding to."""

import functools
import operator
from typing import Any, NamedTuple

from morpho_fft import _native
from morpho_fft._caches import CACHED_PLANS
from morpho_fft._core import Integers, integers, prepare
from morpho_fft._frameworks import NUMPY, READABLE, Array, Framework, framework_of
from morpho_fft.fusion.types import with_parts
from morpho_fft.traced.array import Traced
from morpho_fft.traced.elementwise import apply, positions, traced


class Filtering(NamedTuple):
    """The arguments of a convolution, as api/python/convolutions.cppm describes them."""

    mode: str
    correlates: bool
    axes: tuple[int, ...] | None


def common_type(one: str, other: str) -> str:
    """The floating-point type that holds numbers of the two types that are named."""
    if one == other and "int" not in one and one != "bool":
        return one
    single = {"float16", "bfloat16", "float32", "complex32", "complex64"}
    double = not {one, other} <= single
    if "complex" in one + other:
        return "complex128" if double else "complex64"
    return "float64" if double else "float32"


def is_empty(signal: Array, taps: Array, call: Filtering) -> bool:
    """Whether SciPy would give an array of no elements and one axis. It raises where SciPy would."""
    pairs = list(zip(signal.shape, taps.shape))
    if len(signal.shape) != len(taps.shape):
        return False
    if any(0 in pair for pair in pairs):
        return True
    # Its correlate broadcasts no axis, though its fftconvolve does.
    crossed = any(one < other for one, other in pairs) and any(one > other for one, other in pairs)
    if crossed and call.correlates and call.axes is None and call.mode == "valid":
        raise ValueError(
            "for the mode 'valid', one array must be at least as long as the other along every axis"
        )
    return False


def compute(framework: Framework, signal: Array, taps: Array, call: Filtering) -> Array:
    """Convolves two arrays of `framework`, and neither records nor traces that."""
    signal, taps = framework.adopt(signal), framework.adopt(taps)
    dtype = common_type(framework.dtype(signal), framework.dtype(taps))
    if framework is NUMPY and dtype == "float16":
        dtype = "float32"
    signal, taps = framework.convert(signal, dtype), framework.convert(taps, dtype)
    if signal.ndim == taps.ndim == 0:
        return signal * (taps.conj() if call.correlates else taps)
    addresses = [framework.address(x) for x in (signal, taps)]
    layouts = framework.layout(signal), framework.layout(taps)
    if layouts[0][4:] != layouts[1][4:]:
        raise ValueError("the two arrays are not on one device")
    return prepare(_native.convolution, call, *layouts).run(framework, signal, addresses)[0]


def _traced(signal: Traced, taps: Traced, call: Filtering) -> Traced:
    """The same within a fused function."""
    trace = signal.trace
    names = [
        x.dtype_name if x.dtype_name in READABLE else "float64"
        for x in (signal, taps)
        if not x.weak
    ]
    dtype = common_type(names[0], names[-1]) if names else trace.precision
    dtype = with_parts(dtype, signal.is_complex() or taps.is_complex())
    if trace.framework is NUMPY and dtype == "float16":
        dtype = "float32"
    signal, taps = signal.inexact(dtype), taps.inexact(dtype)
    if signal.ndim == taps.ndim == 0:
        return apply("multiply", signal, taps.conj() if call.correlates else taps)
    if is_empty(signal, taps, call):
        empty: Traced = trace.make(trace.graph.cast(positions(0).node, dtype, False), dtype)
        return empty
    result: Traced = trace.make(
        trace.graph.convolution(signal.node, taps.node, call, trace.layouts[0]), dtype
    )
    return result


def convolve(in1: Any, in2: Any, call: Filtering) -> Array:
    """Convolves two arrays of any framework, or within a fused function."""
    if isinstance(in1, Traced) or isinstance(in2, Traced):
        return _traced(traced(in1), traced(in2), call)
    framework = framework_of(in1)
    if type(framework_of(in2)) is not type(framework):
        raise TypeError(f"cannot convolve a {type(in1).__name__} with a {type(in2).__name__}")
    if framework.records(in1) or framework.intercepts(in2):
        return framework.operator("convolve")(in1, in2, call)
    in1, in2 = framework.adopt(in1), framework.adopt(in2)
    if is_empty(in1, in2, call):
        return framework.zeros(in1, (0,), common_type(framework.dtype(in1), framework.dtype(in2)))
    return compute(framework, in1, in2, call)


def fftconvolve(in1: Array, in2: Array, mode: str = "full", axes: Integers = None) -> Array:
    """The convolution of two arrays along `axes`, by default all; the others are broadcast.

    `mode` is SciPy's "full", "same" or "valid"; or "causal", for the first outputs, as many as
    `in1` has; or "circular", with that period.

    >>> fftconvolve([1, 2, 3], [1, 1], "causal").round(6)
    array([1., 3., 5.])
    """
    return convolve(in1, in2, Filtering(mode, False, integers("axes", axes)))


def correlate(
    in1: Array, in2: Array, mode: str = "full", method: str = "auto", *, axes: Integers = None
) -> Array:
    """As `fftconvolve`, with `in2` reversed and conjugated. Every `method` uses transforms.

    >>> correlate([1, 2, 4], [-1, 1], "valid").round(6)
    array([1., 2.])
    """
    if method not in ("auto", "fft", "direct"):
        raise ValueError(f"the method is {method!r}, but must be 'auto', 'fft' or 'direct'")
    return convolve(in1, in2, Filtering(mode, True, integers("axes", axes)))


_fast_length = functools.lru_cache(CACHED_PLANS)(_native.fast_length)


def next_fast_len(target: int, real: bool = False) -> int:
    """The length from `target` on that Morpho's cost model finds fastest on the default device.

    >>> next_fast_len(1021)
    1024
    """
    target = operator.index(target)
    if not 0 <= target <= 2**39:
        raise ValueError(f"the target is {target}, but must be from 0 to 2^39")
    return target and _fast_length(target, bool(real))
