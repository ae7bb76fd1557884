"""The calls that everything_bench.py times, on seeded sizes, and the libraries that make them."""

import ctypes
import functools
import math
import pathlib
import random
from collections.abc import Callable
from typing import Any, NamedTuple

import morpho_fft
import scipy.fft

# Morpho's form of a call and its rival's, each a function of the arrays.
Rivals = tuple[Callable[..., Any], Callable[..., Any]]


class Feature(NamedTuple):
    """A kind of call. `work` takes a namespace like SciPy's, and the arrays."""

    name: str
    rank: int
    real: bool
    work: Callable[..., Any]
    # The shape of a second array, from that of one item of the first.
    other: Callable[[list[int]], list[int]] | None = None
    is_program: bool = False


def _convolve(fft: Any, x: Any, h: Any) -> Any:
    axes = tuple(range(1, x.ndim))
    if hasattr(fft, "fftconvolve"):
        return fft.fftconvolve(x, h[None], axes=axes)
    full = [n + taps - 1 for n, taps in zip(x.shape[1:], h.shape)]
    padded = [scipy.fft.next_fast_len(n, real=True) for n in full]
    product = fft.rfftn(x, padded, axes) * fft.rfftn(h[None], padded, axes)
    return fft.irfftn(product, padded, axes)[(..., *map(slice, full))]


def _spectrogram(fft: Any, x: Any, window: Any) -> Any:
    frames = x[:, : x.shape[1] // len(window) * len(window)].reshape(len(x), -1, len(window))
    return (abs(fft.rfft(frames * window)) ** 2).mean(1)


FEATURES = [
    Feature("fft", 1, False, lambda fft, x: fft.fft(x)),
    Feature("rfft", 1, True, lambda fft, x: fft.rfft(x)),
    Feature("fft2", 2, False, lambda fft, x: fft.fft2(x)),
    Feature("rfft2", 2, True, lambda fft, x: fft.rfft2(x)),
    Feature("fftn", 3, False, lambda fft, x: fft.fftn(x, None, (1, 2, 3))),
    Feature("dct", 1, True, lambda fft, x: fft.dct(x)),
    Feature("convolve", 1, True, _convolve, lambda item: [math.isqrt(item[0])]),
    Feature("convolve2", 2, True, _convolve, lambda item: [math.isqrt(n) for n in item]),
    Feature("filter", 2, True, lambda fft, x, h: fft.ifft2(fft.fft2(x) * h).real, list, True),
    Feature("welch", 1, True, _spectrogram, lambda item: [min(item[0] // 2, 400)], True),
]


def shape_of(feature: Feature, size: int, seed: str) -> list[int]:
    """A batch of about `size` bytes. Lengths are powers of 2, smooth or arbitrary, equally often."""
    draw = random.Random(f"{seed} {feature.name} {size}")
    elements = size // (4 if feature.real else 8)
    side = (elements ** draw.uniform(0.4, 1)) ** (1 / feature.rank)
    rounded = draw.choice([lambda n: 2 ** round(math.log2(n)), scipy.fft.next_fast_len, int])
    item = [rounded(max(4, int(side * draw.uniform(0.7, 1.2)))) for _ in range(feature.rank)]
    return [max(1, elements // math.prod(item)), *item]


class Namespace:
    """The names of several modules."""

    def __init__(self, *modules: Any) -> None:
        for module in modules:
            vars(self).update(
                (name, getattr(module, name)) for name in dir(module) if name[0] != "_"
            )


def direct(rival: Any, feature: Feature, *_: Any) -> Rivals | None:
    """Morpho's own functions, beside those of the namespace `rival`."""
    if feature.name == "dct" and not hasattr(rival, "dct"):
        return None
    own: Any = functools.partial(feature.work, morpho_fft)
    return morpho_fft.fuse(own) if feature.is_program else own, functools.partial(
        feature.work, rival
    )


def jitted(feature: Feature, *_: Any) -> Rivals:
    """One function under `jax.jit`, with `fuse` and without."""
    import jax.scipy.fft
    import morpho_fft.jax

    work = functools.partial(feature.work, Namespace(jax.numpy.fft, jax.scipy.fft))
    return jax.jit(morpho_fft.jax.fuse(work)), jax.jit(work)


class _Problem(ctypes.Structure):
    """The beginning of morpho_problem."""

    _fields_ = (
        ("size", ctypes.c_size_t),
        ("rank", ctypes.c_size_t),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("axis_count", ctypes.c_size_t),
        ("axes", ctypes.POINTER(ctypes.c_int)),
        ("precision", ctypes.c_int),
        ("domain", ctypes.c_int),
    )


def _check(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"a library returned {status}")


def _c_plan(library: Any, shape: list[int], real: bool, x: Any, y: Any) -> Callable[[], int]:
    plan, rank = ctypes.c_void_p(), len(shape)
    extents, axes = (ctypes.c_int64 * rank)(*shape), (ctypes.c_int * rank)(*range(1, rank))
    problem = _Problem(ctypes.sizeof(_Problem), rank, extents, rank - 1, axes, 0, real)
    _check(library.morpho_plan_create(ctypes.byref(problem), ctypes.byref(plan)))
    return functools.partial(library.morpho_plan_execute, plan, x, y, None)


def _many_plan(
    prefix: str, library: Any, shape: list[int], real: bool, x: Any, y: Any
) -> Callable[[], int]:
    # cuFFT's handle is an int, and so the low half of this.
    plan, (batch, *item) = ctypes.c_void_p(), shape
    lengths, kind = (ctypes.c_int * len(item))(*item), 0x2A if real else 0x29
    create = getattr(library, f"{prefix}PlanMany")
    _check(create(ctypes.byref(plan), len(item), lengths, None, 1, 0, None, 1, 0, kind, batch))
    if real:
        return functools.partial(getattr(library, f"{prefix}ExecR2C"), plan, x, y)
    return functools.partial(getattr(library, f"{prefix}ExecC2C"), plan, x, y, -1)


def planned(path: pathlib.Path, feature: Feature, x: Any, *_: Any) -> Rivals | None:
    """A plan of the library at `path`, beside the vendor's, both called through ctypes."""
    import cupy

    if "fft" not in feature.name:
        return None
    is_amd = cupy.cuda.runtime.is_hip
    # There the drop-in would bind to the vendor's librocfft, which has the same name.
    if is_amd and "hipfft" in path.name:
        return None

    def call_of(make: Callable[..., Callable[[], int]], library: str) -> Callable[[Any], Any]:
        last = x.shape[-1] // 2 + 1 if feature.real else x.shape[-1]
        y = cupy.empty((*x.shape[:-1], last), cupy.complex64)
        pointers = ctypes.c_void_p(x.data.ptr), ctypes.c_void_p(y.data.ptr)
        loaded = ctypes.CDLL(library)
        plan = functools.cache(lambda: make(loaded, x.shape, feature.real, *pointers))

        def call(_: Any) -> Any:
            _check(plan()())
            return y

        return call

    cupy.fft.fft(cupy.ones(2))  # Loads the vendor's library.
    vendor = "hipfft" if is_amd else "cufft"
    rival = next(
        word
        for word in pathlib.Path("/proc/self/maps").read_text().split()
        if f"/lib{vendor}.so" in word
    )
    own = functools.partial(_many_plan, "hipfft") if "hipfft" in path.name else _c_plan
    return call_of(own, str(path)), call_of(functools.partial(_many_plan, vendor), rival)
