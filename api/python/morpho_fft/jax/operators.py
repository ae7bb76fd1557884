"""Morpho's own functions on arrays that JAX traces or has sharded. Their derivatives are Morpho's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
from jax.interpreters import ad, batching

from morpho_fft import _signal
from morpho_fft._caches import plan_cache
from morpho_fft._core import Transform, has_recorded_window
from morpho_fft.fusion.compiled import Compiled, packed
from morpho_fft.fusion.fuse import fuse
from morpho_fft.jax import groups
from morpho_fft.jax.graphs import primitive, varying, varying_of


def record(compiled: Compiled, _: Any, arrays: Sequence[Any], scalars: Sequence[float]) -> Any:
    """As `compiled.call`."""
    axes = frozenset[Any]().union(*[varying_of(jax.typeof(x)) for x in arrays])
    operands = [varying(x, axes) for x in arrays]
    return primitive.bind(*operands, compiled=compiled.wanting(()), scalars=tuple(scalars))


@plan_cache
def _fused_transform(call: Transform) -> fuse:
    return fuse(lambda x: x.transformed(call))


def transform(x: Any, call: Transform, out: Any) -> Any:
    """As that of the package's core."""
    if out is not None:
        raise TypeError("out cannot be written: it is immutable")
    if has_recorded_window(call):
        raise TypeError("a window cannot be traced; multiply by it")
    return _fused_transform(call)(x)


convolve = fuse(_signal.convolve)
group = groups.group


def _zeros(layout: Any) -> Any:
    return jax.numpy.zeros(layout[0], layout[2])


def _jvp(primals: Any, tangents: Any, *, compiled: Compiled, scalars: Any) -> Any:
    results = record(compiled, (), primals, scalars)
    found = [ad.Zero(jax.typeof(x).to_tangent_aval()) for x in results]
    layouts = [None if type(x) is ad.Zero else own for x, own in zip(tangents, compiled.layouts)]
    if tangent := compiled.tangent(layouts):
        unread = [_zeros(compiled.packed(each)) for each in tangent.outputs]
        operands = [*primals, *unread, *[tangents[each] for each in tangent.inputs]]
        for index, x in zip(tangent.outputs, record(tangent.compiled, (), operands, scalars)):
            found[index] = x
    return results, found


def _transpose(cotangents: Any, *operands: Any, compiled: Compiled, scalars: Any) -> Any:
    """That of JAX is the adjoint between conjugations."""
    linear = tuple(map(ad.is_undefined_primal, operands))
    used = [None if type(x) is ad.Zero else compiled.packed(i) for i, x in enumerate(cotangents)]
    found = {}
    if wanted := compiled.dependents.reached(linear, used):
        known = [_zeros(own) if at else x for x, own, at in zip(operands, compiled.layouts, linear)]
        given = [x.conj() for x in cotangents if type(x) is not ad.Zero]
        results = record(compiled.adjoint(tuple(used), wanted, False), (), known + given, scalars)
        found = {place: x.conj() for place, x in zip(wanted, results)}
    return list(map(found.get, range(len(operands))))


def _batch(operands: Any, axes: Any, *, compiled: Compiled, scalars: Any) -> Any:
    moved = [x if at is None else jax.numpy.moveaxis(x, at, 0) for x, at in zip(operands, axes)]
    layouts = [
        None if axis is None else packed(x.shape, own[2], *compiled.device)
        for x, axis, own in zip(moved, axes, compiled.layouts)
    ]
    count = next(layout[0][0] for layout in layouts if layout)
    results = record(compiled.batched(count, tuple(layouts)), (), moved, scalars)
    return results, [0] * len(results)


ad.primitive_jvps[primitive], ad.primitive_transposes[primitive] = _jvp, _transpose
batching.primitive_batchers[primitive] = _batch
