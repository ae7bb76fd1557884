"""A region of a PyTorch graph as one operator, and its gradient as another."""

from __future__ import annotations

import functools
import hashlib
import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from morpho_fft import _native
from morpho_fft._caches import plan_cache
from morpho_fft._tensors import DTYPES, TORCH, laid_out
from morpho_fft.fusion.compiled import Compiled
from morpho_fft.fusion.trace import REFUSALS, Trace, traced_on

if TYPE_CHECKING:
    from morpho_fft._native import Layout


class _StandIn:
    """As much of a tensor as a trace asks for."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.shape, self.dtype = layout, layout[0], DTYPES[layout[2]]
        self.device = torch.device("cuda", layout[5]) if layout[4] else torch.device("cpu")

    def stride(self) -> tuple[int, ...]:
        return self.layout[1]

    def is_conj(self) -> bool:
        return False

    def get_device(self) -> int:
        return self.layout[5]


def traced(function: Any, layouts: Sequence[Layout], sizes: Sequence[int]) -> tuple[Trace, Any]:
    """The trace and the result of `function`, of tensors with `layouts` and then those `sizes`."""
    with torch._C._DisableAutocast(), torch.set_grad_enabled(True):
        return traced_on(TORCH, list(map(_StandIn, layouts)), lambda *xs: function(*xs, *sizes))


@plan_cache
def _compiled(
    function: Any, layouts: tuple[Layout, ...], sizes: tuple[int, ...], wanted: tuple[int, ...]
) -> Compiled:
    trace, results = traced(function, layouts, sizes)
    for result in [each.settled() for each in results]:
        trace.graph.output(result.node, result.dtype_name)
    return Compiled.of(trace.graph, layouts, wanted)


class Region:
    """A graph as PyTorch's operators know it, which `make` compiles.

    If `is_static` all calls are like that one, so it keeps just what its gradient needs. Otherwise
    that is all of its tensors, and each call has the graph of `function`, of those and then sizes.
    """

    def __init__(
        self,
        make: Callable[[], Compiled],
        scalars: Sequence[float] = (),
        function: Any = None,
        is_static: bool = True,
    ) -> None:
        compiled = make()
        self._make, self.scalars, self.function = make, scalars, function
        layouts, self.wanted = compiled.layouts, compiled.wanted
        self.layouts = layouts if is_static else None
        self.passes, self.results = compiled.operation.passes, compiled.results
        self.dependents, self.outputs = compiled.dependents, compiled.outputs
        places = range(len(layouts))
        self.kept = set(places)
        if self.dependents.reached(
            tuple([each in self.wanted for each in places]), compiled.outputs
        ):
            self.kept = set(filter(compiled.whole_adjoint().operation.reads, places))
        # Inductor's cache knows an operator by its arguments alone.
        form = layouts, self.outputs, is_static, self.wanted, self.kept, list(scalars)
        for number in itertools.count():
            self.key = hashlib.sha256(repr((number, form)).encode()).hexdigest()[:32]
            other = _regions.setdefault(self.key, self)
            if other is self or (
                is_static and other._make().operation.graph == compiled.operation.graph
            ):
                break

    @classmethod
    def of(
        cls,
        function: Any,
        layouts: tuple[Layout, ...],
        sizes: tuple[int, ...],
        wanted: tuple[int, ...],
        is_static: bool,
    ) -> Region:
        """That of `function`, compiled for one call. It raises if Morpho cannot say it."""
        make = functools.partial(_compiled, function, layouts, sizes, wanted if is_static else ())
        return cls(make, (), function, is_static)

    def __call__(self, tensors: list[Tensor], sizes: list[int], updated: list[int]) -> Any:
        """Its results, packed, for AOTAutograd to trace. The tensors `updated` may change later."""
        if torch.is_grad_enabled() and any(x.requires_grad for x in tensors):
            return _Recorded.apply(self, sizes, updated, *tensors)
        return torch.ops.morpho_fft.region(self.key, tensors, sizes)[: self.results]

    def compiled(self, tensors: list[Any], sizes: list[int]) -> Compiled | None:
        """The graph for this call, for which it may lay `tensors` out anew; None if there is none."""
        if self.layouts is None:
            return _if_possible(self.function, tuple(map(TORCH.layout, tensors)), tuple(sizes))
        for place, (x, layout) in enumerate(zip(tensors, self.layouts)):
            tensors[place] = None if x is None else laid_out(x, layout[1])
        return self._make()


_regions: dict[str, Region] = {}


def record(compiled: Compiled, tensors: Sequence[Tensor], scalars: list[float]) -> Any:
    """As `compiled.call`, for the tensors with which PyTorch traces."""
    has_gradients = torch.is_grad_enabled()
    wanted = tuple([place for place, x in enumerate(tensors) if has_gradients and x.requires_grad])
    # The graph's input is what a conjugate view stores.
    stored = [x.conj() if x.is_conj() else x for x in tensors]
    return Region(lambda: compiled.wanting(wanted), scalars)(stored, [], list(range(len(stored))))


@plan_cache
def _if_possible(
    function: Any, layouts: tuple[Layout, ...], sizes: tuple[int, ...]
) -> Compiled | None:
    try:
        return _compiled(function, layouts, sizes, ())
    except TORCH.out_of_memory:
        raise
    except REFUSALS as error:
        _native.log_regions(f"left a region to PyTorch at {[each[0] for each in layouts]}: {error}")
        return None


def _packed(x: Tensor) -> Tensor:
    return x.clone(memory_format=torch.contiguous_format)


def _run(region: Region, compiled: Compiled, tensors: list[Any], like: Tensor) -> list[Tensor]:
    addresses = [0 if x is None else x.data_ptr() for x in tensors]
    return compiled.run(TORCH, like, addresses, region.scalars)


def _results(key: str, tensors: list[Tensor], sizes: list[int]) -> list[Tensor]:
    region = _regions[key]
    if (compiled := region.compiled(tensors, sizes)) is not None:
        return _run(region, compiled, tensors, tensors[0])
    with torch.no_grad(), torch._C._DisableAutocast():
        return list(map(_packed, region.function(*tensors, *sizes)))


def _gradients(
    key: str,
    tensors: list[Any],
    sizes: list[int],
    gradients: list[Tensor | None],
    saved: list[Tensor],
    wanted: list[int],
) -> list[Tensor]:
    region = _regions[key]
    given = [each for each in gradients if each is not None]
    if (compiled := region.compiled(tensors, sizes)) is not None:
        layouts = tuple([None if each is None else TORCH.layout(each) for each in gradients])
        adjoint = compiled.adjoint(layouts, tuple(wanted), True)
        return _run(region, adjoint, [*tensors, *given, *[x.contiguous() for x in saved]], given[0])
    with torch.enable_grad(), torch._C._DisableAutocast():
        leaves = [x.detach().requires_grad_(place in wanted) for place, x in enumerate(tensors)]
        results = zip(region.function(*leaves, *sizes), gradients)
        used = [result for result, gradient in results if gradient is not None]
        return list(map(_packed, torch.autograd.grad(used, [leaves[i] for i in wanted], given)))


def _fake_results(key: str, tensors: list[Tensor], sizes: list[int]) -> list[Tensor]:
    region, like = _regions[key], tensors[0]
    if region.layouts is not None:
        return [like.new_empty(shape, dtype=DTYPES[dtype]) for shape, dtype in region.outputs]
    with torch.no_grad(), torch._C._DisableAutocast():
        return [x.new_empty(x.shape) for x in region.function(*tensors, *sizes)]


def _fake_gradients(key: str, tensors: list[Any], *others: Any) -> list[Tensor]:
    (_, gradients, _, wanted), layouts = others, _regions[key].layouts
    like = next(each for each in gradients if each is not None)
    forms = [_StandIn(layouts[place]) if layouts else tensors[place] for place in wanted]
    return [like.new_empty(x.shape, dtype=x.dtype) for x in forms]


_library = torch.library.Library("morpho_fft", "FRAGMENT")
_OPERATORS: list[tuple[str, Any, Any]] = [
    ("region(str key, Tensor[] tensors, SymInt[] sizes) -> Tensor[]", _results, _fake_results),
    (
        (
            "region_gradients(str key, Tensor?[] tensors, SymInt[] sizes, Tensor?[] gradients, "
            "Tensor[] saved, int[] wanted) -> Tensor[]"
        ),
        _gradients,
        _fake_gradients,
    ),
    # The backward graph would do a plain clone again, of what has changed by then.
    ("kept(Tensor x) -> Tensor", Tensor.clone, torch.empty_like),
]
for _schema, _kernel, _fake in _OPERATORS:
    _name = _library.define(_schema)
    _library.impl(_name, _kernel, "CompositeExplicitAutograd")
    _library.impl(_name, torch.library.fallthrough_kernel, "Autograd")
    torch.library.register_fake(f"morpho_fft::{_name}", _fake, lib=_library)


class _Recorded(torch.autograd.Function):
    """It runs only while AOTAutograd traces."""

    @staticmethod
    def forward(
        ctx: Any, region: Region, sizes: list[int], updated: list[int], *tensors: Tensor
    ) -> Any:
        ctx.region, ctx.sizes = region, sizes
        # Zeros for an output that is not used would meet its infinities.
        ctx.set_materialize_grads(False)
        outputs = torch.ops.morpho_fft.region(region.key, list(tensors), sizes)
        results = tuple(outputs[: region.results])
        kept: list[Tensor | None] = [None] * len(tensors)
        for place in region.kept:
            x = tensors[place]
            kept[place] = torch.ops.morpho_fft.kept(x) if place in updated else x
        ctx.save_for_backward(*kept, *outputs[region.results :])
        constant = region.dependents.independent(ctx.needs_input_grad[3:])
        ctx.mark_non_differentiable(*[results[index] for index in constant])
        return results

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
        region, needed, held = ctx.region, ctx.needs_input_grad[3:], list(ctx.saved_tensors)
        found = {}
        if wanted := region.dependents.reached(needed, gradients):
            tensors, saved = held[: len(needed)], held[len(needed) :]
            results = torch.ops.morpho_fft.region_gradients(
                region.key, tensors, ctx.sizes, list(gradients), saved, wanted
            )
            found = dict(zip(wanted, results))
        return None, None, None, *map(found.get, range(len(needed)))
