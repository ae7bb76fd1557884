"""A group as a linear primitive of JAX, on arrays of two axes. Its parameter is `members`."""

import contextlib
import functools
from typing import Any

import jax
from jax._src import dispatch
from jax.experimental.custom_partitioning import custom_partitioning
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from jax.sharding import NamedSharding, PartitionSpec

from morpho_fft import _native
from morpho_fft._plans import Members
from morpho_fft.fusion.compiled import packed
from morpho_fft.jax import graphs

_primitive = Primitive("morpho_group")


def group(members: Members, x: Any) -> Any:
    """As `members.of_rows(x)`."""
    rows = _primitive.bind(jax.numpy.atleast_2d(x), members=members)
    return rows if x.ndim == 2 else rows[0]


def _by_rows(sharding: Any) -> PartitionSpec:
    return PartitionSpec(next(iter(sharding.spec), None), None)


def _result(aval: Any, *, members: Members) -> Any:
    # With no rows, nothing is planned.
    layout = packed((0, aval.shape[1]), aval.dtype.name, "", 0)
    [((_, extent), dtype)] = _native.group(members, layout).outputs
    return aval.update(
        shape=(aval.shape[0], extent),
        dtype=jax.numpy.dtype(dtype),
        weak_type=False,
        sharding=aval.sharding.update(spec=_by_rows(aval.sharding)),
    )


def _lower(platform: str, context: Any, operand: Any, *, members: Members) -> Any:
    [result] = context.avals_out

    def zeros(x: Any) -> Any:
        return jax.numpy.zeros((len(x), result.shape[1]), result.dtype)

    def local(x: Any) -> Any:
        plan = functools.partial(_native.group, members)
        return graphs.call(platform, (members, x.shape, x.dtype), plan, (), [x])[0]

    def partition(mesh: Any, inputs: Any, _: Any) -> Any:
        sharding = NamedSharding(mesh, _by_rows(inputs[0].sharding))
        return mesh, local, sharding, (sharding,)

    sharded = custom_partitioning(zeros)
    rule = {"sharding_rule": "rows x -> rows y", "need_replication_factors": ("x", "y")}
    sharded.def_partition(partition, **rule)
    function = zeros if result.size == 0 else sharded if graphs.is_sharded(context) else local
    return mlir.lower_fun(function, multiple_results=False)(context, operand)


def _transpose(cotangent: Any, _: Any, *, members: Members) -> Any:
    """That of JAX is the adjoint between conjugations."""
    return [members.adjoint(jax.numpy.conj(cotangent), members.images).conj()]


def _batch(operands: Any, axes: Any, *, members: Members) -> Any:
    x = jax.numpy.moveaxis(operands[0], axes[0], 0)
    rows = group(members, jax.lax.collapse(x, 0, 2))
    return rows.reshape(*x.shape[:2], rows.shape[1]), 0


_primitive.def_abstract_eval(_result)
_primitive.def_impl(functools.partial(dispatch.apply_primitive, _primitive))
dispatch.prim_requires_devices_during_lowering.add(_primitive)
ad.deflinear2(_primitive, _transpose)
batching.primitive_batchers[_primitive] = _batch
for _platform in graphs.PLATFORMS:
    with contextlib.suppress(NotImplementedError):
        mlir.register_lowering(_primitive, functools.partial(_lower, _platform), _platform)
