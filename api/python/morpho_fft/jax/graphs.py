"""A compiled graph as a primitive of JAX, which XLA calls on each device with its own shards."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from jax._src import dispatch
from jax.experimental.custom_partitioning import custom_partitioning
from jax.extend.core import Primitive
from jax.interpreters import mlir
from jax.sharding import NamedSharding, PartitionSpec

from morpho_fft import _native
from morpho_fft.fusion.compiled import Compiled, packed

if TYPE_CHECKING:
    from morpho_fft._native import Layout

# By JAX's name for a platform: XLA's, and Morpho's.
PLATFORMS = {"rocm": ("ROCM", "hip"), "cuda": ("CUDA", "cuda"), "cpu": ("cpu", "")}
_TARGET = "morpho_fft_graph"

# Its parameters are `compiled` and `scalars`.
primitive = Primitive("morpho_graph")
# By its key: the platform and what was planned, and the operation of each device.
_registered: dict[int, tuple[tuple[str, Any], list[_native.Operation]]] = {}


def _devices(platform: str) -> tuple[str, list[int]]:
    """Morpho's name for them, and their ordinals."""
    devices = jax.local_devices(backend=platform)
    if devices[0].platform == "cpu":
        return "", [-1]
    kind = "hip" if "rocm" in devices[0].client.platform_version.lower() else "cuda"
    return kind, [device.local_hardware_id for device in devices]


def layout_of(aval: Any, platform: str = "cpu") -> Layout:
    """That of XLA's buffer for it, on the first device of `platform`."""
    kind, ordinals = ("", [0]) if platform == "cpu" else _devices(platform)
    return packed(tuple(map(int, aval.shape)), aval.dtype.name, kind, ordinals[0])


def varying_of(aval: Any) -> frozenset[Any]:
    """The axes of shard_map along which it varies."""
    return frozenset(aval.vma if jax.__version_info__ < (0, 10) else aval.manual_axis_type.varying)


def varying(x: Any, axes: frozenset[Any]) -> Any:
    """`x`, as varying along those too."""
    new = tuple(axes - varying_of(jax.typeof(x)))
    return jax.lax.pcast(x, new, to="varying") if new else x


def call(
    platform: str,
    job: Any,
    plan: Callable[[Layout], _native.Operation],
    scalars: Sequence[float],
    operands: Sequence[Any],
) -> Any:
    """Has XLA run on each device what `plan` makes of the first operand there, which `job` tells from others."""
    (kind, ordinals), like = _devices(platform), operands[0]
    operations = [plan(packed(like.shape, like.dtype.name, kind, each)) for each in ordinals]
    # XLA's cache of programs has the key, so an equal job should get it again.
    key = int.from_bytes(hashlib.sha256(operations[0].describe().encode()).digest()[:7])
    while _registered.setdefault(key, ((platform, job), operations))[0] != (platform, job):
        key += 1
    operations = _registered[key][1]
    for ordinal, operation in zip(ordinals, operations):
        _native.register_with_xla(key, ordinal, operation)
    results = [jax.ShapeDtypeStruct(shape, dtype) for shape, dtype in operations[0].outputs]
    work = jax.ShapeDtypeStruct((max(1, *[each.work_bytes for each in operations]),), np.uint8)
    read = [x if operations[0].reads(place) else np.uint8(0) for place, x in enumerate(operands)]
    numbers = {"scalars": np.array(scalars, float)} if scalars else {}
    return jax.ffi.ffi_call(_TARGET, [*results, work])(*read, number=np.int64(key), **numbers)[:-1]


def _call(platform: str, graph: _native.Graph, scalars: Sequence[float], *operands: Any) -> Any:
    return call(platform, graph, lambda like: graph.compile(like, ()), scalars, operands)


def _mesh_axes(numbers: Sequence[list[int]], extents: Sequence[int], arrays: Any) -> dict[int, Any]:
    """Those that cut each batch: the first that any of `arrays` has along it, if they fit."""
    chosen: dict[int, tuple[Any, ...]] = {}
    for batches, array in zip(numbers, arrays):
        for batch, entry in zip(batches, getattr(array.sharding, "spec", ())):
            axes = entry if isinstance(entry, tuple) else (entry,)
            beside = {other for each in numbers if batch in each for other in each}
            is_free = all(set(axes).isdisjoint(chosen.get(other, ())) for other in beside)
            if entry and batch >= 0 and batch not in chosen and is_free:
                parts = math.prod([array.sharding.mesh.shape[axis] for axis in axes])
                chosen |= {} if extents[batch] % parts else {batch: axes}
    return chosen


def _call_on_shards(
    platform: str, compiled: Compiled, scalars: Sequence[float], *operands: Any
) -> Any:
    graph, count = compiled.operation.graph, len(operands)
    numbers, extents = graph.batches()
    shapes = [x.shape for x in operands] + [shape for shape, _ in compiled.outputs]
    whole: dict[str, int] = {}

    def factors(batch: int, extent: int) -> str:
        rest = extent if batch < 0 else extent // extents[batch]
        if batch >= 0 and rest == 1:
            return f"batch{batch}"
        whole[name := f"whole{len(whole)}"] = rest
        return name if batch < 0 else f"(batch{batch} {name})"

    def partition(mesh: Any, inputs: Any, outputs: Any) -> Any:
        axes = _mesh_axes(numbers, extents, [*inputs, *outputs])
        parts = [math.prod([mesh.shape[x] for x in axes.get(i, ())]) for i in range(len(extents))]
        shardings = [NamedSharding(mesh, PartitionSpec(*map(axes.get, each))) for each in numbers]
        local = functools.partial(_call, platform, graph.shard(parts), scalars)
        return mesh, local, shardings[count:], tuple(shardings[:count])

    terms = [" ".join(map(factors, batches, shape)) for batches, shape in zip(numbers, shapes)]
    rule = f"{', '.join(terms[:count])} -> {', '.join(terms[count:])}"
    sizes = {name: size for name, size in whole.items() if f" {name})" in rule}
    sizes |= {
        f"batch{i}": size
        for i, size in enumerate(extents)
        if f"(batch{i} " in rule and not any(f"batch{i}" in term.split() for term in terms)
    }
    # It lends the call no more than its types.
    sharded = custom_partitioning(lambda *_: [jax.numpy.zeros(*each) for each in compiled.outputs])
    sharded.def_partition(
        partition, sharding_rule=rule, need_replication_factors=tuple(whole), **sizes
    )
    return sharded(*operands)


def is_sharded(context: Any) -> bool:
    """Whether XLA may shard the arrays of what is being lowered."""
    axes = context.module_context.axis_context
    is_manual = hasattr(axes, "mesh") and set(axes.manual_axes) == set(axes.mesh.axis_names)
    return not is_manual and getattr(axes, "num_devices", None) != 1


def _lower(platform: str, context: Any, *operands: Any, compiled: Compiled, scalars: Any) -> Any:
    if is_sharded(context):
        function = functools.partial(_call_on_shards, platform, compiled, scalars)
    else:
        function = functools.partial(_call, platform, compiled.operation.graph, scalars)
    return mlir.lower_fun(function)(context, *operands)


def _results(*avals: Any, compiled: Compiled, scalars: Any) -> list[Any]:
    """They vary as the operands do, and where shardings are explicit have those of their batches."""
    numbers, extents = compiled.operation.graph.batches()
    axes = _mesh_axes(numbers, extents, avals)
    like = max(avals, key=lambda aval: (len(varying_of(aval)), aval.sharding.mesh.size))
    return [
        like.update(
            shape=shape,
            dtype=jax.numpy.dtype(dtype),
            weak_type=False,
            sharding=like.sharding.update(spec=PartitionSpec(*map(axes.get, batches))),
        )
        for (shape, dtype), batches in zip(compiled.outputs, numbers[len(avals) :])
    ]


primitive.multiple_results = True
primitive.def_abstract_eval(_results)
primitive.def_impl(functools.partial(dispatch.apply_primitive, primitive))
dispatch.prim_requires_devices_during_lowering.add(primitive)
for _platform, (_name, _kind) in PLATFORMS.items():
    jax.ffi.register_ffi_target(_TARGET, _native.xla_handler(bool(_kind)), _name)
    with contextlib.suppress(NotImplementedError):
        mlir.register_lowering(primitive, functools.partial(_lower, _platform), _platform)
