"""Dynamo's graph, with one call in the place of each region."""

from __future__ import annotations

import collections
import operator
from typing import Any, NamedTuple

import torch
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.fx import Graph, GraphModule, Node
from torch.utils._sympy.interp import sympy_interp
from torch.utils._sympy.reference import PythonReferenceAnalysis

from morpho_fft import _native
from morpho_fft.compiler import nodes as reading
from morpho_fft.compiler.nodes import hint_of, name_of, storages_of, tensors_of, value_of
from morpho_fft.compiler.operators import Region
from morpho_fft.compiler.saying import updates_of
from morpho_fft.fusion.regions import Step, Storages, arranged
from morpho_fft.fusion.trace import REFUSALS


def _why_left_whole(node: Node) -> str | None:
    name, home = name_of(node), str(getattr(node.target, "__module__", ""))
    if "functorch" in home or "forward_ad" in home:
        return "transforms functions"
    aten = getattr(torch.ops.aten, name, None) if name.endswith("_") else None
    overloads = [] if aten is None else [getattr(aten, each) for each in aten.overloads()]
    if "as_strided" in name or any(torch.Tag.inplace_view in each.tags for each in overloads):
        return "depends on how a tensor lies, or changes that"
    return None


def _free_sizes(graph: Graph) -> None:
    """Works out each size from the graph's arguments, so that it needs no tensor of a region."""
    sizes = [node for node in graph.nodes if isinstance(value_of(node), torch.SymInt)]
    given = {value_of(node).node.expr: node for node in sizes if node.op == "placeholder"}
    for node in sizes:
        expression = value_of(node).node.expr
        symbols = sorted(expression.free_symbols, key=str)
        if node.op == "placeholder" or not set(symbols) <= set(given):
            continue

        def size(*values: Any, symbols: Any = symbols, expression: Any = expression) -> Any:
            return sympy_interp(PythonReferenceAnalysis, dict(zip(symbols, values)), expression)

        node.op, node.target = "call_function", size
        node.args, node.kwargs = tuple([given[symbol] for symbol in symbols]), {}
    for node in list(graph.nodes):
        if name_of(node) == "size" and not node.users:
            graph.erase_node(node)


def _results_of(taken: list[Node]) -> list[Node]:
    """Those of a region's nodes whose values it must give, for what the others read of it."""
    inside, own = set(taken), reading.created(taken)
    read = collections.defaultdict(list)
    for node in [each for each in taken if not inside.issuperset(each.users)]:
        if not isinstance(value_of(node), torch.Tensor):
            raise TypeError(f"{node} is read whole")
        read[storages_of(node).pop()].append(node)
    results = []
    for storage, nodes in read.items():
        if storage in own:
            tensors = [each for each in taken if isinstance(value_of(each), torch.Tensor)]
            base = next(each for each in tensors if storage in storages_of(each))
            # A part is all that needs computing, unless another view could tell.
            is_part = len(nodes) == 1 and 0 not in reading.hinted_layout(value_of(nodes[0]))[1]
            counts = [hint_of(value_of(each).numel()) for each in (nodes[0], base)]
            results.append(nodes[0] if is_part and counts[0] < counts[1] else base)
    return results


def _is_only_convolved(node: Node) -> bool:
    """Whether convolutions are all that read it, but for new axes."""
    return bool(node.users) and all(
        name_of(user) in ("conv1d", "conv2d", "conv3d")
        or (name_of(user) in ("getitem", "unsqueeze") and _is_only_convolved(user))
        for user in node.users
    )


def _order_of(node: Node) -> list[int]:
    """The axes of its tensor, from the outermost in memory."""
    x = value_of(node)
    strides = reading.hinted_layout(x)[1]
    # A convolution would copy it, unless it is packed or has its channels last.
    if _is_only_convolved(node) and (x.ndim < 4 or strides[1] != 1):
        return list(range(x.ndim))
    return sorted(range(len(strides)), key=strides.__getitem__, reverse=True)


class _Taken(NamedTuple):
    # None if nothing reads it.
    region: Any
    results: list[Node]


def _taken(nodes: list[Node]) -> _Taken | None:
    """The region of those, compiled; None if Morpho cannot say them together."""
    names = ", ".join(map(str, nodes))
    operands, sizes = reading.operands_of(nodes)
    tensors, graph = tensors_of(*operands), Graph()
    try:
        if not (results := _results_of(nodes)):
            return _Taken(None, [])
        if not operands or len(tensors) != len(operands):
            raise TypeError("it has no operand, or one that is a tuple")
        copies = reading.copy_into(graph, nodes)
        graph.output([graph.call_method("permute", (copies[x], _order_of(x))) for x in results])
        differentiates = any(x.requires_grad for x in tensors_of(*results))
        region = Region.of(
            GraphModule({}, graph).forward,
            tuple(map(reading.hinted_layout, tensors)),
            tuple([hint_of(value_of(size)) for size in sizes]),
            tuple([place for place, x in enumerate(tensors) if differentiates and x.requires_grad]),
            not sizes and all(type(each) is int for x in tensors for each in x.shape + x.stride()),
        )
    except REFUSALS as error:
        _native.log_regions(f"left {names} as one region: {error}")
        return None
    _native.log_regions(f"took {names}; passes: {region.passes}")
    return _Taken(region, results)


def _may_update(node: Node) -> bool:
    name = name_of(node)
    in_place = name == "setitem" or (name[:1] == "i" and hasattr(operator, f"__{name[1:]}__"))
    return (
        in_place or name.endswith("_") or "out" in node.kwargs or bool(node.kwargs.get("inplace"))
    )


def _updated_by(nodes: list[Node]) -> Storages:
    """The storages that any of those may write to, by their names."""
    targets = [x for node in filter(_may_update, nodes) for x in node.all_input_nodes[:1]]
    targets += [out for node in nodes if isinstance(out := node.kwargs.get("out"), Node)]
    return storages_of(*[x for x in targets if all(map(reading.is_plain, tensors_of(x)))])


def _call(graph: Graph, nodes: list[Node], taken: _Taken, updated: Storages) -> dict[Node, Node]:
    """Adds the call of a region, and gives what stands for each of its results."""

    def morpho_region(*arguments: Any) -> Any:
        return taken.region(*arguments)

    tensors, sizes = reading.operands_of(nodes)
    changing = [place for place, x in enumerate(tensors) if storages_of(x) & updated]
    whole, results = graph.call_function(morpho_region, (tensors, sizes, changing)), {}
    for place, node in enumerate(taken.results):
        result, order = graph.call_function(operator.getitem, (whole, place)), _order_of(node)
        if order != sorted(order):
            result = graph.call_method("permute", (result, list(map(order.index, sorted(order)))))
        result.meta.update(node.meta)
        results[node] = result
    return results


def _steps_of(nodes: list[Node], writes: dict[Node, list[Node]]) -> list[Step]:
    steps: dict[Node, Step] = {}
    for node in nodes:
        operands = node.all_input_nodes
        steps[node] = step = Step(node, [steps[x] for x in operands], reading.touched_by(node))
        if node in writes:
            step.written, step.created = storages_of(*writes[node]), reading.created([node])
            step.size = max([hint_of(x.numel()) for x in tensors_of(node)], default=0)
            step.is_wanted = reading.is_wanted(node)
            step.is_item = node.target is operator.getitem and isinstance(
                value_of(operands[0]), (tuple, list)
            )
    return list(steps.values())


def _rewrite(module: GraphModule) -> None:
    if not any(map(reading.is_wanted, module.graph.nodes)):
        return
    _free_sizes(module.graph)
    nodes, writes = list(module.graph.nodes), {}
    for node in nodes:
        try:
            writes[node] = updates_of(node)
        except REFUSALS as error:
            if node.op.startswith("call") and tensors_of(node):
                _native.log_regions(f"left {node}: {error}")
    graph, output, updated = module.graph, nodes[-1], _updated_by(nodes)
    taken: list[Node] = []
    replaced: dict[Node, Node] = {}
    for sources, made in list(arranged(_steps_of(nodes, writes)[:-1], _taken)):
        if made is not None:
            with graph.inserting_before(output):
                replaced |= _call(graph, sources, made, updated) if made.results else {}
            taken += sources
        for node in sources:
            output.prepend(node)
    # What stays of a region is the views that others read, now of its results.
    for node in taken:
        if writes[node]:
            replaced.setdefault(node, replaced.get(writes[node][0], writes[node][0]))
        if node in replaced:
            node.replace_all_uses_with(replaced[node])
    for node in reversed(taken):
        if not node.users:
            graph.erase_node(node)
    module.recompile()


def take_regions(module: GraphModule) -> None:
    """Gives Morpho what it should have of `module`, and of the graphs within that."""
    modules = [each for each in module.modules() if isinstance(each, GraphModule)]
    for node in [node for each in modules for node in each.graph.nodes]:
        if (why := _why_left_whole(node)) is not None:
            _native.log_regions(f"left the whole graph: {node} {why}")
            return
    with unset_fake_temporarily():
        for each in modules:
            _rewrite(each)
