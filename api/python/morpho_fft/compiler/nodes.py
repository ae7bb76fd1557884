"""What the nodes of Dynamo's graph give, and some of them as a function of their own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch._subclasses import FakeTensor
from torch.fx import Graph, Node, map_arg
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._pytree import tree_leaves

from morpho_fft._tensors import layout_of
from morpho_fft.compiler.fused import fused_function
from morpho_fft.fusion.regions import Storages

if TYPE_CHECKING:
    from morpho_fft._native import Layout


_FACTORIES = {torch.zeros: "new_zeros", torch.empty: "new_empty", torch.ones: "new_ones"}


def value_of(node: Node) -> Any:
    """What Dynamo found it to give."""
    return node.meta.get("example_value")


def name_of(node: Node) -> str:
    """That of its function or method."""
    return str(getattr(node.target, "__name__", node.target))


def tensors_of(*nodes: Node) -> list[torch.Tensor]:
    """Those among their values."""
    return [x for x in tree_leaves(list(map(value_of, nodes))) if isinstance(x, torch.Tensor)]


def is_plain(x: torch.Tensor) -> bool:
    """Whether it stands for a tensor of one storage."""
    return type(x) is FakeTensor and x.layout is torch.strided


def storages_of(*nodes: Node) -> Storages:
    """Those of their values."""
    return {StorageWeakRef(x.untyped_storage()) for x in tensors_of(*nodes)}


def hint_of(number: Any) -> Any:
    """Its value in the call that is being compiled; None if that depends on a tensor's."""
    return number.node.hint if isinstance(number, (torch.SymInt, torch.SymFloat)) else number


def is_view(node: Node) -> bool:
    """Whether it gives storages that an operand has."""
    return not storages_of(node).isdisjoint(storages_of(*node.all_input_nodes))


def created(nodes: Sequence[Node]) -> Storages:
    """The storages that those make."""
    return storages_of(*[node for node in nodes if not is_view(node)])


def touched_by(node: Node) -> Storages | None:
    """The storages that it may read or write; None if it may change anything."""
    nodes = node, *node.all_input_nodes
    if node.op in ("placeholder", "get_attr"):
        return set()
    if node.op == "call_module" or not all(map(is_plain, tensors_of(*nodes))):
        return None
    is_number = isinstance(value_of(node), (torch.SymInt, torch.SymFloat, torch.SymBool))
    return storages_of(*nodes) if tensors_of(*nodes) or is_number else None


def is_own(node: Node) -> bool:
    """Whether it is a fused function, or a transform of morpho_fft."""
    return node.target is fused_function or str(node.target) == "morpho_fft.transform.default"


def is_transform(node: Node) -> bool:
    """Whether it is one of PyTorch's."""
    name = name_of(node)
    return name in ("stft", "istft") or (
        name.startswith("fft_") and not name.endswith(("freq", "shift"))
    )


def is_wanted(node: Node) -> bool:
    """Whether Inductor has no code for it."""
    operands = tensors_of(node, *node.all_input_nodes)
    is_complex = all(map(is_plain, operands)) and any(x.is_complex() for x in operands)
    return is_transform(node) or is_own(node) or (is_complex and not is_view(node))


def hinted_layout(x: torch.Tensor) -> Layout:
    """That of a fake tensor in the call that is being compiled."""
    shape, strides = torch.Size(map(hint_of, x.shape)), tuple(map(hint_of, x.stride()))
    return layout_of(shape, strides, x.dtype, False, x.get_device())


def is_factory(node: Node) -> bool:
    """Whether it fills a new tensor, as one of a region's operands could."""
    return node.target in _FACTORIES and set(node.kwargs) <= {"dtype", "device"}


def _is_repeated(node: Node) -> bool:
    """Whether a function works it out again, as no operator's argument could be it."""
    value = value_of(node)
    is_number = isinstance(value, (torch.SymFloat, float)) and node.op == "call_function"
    return is_number and not tensors_of(*node.all_input_nodes)


def operands_of(nodes: Sequence[Node]) -> tuple[list[Node], list[Node]]:
    """What they read of other nodes: those with tensors, and the rest."""
    found: dict[Node, None] = {}

    def visit(node: Node) -> None:
        for operand in node.all_input_nodes:
            if _is_repeated(operand):
                visit(operand)
            else:
                found[operand] = None

    for node in nodes:
        visit(node)
    for node in nodes:
        found.pop(node, None)
    return [x for x in found if tensors_of(x)], [x for x in found if not tensors_of(x)]


def copy_into(graph: Graph, nodes: Sequence[Node]) -> dict[Node, Node]:
    """Gives `graph` an argument for each of their operands, in that order, and then those nodes."""
    tensors, sizes = operands_of(nodes)
    copies = {x: graph.placeholder(f"operand_{place}") for place, x in enumerate(tensors + sizes)}

    def copy(node: Node) -> Node:
        if node not in copies and is_factory(node):
            arguments = copies[tensors[0]], *map_arg(node.args, copy)
            keywords = {"dtype": value_of(node).dtype}
            copies[node] = graph.call_method(_FACTORIES[node.target], arguments, keywords)
        elif node not in copies:
            copies[node] = graph.node_copy(node, copy)
        return copies[node]

    return {node: copy(node) for node in nodes}
