"""A region as a primitive of JAX, which holds its jaxpr.

JAX derives the jaxpr of its tangents, its transpose or its batch, and each of those is a region in
turn. Only when one is lowered is its platform known, so that is when it becomes Morpho's graphs.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax._src import dispatch
from jax._src.interpreters.mlir import _lowerings
from jax.extend.core import ClosedJaxpr, Jaxpr, Primitive
from jax.interpreters import ad, batching, mlir

from morpho_fft import _native
from morpho_fft._core import simulates
from morpho_fft.fusion.compiled import Compiled
from morpho_fft.jax import graphs
from morpho_fft.jax.rewriting import rewritten

_region = Primitive("morpho_region")


def _evaluate(region: Jaxpr, *operands: Any) -> Any:
    return jax.core.eval_jaxpr(region, [], *operands)


def _as_region(function: Callable[..., Any], *operands: Any) -> Any:
    """What `function` gives, which is a list of arrays, by one equation."""
    closed: ClosedJaxpr = jax.make_jaxpr(function)(*operands)
    inputs = [*closed.jaxpr.constvars, *closed.jaxpr.invars]
    names = closed.jaxpr.debug_info.with_unknown_names()
    region = closed.jaxpr.replace(constvars=[], invars=inputs, debug_info=names)
    return _region.bind(*closed.consts, *operands, region=region)


def _merged(mask: Sequence[bool], chosen: Sequence[Any], others: Sequence[Any]) -> list[Any]:
    """`others`, with the next of `chosen` in each place that `mask` has."""
    rest = iter(chosen)
    return [next(rest) if is_chosen else x for is_chosen, x in zip(mask, others)]


def _jvp(primals: Any, tangents: Any, *, region: Jaxpr) -> Any:
    moves = [type(each) is not ad.Zero for each in tangents]
    inexact = [jax.numpy.issubdtype(each.aval.dtype, np.inexact) for each in region.outvars]
    results = _region.bind(*primals, region=region)

    def tangent(*operands: Any) -> Any:
        def function(*moving: Any) -> Any:
            return list(
                itertools.compress(_evaluate(region, *_merged(moves, moving, operands)), inexact)
            )

        return jax.jvp(
            function, tuple(itertools.compress(operands, moves)), operands[len(moves) :]
        )[1]

    found = _as_region(tangent, *primals, *itertools.compress(tangents, moves))
    return results, _merged(
        inexact, found, [ad.Zero(jax.typeof(x).to_tangent_aval()) for x in results]
    )


def _zeros(aval: Any) -> Any:
    """Within shard_map they vary as `aval` does."""
    return graphs.varying(jax.numpy.zeros(aval.shape, aval.dtype), graphs.varying_of(aval))


def _transpose(cotangents: Any, *operands: Any, region: Jaxpr) -> Any:
    linear = list(map(ad.is_undefined_primal, operands))
    used = [type(each) is not ad.Zero for each in cotangents]
    known = [x for x, is_linear in zip(operands, linear) if not is_linear]

    def transposed(*given: Any) -> Any:
        fixed = _merged([not each for each in linear], given, operands)

        def function(*unknown: Any) -> Any:
            return list(
                itertools.compress(_evaluate(region, *_merged(linear, unknown, fixed)), used)
            )

        zeros = [_zeros(x.aval) for x in itertools.compress(operands, linear)]
        return list(jax.vjp(function, *zeros)[1](list(given[len(known) :])))

    found = _as_region(transposed, *known, *itertools.compress(cotangents, used))
    return _merged(linear, found, [None] * len(operands))


def _batch(operands: Any, axes: Any, *, region: Jaxpr) -> Any:
    results = _as_region(jax.vmap(functools.partial(_evaluate, region), tuple(axes)), *operands)
    return results, [0] * len(results)


def _served(platform: str | None, context: Any, region: Jaxpr) -> Jaxpr:
    """`region` with Morpho's graphs. On the host those are for the simulator alone."""
    if platform is None or (platform == "cpu" and not simulates()):
        return region

    def compiled(part: Jaxpr, graph: _native.Graph) -> Any:
        layouts = tuple([graphs.layout_of(each.aval, platform) for each in part.invars])
        return graphs.primitive, {"compiled": Compiled.of(graph, layouts, ()), "scalars": ()}

    return rewritten(region, compiled, reduces=not graphs.is_sharded(context))


def _lower(platform: str | None, context: Any, *operands: Any, region: Jaxpr) -> Any:
    region = _served(platform, context, region)
    return mlir.lower_fun(functools.partial(_evaluate, region))(context, *operands)


@functools.partial(jax.jit, static_argnames="region")
def _run(*operands: Any, region: Jaxpr) -> Any:
    return _region.bind(*operands, region=region)


_region.multiple_results = True
_region.def_abstract_eval(lambda *_, region: [each.aval for each in region.outvars])
dispatch.prim_requires_devices_during_lowering.add(_region)
_region.def_impl(
    lambda *operands, region: (
        _evaluate(region, *operands)
        if jax.config.jax_disable_jit
        else _run(*operands, region=region)
    )
)
ad.primitive_jvps[_region], ad.primitive_transposes[_region] = _jvp, _transpose
batching.primitive_batchers[_region] = _batch
mlir.register_lowering(_region, functools.partial(_lower, None))
for _platform in graphs.PLATFORMS:
    with contextlib.suppress(NotImplementedError):
        mlir.register_lowering(_region, functools.partial(_lower, _platform), _platform)


def fuse[Function: Callable[..., Any]](function: Function) -> Function:
    """Makes Morpho compute the transforms of a function in jax.numpy, with the operations round them.

    It works under `jit`, `grad`, `jvp`, `vmap` and `shard_map`. The arguments that are no arrays
    stay as they are.

    >>> smooth = fuse(lambda x: jax.numpy.fft.irfft(jax.numpy.fft.rfft(x)[:1], 4))
    >>> jax.jit(smooth)(jax.numpy.array([4.0, 0, 0, 0]))
    Array([1., 1., 1., 1.], dtype=float32)
    """

    @functools.wraps(function)
    def fused(*arguments: Any, **keywords: Any) -> Any:
        leaves, tree = jax.tree.flatten((arguments, keywords))
        are_arrays = [isinstance(x, jax.Array) for x in leaves]
        found: list[Any] = []

        def flat(*arrays: Any) -> Any:
            given, named = jax.tree.unflatten(tree, _merged(are_arrays, arrays, leaves))
            found[:] = jax.tree.flatten(function(*given, **named))
            return [x for x in found[0] if isinstance(x, jax.Array)]

        arrays = list(itertools.compress(leaves, are_arrays))
        closed = jax.make_jaxpr(flat)(*arrays)
        jaxpr = rewritten(closed.jaxpr, lambda region, _: (_region, {"region": region}))
        # A literal comes back as a number.
        results = list(map(jax.numpy.asarray, jax.core.eval_jaxpr(jaxpr, closed.consts, *arrays)))
        traced, structure = found
        return structure.unflatten(
            _merged([isinstance(x, jax.Array) for x in traced], results, traced)
        )

    return fused  # type: ignore[return-value]


def _lower_transform(platform: str, context: Any, operand: Any, **parameters: Any) -> Any:
    whole = jax.make_jaxpr(functools.partial(jax.lax.fft_p.bind, **parameters))(*context.avals_in)
    region = _served(platform, context, whole.jaxpr)
    if region.eqns[0].primitive is graphs.primitive:
        return mlir.lower_fun(functools.partial(_evaluate, region))(context, operand)
    return _lowerings[jax.lax.fft_p].rule(context, operand, **parameters)


def enable() -> None:
    """Makes Morpho compute every transform of jax.numpy.fft on a GPU from now on, each by itself."""
    dispatch.prim_requires_devices_during_lowering.add(jax.lax.fft_p)
    for platform in graphs.PLATFORMS:
        with contextlib.suppress(NotImplementedError):
            rule = functools.partial(_lower_transform, platform)
            mlir.register_lowering(jax.lax.fft_p, rule, platform)
    jax.clear_caches()
