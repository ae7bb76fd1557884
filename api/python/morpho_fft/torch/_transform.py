"""Morpho's transform as an operator of PyTorch.

Its adjoint is the same operator in the other direction, with padding for cropping, so gradients
of every order are transforms too.
"""

from collections.abc import Sequence
from typing import Any

import torch
from numpy.exceptions import AxisError
from torch import Tensor

from morpho_fft import _core
from morpho_fft._core import Transform
from morpho_fft._tensors import DTYPES, TORCH, has_memory, is_watched

# The norm that scales the other direction by as much.
_OTHER_NORM = {"backward": "forward", "forward": "backward", "ortho": "ortho"}
_COMPLEX = {"float16": torch.complex32, "float32": torch.complex64, "float64": torch.complex128}
# SciPy's rule, for the types that do not give float64.
_PRECISIONS = {
    torch.float16: "float32",
    torch.bfloat16: "float32",
    torch.float32: "float32",
    torch.complex32: "float16",
    torch.complex64: "float32",
}


def _is_real_result(family: str, inverse: bool) -> bool:
    return family == ("real" if inverse else "hermitian")


def _is_real_input(family: str, inverse: bool) -> bool:
    return _is_real_result(family, not inverse)


def _compute(
    x: Tensor,
    family: str,
    inverse: bool,
    lengths: Sequence[int],
    dims: Sequence[int],
    norm: str,
    precision: str,
    type: int,
    weighting: int,
    keep: Sequence[int],
    centred_input: bool,
    centred_output: bool,
) -> Tensor:
    """The fields of a Transform, with no defaults left, and with `dims` counted from the end."""
    call = Transform(
        family,
        inverse,
        tuple(lengths),
        tuple(dims),
        norm,
        precision,
        type,
        weighting,
        tuple(keep),
        centred_input,
        centred_output,
    )
    result: Tensor = _core.compute(TORCH, x, call)
    return result


_SCHEMA = (
    "(Tensor x, str family, bool inverse, SymInt[] lengths, SymInt[] dims, str norm, "
    "str precision, SymInt type, SymInt weighting, SymInt[] keep, bool centred_input, "
    "bool centred_output) -> Tensor"
)
_operator = torch.library.custom_op(
    "morpho_fft::transform", _compute, mutates_args=(), schema=_SCHEMA
)


@_operator.register_fake
def _(x: Tensor, *arguments: Any) -> Tensor:
    call = Transform(*arguments)
    shape = list(x.shape)
    for dim, kept in zip(call.axes or (), call.keep or ()):
        shape[dim] = kept
    trigonometric = call.family in ("dct", "dst")
    real = not x.is_complex() if trigonometric else _is_real_result(call.family, call.inverse)
    return x.new_empty(shape, dtype=(DTYPES if real else _COMPLEX)[str(call.precision)])


def _setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    x, *ctx.arguments = inputs
    ctx.shape, ctx.complex = x.shape, x.is_complex()


def _backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    family, inverse, lengths, dims, norm, precision, type, weighting, _, *centred = ctx.arguments
    halved = dims[-1] if _is_real_result(family, inverse) else None
    read = [
        min(ctx.shape[dim], length // 2 + 1 if dim == halved else length)
        for dim, length in zip(dims, lengths)
    ]
    result = _apply(
        grad,
        family,
        not inverse,
        lengths,
        dims,
        _OTHER_NORM[norm],
        precision,
        type,
        2 - weighting,
        read,
        *centred[::-1],
    )
    if not ctx.complex:
        result = result.real
    for dim, count in zip(dims, read):
        extent = ctx.shape[dim]
        before = extent // 2 - count // 2 if centred[0] and dim != halved else 0
        result = pad(result, dim, before, extent - count - before)
    return result, *[None] * len(ctx.arguments)


def _vmap(info: Any, in_dims: tuple[Any, ...], x: Tensor, *arguments: Any) -> tuple[Tensor, int]:
    return _apply(x.movedim(in_dims[0], 0), *arguments), 0


_operator.register_autograd(_backward, setup_context=_setup_context)
_operator.register_vmap(_vmap)


class _Eager(torch.autograd.Function):
    """The same rules, in the form that torch.func and forward mode need."""

    @staticmethod
    def forward(x: Tensor, *arguments: Any) -> Tensor:
        return (_compute if has_memory(x) else _operator)(x, *arguments)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Tensor:
        return _apply(tangents[0], *ctx.arguments)

    setup_context = staticmethod(_setup_context)
    backward = staticmethod(_backward)
    vmap = staticmethod(_vmap)


class _Recorded(torch.autograd.Function):
    """And in the form that costs the host least, for plain reverse mode."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, arguments: tuple[Any, ...]) -> Tensor:
        ctx.arguments, ctx.shape, ctx.complex = arguments, x.shape, x.is_complex()
        return _compute(x, *arguments)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, None]:
        return _backward(ctx, *grads)[0], None


def _apply(x: Tensor, *arguments: Any) -> Tensor:
    if torch.compiler.is_compiling() or torch._C._is_tracing():
        traced: Tensor = _operator(x, *arguments)
        return traced
    if not TORCH.intercepts(x):
        return _compute(x, *arguments)
    recorded: Tensor = (
        _Eager.apply(x, *arguments) if is_watched(x) else _Recorded.apply(x, arguments)
    )
    return recorded


def pad(x: Tensor, dim: int, before: int, after: int) -> Tensor:
    """`x` with zeros at the ends of `dim`, which is counted from the end."""
    if before == 0 and after == 0:
        return x
    return torch.nn.functional.pad(x, [0, 0] * (-dim - 1) + [before, after])


def from_the_end(dims: Sequence[int], rank: int) -> list[int]:
    """`dims` as negative indices, which a batch in front leaves as they are."""
    for dim in dims:
        if not -rank <= dim < rank:
            raise AxisError(f"axis {dim} is out of range: the array has {rank} axes")
    return [dim % rank - rank for dim in dims]


def _extents(x: Tensor, call: Transform) -> tuple[list[int], list[int], list[int]]:
    """The lengths, the dims and the outputs that are kept, with their defaults filled in."""
    count = x.ndim if call.lengths is None else len(call.lengths)
    dims = from_the_end(range(-count, 0) if call.axes is None else call.axes, x.ndim)
    given = [-1] * len(dims) if call.lengths is None else call.lengths
    keep = [-1] * len(dims) if call.keep is None else call.keep
    if not dims or len(given) != len(dims) or len(keep) != len(dims):
        raise ValueError(
            f"there are {len(dims)} axes, {len(given)} lengths and {len(keep)} to keep"
        )
    lengths = [x.shape[dim] if length == -1 else length for dim, length in zip(dims, given)]
    if call.lengths is None and _is_real_result(call.family, call.inverse):
        lengths[-1] = 2 * (lengths[-1] - 1)
    whole = list(lengths)
    if _is_real_input(call.family, call.inverse):
        whole[-1] = whole[-1] // 2 + 1
    return lengths, dims, [most if kept == -1 else kept for most, kept in zip(whole, keep)]


def _windowed(x: Tensor, call: Transform, dim: int, length: int, dtype: torch.dtype) -> Tensor:
    """What is read of `x` along `dim`, times the window."""
    weights = (
        call.window if isinstance(call.window, Tensor) else torch.tensor(call.window, dtype=dtype)
    )
    halved = _is_real_result(call.family, call.inverse)
    read = min(x.shape[dim], length // 2 + 1 if halved else length)
    if weights.shape != (read,) or weights.is_complex():
        raise ValueError(f"the window must be {read} real numbers, one for each input that is read")
    first = x.shape[dim] // 2 - read // 2 if call.centred_input and not halved else 0
    return x.narrow(dim, first, read) * weights.to(x.device, dtype).reshape(-1, *[1] * (-dim - 1))


def transform(x: Tensor, call: Transform, out: Tensor | None) -> Tensor:
    """Transforms `x` so that PyTorch can differentiate, batch or trace it."""
    if call.axes == () or not (x.ndim or call.axes):
        # It is `x` itself, or is refused.
        x = _core.compute(TORCH, x, call)
        return x if out is None else _core.assign(TORCH, out, x)
    lengths, dims, keep = _extents(x, call)
    precision = call.precision or _PRECISIONS.get(x.dtype, "float64")
    if call.window is not None:
        x = _windowed(x, call, dims[-1], lengths[-1], DTYPES[precision])
    result = _apply(
        x,
        call.family,
        call.inverse,
        lengths,
        dims,
        call.norm or "backward",
        precision,
        call.type,
        call.weighting,
        keep,
        call.centred_input,
        call.centred_output,
    )
    if call.measure is not None:
        is_real = call.family in ("dct", "dst") or not result.is_complex()
        if call.measure not in ("magnitude", "power") or is_real:
            raise ValueError("the measure of a complex result is 'magnitude' or 'power'")
        result = result.abs() if call.measure == "magnitude" else (result * result.conj()).real
    return result if out is None else _core.assign(TORCH, out, result)
