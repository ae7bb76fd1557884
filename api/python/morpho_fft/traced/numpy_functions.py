"""NumPy's functions of whole arrays, on traced ones. Each has NumPy's name and keywords."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from morpho_fft import _fourier, _operations
from morpho_fft.fusion.types import is_integral, real_of
from morpho_fft.traced import reductions
from morpho_fft.traced.array import ARRAY_FUNCTIONS, Traced
from morpho_fft.traced.contraction import einsum, tensordot
from morpho_fft.traced.elementwise import apply, joined, sample_of, traced
from morpho_fft.traced.functions import FUNCTIONS
from morpho_fft.traced.indexing import along_axis, at_axis, indices_of, is_array, items_of, selected
from morpho_fft.traced.reductions import EXTREME, INDEX, Axes


def _serves[Function: Callable[..., Any]](*names: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        ARRAY_FUNCTIONS.update(dict.fromkeys(names, function))
        return function

    return register


def _along(x: Traced, axis: Axes) -> Axes:
    """An array with no axes has axis 0 to be reduced along."""
    return None if not x.shape and axis in (0, -1) else axis


def _total(
    name: str, a: Any, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False
) -> Traced:
    x = traced(a)
    return reductions.total(x, name, _along(x, axis) if name == "sum" else axis, keepdims, dtype)


def _extreme(
    reduction: int, least: bool, a: Any, axis: Axes = None, *, keepdims: bool = False
) -> Traced:
    x = traced(a)
    if reduction == INDEX and axis is not None:
        axis = operator.index(axis)  # type: ignore[arg-type]
    return reductions.extreme(x, reduction, least, _along(x, axis), keepdims)


def _holds(everywhere: bool, a: Any, axis: Axes = None, *, keepdims: bool = False) -> Traced:
    return reductions.holds(x := traced(a), everywhere, _along(x, axis), keepdims)


def _spread(
    root: bool, a: Any, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False
) -> Traced:
    return reductions.spread(traced(a), root, axis, keepdims, ddof)


@_serves("linalg.norm")
def norm(x: Any, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Traced:
    """Of vectors, or Frobenius's."""
    count = len(traced(x).axes_of(axis))
    is_vector = count == 1 or (ord is None and axis is None)
    if not is_vector and (count != 2 or ord not in (None, "fro")):
        raise TypeError("a fused function has no norm of matrices but Frobenius's")
    return reductions.norm(traced(x), ord if is_vector and ord is not None else 2, axis, keepdims)


@_serves("take")
def _take(a: Any, indices: Any, axis: int | None = None, *, mode: str = "raise") -> Traced:
    x, at = traced(a).ravel() if axis is None else traced(a), indices_of(indices)
    extent = x.shape[x.axes_of(axis or 0)[0]]
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"take: the mode is {mode!r}, but must be raise, wrap or clip")
    if mode != "raise":
        at = at.astype("int64")
        at = apply("remainder", at, extent) if mode == "wrap" else at.clip(0, extent - 1)
    return at_axis(x, at, axis or 0).gathered()


@_serves("take_along_axis")
def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Traced:
    """Its other axes broadcast."""
    return along_axis(
        traced(arr).ravel() if axis is None else traced(arr), indices, axis or 0
    ).gathered()


@_serves("put_along_axis")
def _put_along_axis(arr: Any, indices: Any, values: Any, axis: int) -> None:
    if not isinstance(arr, Traced):
        raise TypeError("a fused function can put traced values only in its arguments and results")
    along_axis(arr, indices, operator.index(axis)).scatter(values)


@_serves("add.at")
def _add_at(a: Traced, indices: Any, b: Any) -> None:
    # Unlike an operator, it takes a Python integer as an array.
    b = np.int64(b) if type(b) is int else b
    if is_integral(a.dtype_name) and not np.can_cast(
        apply("add", a.ravel()[:0], traced(b).ravel()[:0]).dtype, a.dtype, "same_kind"
    ):
        raise TypeError(f"a fused function cannot add these numbers to {a}; cast one of them")
    if any(map(is_array, items_of(indices))):
        return selected(a, indices).scatter(b, adds=True)
    view = a.indexed(indices)
    return view.assign(apply("add", view, b))


@_serves("einsum")
def _einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Any:
    result = einsum(subscripts, *operands)
    # With nothing to sum, NumPy's is a view.
    if len(operands) == 1 and result.shape and result.size == traced(*operands).size:
        return traced(*operands).perhaps_viewed("einsum", lambda _: result.node)
    return result


@_serves("dot")
def _dot(a: Any, b: Any) -> Traced:
    x, y = traced(a), traced(b)
    if not x.shape or not y.shape:
        raise TypeError("a fused function has no dot of numbers; * would serve")
    return tensordot(x, y, ([-1], [max(y.ndim - 2, 0)]))


@_serves("moveaxis")
def moveaxis(a: Any, source: Axes, destination: Axes) -> Traced:
    """A view."""
    x = traced(a)
    order = [axis for axis in range(x.ndim) if axis not in x.axes_of(source)]
    for place, axis in sorted(zip(x.axes_of(destination), x.axes_of(source), strict=True)):
        order.insert(place, axis)
    return x.arranged(order)


@_serves("expand_dims")
def _expand_dims(a: Any, axis: Any) -> Traced:
    x = traced(a)
    rank, own = x.ndim + np.size(axis), iter(range(x.ndim))
    new = np.lib.array_utils.normalize_axis_tuple(axis, rank)
    return x.arranged([-1 if each in new else next(own) for each in range(rank)])


@_serves("flip")
def flip(m: Any, axis: Axes = None) -> Any:
    """A view."""
    x = traced(m)
    return x[
        tuple([slice(None, None, -1 if each in x.axes_of(axis) else 1) for each in range(x.ndim)])
    ]


@_serves("roll")
def roll(a: Any, shift: Any, axis: Axes = None) -> Traced:
    """A copy."""
    x = traced(a)
    if axis is None:
        return roll(x.ravel(), shift, 0).reshape(x.shape).copy()
    for distance, each in np.broadcast(shift, axis):
        x = _operations.roll(x, int(distance), int(each))
    return x.copy()


def padded(x: Traced, widths: Sequence[Sequence[int]], mode: str, value: Any = 0) -> Traced:
    """`x` with so many more elements at the two ends of each axis."""
    result = x.copy()
    for axis, (before, after) in enumerate(widths):
        if before or after:
            result = _operations.pad(result, int(before), int(after), mode, axis)
    if type(value) in (int, float) and repr(value) in ("0", "0.0"):
        return result
    inside = padded(filled(x, True, "bool"), widths, mode)
    return apply("where", inside, result, filled(x, value, shape=()))


@_serves("pad")
def _pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Traced:
    x = traced(array)
    return padded(x, np.broadcast_to(pad_width, (x.ndim, 2)).tolist(), mode, constant_values)


@_serves("full_like")
def filled(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Traced:
    """A new array."""
    x = traced(a).settled()
    graph, name = x.trace.graph, x.dtype_name if dtype is None else x.trace.types.name(dtype)
    extents = x.shape if shape is None else np.broadcast_shapes(shape)
    zero = graph.cast(graph.integer(0, "int32"), name, False)
    result = x.trace.make(graph.broadcast(zero, extents), name)
    result.is_scalar = False
    result.assign(fill_value)
    return result


@_serves("repeat")
def repeat(a: Any, repeats: int, axis: int | None = None) -> Traced:
    """Each element as often as the others."""
    x = traced(a).ravel() if axis is None else traced(a)
    (own,) = x.axes_of(axis or 0)
    before, after = x.shape[: own + 1], x.shape[own + 1 :]
    copies = _expand_dims(x, own + 1).expanded([*before, operator.index(repeats), *after])
    return copies.reshape(*before[:-1], before[-1] * repeats, *after).copy()


@_serves("tile")
def tile(A: Any, reps: Any) -> Traced:
    """A copy."""
    x, counts = traced(A), list(np.broadcast_shapes(reps))
    rank = max(x.ndim, len(counts))
    pairs = list(zip([1] * (rank - len(counts)) + counts, [1] * (rank - x.ndim) + list(x.shape)))
    spaced = x.reshape([each for _, extent in pairs for each in (1, extent)])
    return (
        spaced.expanded(list(itertools.chain(*pairs))).reshape(list(map(math.prod, pairs))).copy()
    )


def cut(x: Traced, stops: Sequence[int], axis: int) -> list[Any]:
    """Views of the runs between `stops`."""
    before = [slice(None)] * x.axes_of(axis)[0]
    return [x[*before, first:stop] for first, stop in itertools.pairwise([0, *stops, None])]


@_serves("split")
def _split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Any]:
    x = traced(ary)
    if np.ndim(indices_or_sections):
        return cut(x, indices_or_sections, axis)
    each, rest = divmod(x.shape[axis], indices_or_sections)
    if rest:
        raise ValueError("array split does not result in an equal division")
    return cut(x, [each * part for part in range(1, indices_or_sections)], axis)


@_serves("diff")
def diff(a: Any, n: int = 1, axis: int = -1) -> Traced:
    """Of neighbours."""
    x = traced(a)
    for _ in range(n):
        later, earlier = cut(x, [1], axis)[1], cut(x, [-1], axis)[0]
        x = later != earlier if x.dtype_name == "bool" else later - earlier
    return x


@_serves("sliding_window_view")
def _sliding_window_view(x: Any, window_shape: Any, axis: Axes = None) -> Traced:
    view = traced(x)
    for length, each in zip(np.broadcast_shapes(window_shape), view.axes_of(axis), strict=True):
        view = view.windows(each, length, 1)
    return view


@_serves("round", "around")
def _round(a: Any) -> Traced:
    x = traced(a)
    return x.copy() if "int" in x.dtype_name else FUNCTIONS["rint"](x)


@_serves("clip")
def _clip(
    a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Traced:
    return traced(a).clip(min if a_min is None else a_min, max if a_max is None else a_max)


def _transform(name: str, a: Any, *arguments: Any, **keywords: Any) -> Any:
    x = traced(a).settled()
    precision = real_of(x.trace.types.result(f"fft.{name}", sample_of(x)))
    if precision == "float16" or len(arguments) > 3:
        raise TypeError(f"in a fused function {name} takes no float16, and out only by name")
    return getattr(_fourier, name)(x.inexact(precision), *arguments, **keywords)


def _method(name: str, a: Any, *arguments: Any, **keywords: Any) -> Any:
    return getattr(traced(a), name)(*arguments, **keywords)


_TRANSFORMS = [f"{kind}fft{rank}" for kind in ("", "i", "r", "ir") for rank in ("", "2", "n")] + [
    "hfft",
    "ihfft",
]

ARRAY_FUNCTIONS |= {
    **{name: FUNCTIONS[name] for name in ("where", "angle", "sinc")},
    **{name: operator.attrgetter(name) for name in ("real", "imag", "shape", "ndim", "size")},
    **{
        name: functools.partial(_method, name)
        for name in ("transpose", "swapaxes", "squeeze", "reshape", "ravel", "copy", "astype")
    },
    **{f"fft.{name}": functools.partial(_transform, name) for name in _TRANSFORMS},
    "fft.fftshift": _operations.fftshift,
    "fft.ifftshift": _operations.ifftshift,
    "sum": functools.partial(_total, "sum"),
    "mean": functools.partial(_total, "mean"),
    **dict.fromkeys(["max", "amax"], functools.partial(_extreme, EXTREME, False)),
    **dict.fromkeys(["min", "amin"], functools.partial(_extreme, EXTREME, True)),
    "argmax": functools.partial(_extreme, INDEX, False),
    "argmin": functools.partial(_extreme, INDEX, True),
    "any": functools.partial(_holds, False),
    "all": functools.partial(_holds, True),
    "var": functools.partial(_spread, False),
    "std": functools.partial(_spread, True),
    "stack": functools.partial(joined, stacks=True),
    "concatenate": functools.partial(joined, stacks=False),
    "tensordot": tensordot,
    "outer": lambda a, b: einsum("i,j", traced(a).ravel(), traced(b).ravel()),
    "vdot": lambda a, b: _dot(traced(a).ravel().conj(), traced(b).ravel()),
    "broadcast_to": lambda array, shape: traced(array).expanded(np.broadcast_shapes(shape)),
    **dict.fromkeys(
        ["zeros_like", "empty_like"],
        lambda a, dtype=None, *, shape=None: filled(a, 0, dtype, shape=shape),
    ),
    "ones_like": lambda a, dtype=None, *, shape=None: filled(a, 1, dtype, shape=shape),
    "iscomplexobj": lambda x: traced(x).is_complex(),
}
