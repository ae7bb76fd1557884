"""Morpho's convolution as an operator of PyTorch. Its gradients are convolutions too."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from morpho_fft import _signal
from morpho_fft._frameworks import Symbol
from morpho_fft._signal import Filtering
from morpho_fft._tensors import DTYPES, TORCH, has_memory
from morpho_fft.torch._transform import from_the_end, pad


def _kept(mode: str, correlates: bool, signal: int, taps: int) -> tuple[int, int]:
    """The first output along an axis, among those of the full convolution, and their count."""
    if mode == "full":
        return 0, signal + taps - 1
    if mode == "valid":
        return min(signal, taps) - 1, abs(signal - taps) + 1
    return (taps - 1) // 2 if mode == "same" else (taps - 1) * correlates, signal


def _compute(
    signal: Tensor, taps: Tensor, mode: str, correlates: bool, dims: Sequence[int]
) -> Tensor:
    """The two have one type and one rank, and `dims` are counted from the end."""
    result: Tensor = _signal.compute(TORCH, signal, taps, Filtering(mode, correlates, tuple(dims)))
    return result


_SCHEMA = "(Tensor signal, Tensor taps, str mode, bool correlates, SymInt[] dims) -> Tensor"
_operator = torch.library.custom_op(
    "morpho_fft::convolve", _compute, mutates_args=(), schema=_SCHEMA
)


@_operator.register_fake
def _(signal: Tensor, taps: Tensor, mode: str, correlates: bool, dims: Sequence[int]) -> Tensor:
    shape = [other if one == 1 else one for one, other in zip(signal.shape, taps.shape)]
    for dim in dims:
        shape[dim] = _kept(mode, correlates, signal.shape[dim], taps.shape[dim])[1]
    return signal.new_empty(shape)


def _setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    signal, taps, *ctx.arguments = inputs
    ctx.save_for_backward(signal, taps)
    ctx.save_for_forward(signal, taps)


def _backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    signal, taps = ctx.saved_tensors
    mode, correlates, dims = ctx.arguments
    # These two modes are their own adjoints. Any other is a part of the full convolution.
    own = mode == "circular" or (mode == "causal" and not correlates)
    if not own:
        for dim in dims:
            first, count = _kept(mode, correlates, signal.shape[dim], taps.shape[dim])
            grad = pad(grad, dim, first, signal.shape[dim] + taps.shape[dim] - 1 - first - count)
        mode = "valid"
    of_signal = of_taps = None
    if ctx.needs_input_grad[0]:
        of_signal = _apply(grad, taps, mode, not correlates, dims).sum_to_size(signal.shape)
    if ctx.needs_input_grad[1]:
        pair = (signal, grad) if own and correlates else (grad, signal)
        of_taps = _apply(*pair, mode, True, dims)
        for dim in dims:
            count = min(taps.shape[dim], of_taps.shape[dim])
            of_taps = pad(of_taps.narrow(dim, 0, count), dim, 0, taps.shape[dim] - count)
        of_taps = of_taps.sum_to_size(taps.shape)
        if correlates and not own:
            of_taps = of_taps.flip(dims).conj()
    return of_signal, of_taps, None, None, None


def _vmap(
    info: Any, in_dims: tuple[Any, ...], signal: Tensor, taps: Tensor, *arguments: Any
) -> tuple[Tensor, int]:
    signal, taps = (
        x.unsqueeze(0) if dim is None else x.movedim(dim, 0)
        for x, dim in zip((signal, taps), in_dims)
    )
    return _apply(signal.expand(info.batch_size, *signal.shape[1:]), taps, *arguments), 0


_operator.register_autograd(_backward, setup_context=_setup_context)
_operator.register_vmap(_vmap)


class _Eager(torch.autograd.Function):
    """The same rules, in the form that torch.func and forward mode need."""

    @staticmethod
    def forward(signal: Tensor, taps: Tensor, *arguments: Any) -> Tensor:
        plain = has_memory(signal) and has_memory(taps)
        return (_compute if plain else _operator)(signal, taps, *arguments)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Tensor:
        signal, taps = ctx.saved_tensors
        return _apply(tangents[0], taps, *ctx.arguments) + _apply(
            signal, tangents[1], *ctx.arguments
        )

    setup_context = staticmethod(_setup_context)
    backward = staticmethod(_backward)
    vmap = staticmethod(_vmap)


def _apply(signal: Tensor, taps: Tensor, *arguments: Any) -> Tensor:
    if torch.compiler.is_compiling() or torch._C._is_tracing():
        traced: Tensor = _operator(signal, taps, *arguments)
        return traced
    if not TORCH.intercepts(signal) and not TORCH.intercepts(taps):
        return _compute(signal, taps, *arguments)
    recorded: Tensor = _Eager.apply(signal, taps, *arguments)
    return recorded


def convolve(signal: Tensor, taps: Tensor, call: Filtering) -> Tensor:
    """Convolves so that PyTorch can differentiate, batch or trace it."""
    if isinstance(signal, Symbol) or isinstance(taps, Symbol):
        return _signal.convolve(signal, taps, call)
    if signal.ndim != taps.ndim:
        raise ValueError(
            f"the arrays have {signal.ndim} and {taps.ndim} axes; they must have as many"
        )
    dtype = torch.promote_types(signal.dtype, taps.dtype)
    if not dtype.is_floating_point and not dtype.is_complex:
        dtype = DTYPES["float64"]
    signal, taps = signal.to(dtype), taps.to(dtype)
    if _signal.is_empty(signal, taps, call):
        return (signal.sum() * taps.sum()).expand(0)
    if signal.ndim == 0:
        return signal * (taps.conj() if call.correlates else taps)
    dims = from_the_end(range(signal.ndim) if call.axes is None else call.axes, signal.ndim)
    for dim in range(-signal.ndim, 0):
        # As in SciPy, "same" has the signal's shape even where that meets many filters.
        if call.mode == "same" and dim not in dims and signal.shape[dim] == 1 < taps.shape[dim]:
            taps = taps.narrow(dim, (taps.shape[dim] - 1) // 2, 1)
    return _apply(signal, taps, call.mode, call.correlates, dims)
