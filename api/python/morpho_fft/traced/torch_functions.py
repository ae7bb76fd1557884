"""PyTorch's functions, on traced tensors. Each has PyTorch's name and keywords."""

import functools
import importlib
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from morpho_fft import _operations, _stft
from morpho_fft.fusion.types import OPERATORS, is_integral
from morpho_fft.traced import numpy_functions, reductions
from morpho_fft.traced.array import Traced
from morpho_fft.traced.contraction import einsum, matmul, tensordot
from morpho_fft.traced.elementwise import apply, joined, traced
from morpho_fft.traced.functions import FUNCTIONS, complex_of, formula
from morpho_fft.traced.indexing import Selection, along_axis, at_axis, indices_of, selected
from morpho_fft.traced.numpy_functions import cut, filled
from morpho_fft.traced.reductions import EXTREME, FIRST_EXTREME, INDEX, Axes

type Table = dict[str, Callable[..., Any]]

# PyTorch's names for NumPy's functions of each element.
_NAMES = {
    **{
        name: name
        for name in FUNCTIONS
        if name not in ("where", "conjugate", "angle", "equal", "sign")
    },
    **{function.__name__.rstrip("_"): name for name, function in OPERATORS.items()},
}
_NAMES |= {"abs": "absolute", "neg": "negative", "div": "divide", "true_divide": "divide"}
_NAMES |= {"lt": "less", "le": "less_equal", "eq": "equal", "ne": "not_equal", "gt": "greater"}
_NAMES |= {"ge": "greater_equal", "bitwise_not": "invert", "round": "rint", "atan2": "arctan2"}
_NAMES |= {"asin": "arcsin", "acos": "arccos", "atan": "arctan"}
_NAMES |= {"special_erf": "erf", "special_log1p": "log1p", "special_expm1": "expm1"}
_PADDINGS = {"circular": "wrap", "replicate": "edge"}


def _reduction(compute: Callable[..., Any]) -> Callable[..., Any]:
    """A function that takes `dim` and `keepdim`, or NumPy's names for them."""

    def function(x: Traced, dim: Axes = None, keepdim: bool = False, **others: Any) -> Any:
        dim, keepdim = others.pop("axis", dim), others.pop("keepdims", keepdim)
        # To PyTorch no axes are all, and a tensor with none has axis 0.
        return compute(x, None if dim in ((), []) or not x.shape else dim, keepdim, **others)

    return function


def _total(name: str, x: Traced, dim: Axes, keeps: bool, dtype: Any = None) -> Traced:
    return reductions.total(x, name, dim, keeps, dtype)


def _extreme(reduction: int, least: bool) -> Callable[..., Any]:
    return _reduction(lambda x, dim, keeps: reductions.extreme(x, reduction, least, dim, keeps))


def _max(least: bool, x: Traced, dim: Any = None, keepdim: bool = False, **others: Any) -> Any:
    dim = others.pop("axis", others.pop("other", dim))
    if dim is None:
        return _extreme(EXTREME, least)(x, **others)
    if hasattr(dim, "dtype") and hasattr(dim, "dim"):
        return apply("minimum" if least else "maximum", x, dim, **others)
    pair = [_extreme(each, least)(x, dim, keepdim, **others) for each in (FIRST_EXTREME, INDEX)]
    return (torch.return_types.min if least else torch.return_types.max)(pair)


def _holds(everywhere: bool, x: Traced, dim: Axes = None, keepdim: bool = False) -> Traced:
    result = reductions.holds(x, everywhere, dim if x.shape else None, keepdim)
    return result.astype("uint8") if x.dtype_name == "uint8" else result


def _spread(
    root: bool,
    x: Traced,
    dim: Any = None,
    unbiased: bool = True,
    keepdim: bool = False,
    *,
    correction: Any = None,
    **others: Any,
) -> Any:
    if isinstance(dim, bool):
        dim, unbiased = None, dim
    lost = int(unbiased) if correction is None else correction
    return _reduction(lambda x, axes, keeps: reductions.spread(x, root, axes, keeps, lost))(
        x, dim, keepdim, **others
    )


def _norm(
    x: Traced,
    p: Any = 2,
    dim: Axes = None,
    keepdim: bool = False,
    dtype: Any = None,
    out: None = None,
) -> Any:
    if out is not None:
        raise TypeError("in a fused function norm takes no out")
    x, order = x if dtype is None else x.astype(dtype), 2 if p in ("fro", None) else p
    return _reduction(lambda x, axes, keeps: reductions.norm(x, order, axes, keeps))(
        x, dim, keepdim
    )


def _softmax(logarithm: bool, x: Traced, dim: int, dtype: Any = None, _stacklevel: int = 0) -> Any:
    x = x if dtype is None else x.astype(dtype)
    if dim is None or is_integral(x.dtype_name):
        raise TypeError("in a fused function softmax takes floats and a dim")
    shifted = x - METHODS["amax"](x.detach(), dim, True)
    weights = apply("exp", shifted)
    total = METHODS["sum"](weights, dim, True)
    return shifted - apply("log", total) if logarithm else weights / total


def _loss(
    of: Callable[[Traced], Traced], input: Any, target: Any, reduction: str = "mean", **unused: Any
) -> Traced:
    for name in [name for name, value in unused.items() if value is not None]:
        raise TypeError(f"in a fused function a loss takes no {name}")
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"{reduction} is not a valid value for reduction")
    terms = of(apply("subtract", input, target))
    return terms if reduction == "none" else reductions.total(terms, reduction, None, False)


def _sigmoid(x: Traced) -> Traced:
    small = apply("exp", apply("where", x >= 0, -x, x))
    return apply("where", x >= 0, 1, small) / (small + 1)


def _gelu(x: Traced, approximate: str = "none") -> Traced:
    if approximate == "tanh":
        return x / 2 * (1 + apply("tanh", math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    if approximate != "none":
        raise RuntimeError("gelu: approximate must be none or tanh")
    return x / 2 * (1 + FUNCTIONS["erf"](x * math.sqrt(0.5)))


def _activation(compute: Callable[[Traced], Traced]) -> Callable[..., Any]:
    return lambda x, inplace=False: x.copy_(compute(x)) if inplace else compute(x)


def _within(x: Traced, shape: Sequence[int], but: Sequence[int] = ()) -> Any:
    """The corner of `x` that has `shape`, `but` along those axes."""
    if len(shape) != x.ndim or any(
        extent > x.shape[axis] for axis, extent in enumerate(shape) if axis not in but
    ):
        raise RuntimeError(f"an index of {tuple(shape)} does not suit {x}")
    return x[tuple([slice(None if axis in but else extent) for axis, extent in enumerate(shape)])]


def _along(x: Traced, dim: int, index: Any) -> Selection:
    return along_axis(_within(x, index.shape, x.axes_of(dim)), index, dim, wraps=False)


def _scattered(select: Callable[[Traced], Selection], x: Traced, value: Any, adds: bool) -> Traced:
    result = x.copy()
    select(result).scatter(value, adds)
    return result


def _scatter(
    adds: bool, x: Traced, dim: int, index: Any, src: Any = None, *, value: Any = None
) -> Traced:
    if 0 in index.shape:
        return x.copy()
    source = (
        _within(traced(src), index.shape)
        if getattr(src, "shape", ())
        else value
        if src is None
        else src
    )
    return _scattered(lambda y: _along(y, dim, index), x, source, adds)


def _at(x: Traced, dim: int, index: Any, wraps: bool = False) -> Selection:
    return at_axis(x, indices_of(index).ravel(), dim, wraps)


def _index_add(x: Traced, dim: int, index: Any, source: Any, *, alpha: Any = 1) -> Traced:
    return _scattered(lambda y: _at(y, dim, index), x, apply("multiply", source, alpha), True)


def _masked_fill(x: Traced, mask: Any, value: Any) -> Traced:
    return apply("where", mask, filled(x, value, shape=()), x)


def _extents(sizes: tuple[Any, ...]) -> list[int]:
    """Sizes, which may be given one by one."""
    return list(sizes[0] if len(sizes) == 1 and not hasattr(sizes[0], "__index__") else sizes)


def _expand(x: Traced, *sizes: Any) -> Traced:
    extents = _extents(sizes)
    for axis in range(-min(x.ndim, len(extents)), 0):
        extents[axis] = x.shape[axis] if extents[axis] == -1 else extents[axis]
    return x.expanded(extents)


def _unflatten(x: Traced, dim: int, sizes: Sequence[int]) -> Any:
    (axis,) = x.axes_of(dim)
    return x.view(*x.shape[:axis], *sizes, *x.shape[axis + 1 :])


def _narrow(x: Traced, dim: int, start: int, length: int) -> Any:
    first = start + x.shape[dim] if start < 0 else start
    if not 0 <= first <= first + length <= x.shape[dim]:
        raise RuntimeError(f"narrow: axis {dim} of {x} has no {length} elements from {start} on")
    return cut(x, [first, first + length], dim)[1]


def _split(x: Traced, split_size_or_sections: Any, dim: int = 0) -> tuple[Any, ...]:
    sizes = split_size_or_sections
    if isinstance(sizes, int):
        return tuple(cut(x, range(sizes, x.shape[dim], sizes), dim))
    if sum(sizes) != x.shape[dim]:
        raise RuntimeError(f"split: {sizes} do not add up to axis {dim} of {x}")
    return tuple(cut(x, list(itertools.accumulate(sizes[:-1])), dim))


def _pad(input: Any, pad: Sequence[int], mode: str = "constant", value: Any = None) -> Traced:
    x, ends = traced(input), list(itertools.batched(pad, 2))
    widths = [(0, 0)] * (x.ndim - len(ends)) + ends[::-1]
    kept = [slice(max(-before, 0), min(after, 0) or None) for before, after in widths]
    if mode != "constant" and min(pad) < 0:
        raise TypeError(f"a fused function cannot crop in the mode {mode}; a slice would serve")
    grown = [[max(each, 0) for each in pair] for pair in widths]
    return numpy_functions.padded(
        x[*kept], grown, _PADDINGS.get(mode, mode), 0 if value is None else value
    )


def _view_as_real(x: Traced) -> Traced:
    graph = x.trace.graph

    def write(_: int, new: int) -> int:
        parts = [
            graph.arrange(graph.slice(new, -1, each, 1, 1, 0), range(x.ndim)) for each in (0, 1)
        ]
        return graph.apply("complex", parts)

    if not x.is_complex():
        raise RuntimeError("view_as_real is only supported for complex tensors")
    return x.viewed(
        lambda node: graph.stack([graph.apply(name, [node]) for name in ("real", "imag")], -1),
        write,
        x.real.dtype_name,
    )


def _view_as_complex(x: Traced) -> Traced:
    graph = x.trace.graph

    def read(node: int) -> int:
        return complex_of(*x.like(node).unbind(-1)).node

    def write(_: int, new: int) -> int:
        return graph.stack([graph.apply(name, [new]) for name in ("real", "imag")], -1)

    if x.shape[-1:] != (2,):
        raise RuntimeError("view_as_complex needs a last axis of 2 elements")
    return x.viewed(read, write, complex_of(x, x).dtype_name)


def _new(value: Any, x: Traced, shape: Any, *, dtype: Any = None, device: Any = None) -> Traced:
    return filled(x.to(device=device), value, dtype, shape=None if shape is None else tuple(shape))


def _transform(name: str, *arguments: Any, **keywords: Any) -> Any:
    return getattr(importlib.import_module("morpho_fft.torch"), name)(*arguments, **keywords)


_sigmoid_of = formula("sigmoid", _sigmoid, like="sin")

# These take a tensor first. Each is a method too, and with "_" after its name one that updates.
METHODS: Table = {
    **{name: FUNCTIONS[own] for name, own in _NAMES.items()},
    "reciprocal": lambda x: apply("divide", 1, x),
    "rsqrt": lambda x: apply("divide", 1, apply("sqrt", x)),
    "sign": lambda x: FUNCTIONS["sign"](_masked_fill(x, FUNCTIONS["isnan"](x), 0)),
    "sigmoid": _sigmoid_of,
    "relu": _activation(lambda x: apply("where", x <= 0, 0, x)),
    "silu": _activation(lambda x: x * _sigmoid_of(x)),
    "gelu": lambda x, approximate="none": formula(
        "gelu", lambda y: _gelu(y, approximate), like="sin"
    )(x),
    **dict.fromkeys(["clamp", "clip"], lambda x, min=None, max=None: x.clip(min, max)),
    "clamp_min": lambda x, min: x.clip(min),
    "clamp_max": lambda x, max: x.clip(None, max),
    "conj_physical": lambda x: apply("conj", x),
    "where": lambda x, condition, other: apply("where", condition, x, other),
    "masked_fill": _masked_fill,
    "complex": complex_of,
    "polar": lambda abs, angle: complex_of(abs * apply("cos", angle), abs * apply("sin", angle)),
    "view_as_real": _view_as_real,
    "view_as_complex": _view_as_complex,
    "sum": _reduction(functools.partial(_total, "sum")),
    "mean": _reduction(functools.partial(_total, "mean")),
    "max": functools.partial(_max, False),
    "min": functools.partial(_max, True),
    "amax": _extreme(EXTREME, False),
    "amin": _extreme(EXTREME, True),
    "argmax": _extreme(INDEX, False),
    "argmin": _extreme(INDEX, True),
    "any": functools.partial(_holds, False),
    "all": functools.partial(_holds, True),
    "var": functools.partial(_spread, False),
    "std": functools.partial(_spread, True),
    "norm": _norm,
    "linalg_vector_norm": lambda x, ord=2, dim=None, keepdim=False: _norm(x, ord, dim, keepdim),
    "linalg_norm": lambda x, ord=None, dim=None, keepdim=False: numpy_functions.norm(
        x, ord, dim, keepdim
    ),
    "softmax": functools.partial(_softmax, False),
    "log_softmax": functools.partial(_softmax, True),
    "mse_loss": functools.partial(_loss, lambda x: x * x),
    "l1_loss": functools.partial(_loss, abs),
    "gather": lambda x, dim, index: _along(x, dim, index).gathered(),
    "take_along_dim": lambda x, indices, dim=None: numpy_functions.take_along_axis(
        x, indices if dim is not None else traced(indices).ravel(), dim
    ),
    "take": lambda x, index: at_axis(x.ravel(), index, 0).gathered(),
    "index_select": lambda x, dim, index: _at(x, dim, index).gathered(),
    "scatter": functools.partial(_scatter, False),
    "scatter_add": functools.partial(_scatter, True),
    "index_add": _index_add,
    "index_copy": lambda x, dim, index, source: _scattered(
        lambda y: _at(y, dim, index), x, source, False
    ),
    "index_fill": lambda x, dim, index, value: _scattered(
        lambda y: _at(y, dim, index, True), x, value, False
    ),
    "index_put": lambda x, indices, values, accumulate=False: _scattered(
        lambda y: selected(y, tuple(indices)), x, values, accumulate
    ),
    **dict.fromkeys(["matmul", "mm", "bmm", "mv", "dot"], matmul),
    "outer": lambda x, vec2: apply("multiply", x[:, None], traced(vec2)),
    "tensordot": lambda x, b, dims=2, out=None: tensordot(x, b, dims),
    "unfold": lambda x, dimension, size, step: x.windows(dimension, size, step),
    **dict.fromkeys(["expand", "broadcast_to"], _expand),
    "expand_as": lambda x, other: x.expanded(other.shape),
    "view_as": lambda x, other: x.view(other.shape),
    "reshape_as": lambda x, other: x.reshape(other.shape),
    "unflatten": _unflatten,
    **dict.fromkeys(["movedim", "moveaxis"], numpy_functions.moveaxis),
    "narrow": _narrow,
    "select": lambda x, dim, index: numpy_functions.moveaxis(x, dim, 0)[index],
    "unbind": lambda x, dim=0: tuple(numpy_functions.moveaxis(x, dim, 0)),
    "split": _split,
    "chunk": lambda x, chunks, dim=0: _split(x, -(-x.shape[dim] // chunks), dim),
    "flip": lambda x, *sizes, dims=None: numpy_functions.flip(
        x, _extents(sizes) if dims is None else dims
    ).copy(),
    "roll": lambda x, shifts, dims=(): numpy_functions.roll(
        x, shifts, None if dims in ((), []) else dims
    ),
    **dict.fromkeys(
        ["repeat", "tile"], lambda x, *sizes: numpy_functions.tile(x, tuple(_extents(sizes)))
    ),
    "repeat_interleave": lambda x, repeats, dim=None: numpy_functions.repeat(x, repeats, dim),
    "diff": lambda x, n=1, dim=-1: numpy_functions.diff(x, n, dim),
    "pad": _pad,
    **{
        name: lambda x, *, value=value, **others: _new(value, x, None, **others)
        for name, value in [("zeros_like", 0), ("empty_like", 0), ("ones_like", 1)]
    },
    **{
        name: lambda x, *sizes, value=value, **others: _new(value, x, _extents(sizes), **others)
        for name, value in [("new_zeros", 0), ("new_empty", 0), ("new_ones", 1)]
    },
    "full_like": lambda x, fill_value, **others: _new(fill_value, x, None, **others),
    "stft": _stft.stft,
    "istft": _stft.istft,
    "fft_fftshift": lambda x, dim=None: _operations.fftshift(x, dim),
    "fft_ifftshift": lambda x, dim=None: _operations.ifftshift(x, dim),
    **{
        f"fft_{kind}fft{rank}": functools.partial(_transform, f"{kind}fft{rank}")
        for kind in ("", "i", "r", "ir", "h", "ih")
        for rank in ("", "2", "n")
    },
}

# These take something else first.
FREE_FUNCTIONS: Table = {
    **dict.fromkeys(
        ["cat", "concat", "concatenate"],
        lambda tensors, dim=0, *, axis=None: joined(
            tensors, dim if axis is None else axis, stacks=False
        ),
    ),
    "stack": lambda tensors, dim=0: joined(tensors, dim, stacks=True),
    "where": lambda condition, input, other: apply("where", condition, input, other),
    "einsum": lambda equation, *operands: einsum(
        equation, *(operands[0] if isinstance(operands[0], (list, tuple)) else operands)
    ),
}
