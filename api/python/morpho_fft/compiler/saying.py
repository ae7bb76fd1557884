"""Whether Morpho can say a node of Dynamo's graph, which is found by tracing it."""

import operator
from typing import Any

import torch
from torch.fx import Node, map_arg
from torch.utils._pytree import tree_leaves, tree_map_only

from morpho_fft._core import simulates
from morpho_fft._tensors import NAMES
from morpho_fft.compiler.nodes import (
    hint_of,
    hinted_layout,
    is_factory,
    is_own,
    is_plain,
    operands_of,
    tensors_of,
    value_of,
)
from morpho_fft.compiler.operators import traced
from morpho_fft.traced.array import Traced


def _check_tensors(tensors: list[torch.Tensor]) -> None:
    if not tensors or not all(is_plain(x) and x.dtype in NAMES for x in tensors):
        raise TypeError("it takes or gives what is no plain tensor of a type that Morpho has")
    if not all(hint_of(x.numel()) for x in tensors):
        raise TypeError("a tensor is empty, or has a size that depends on values")
    device, *others = {x.device for x in tensors}
    if others or not (device.type == "cuda" or (simulates() and device.type == "cpu")):
        raise TypeError("its tensors are not all on one GPU")


def updates_of(node: Node) -> list[Node]:
    """The operands that `node` updates. It raises one of the REFUSALS if Morpho cannot say it."""
    if node.op not in ("call_function", "call_method"):
        raise TypeError("it calls no function")
    operands, sizes = operands_of([node])
    tensors, expected = tensors_of(*operands), value_of(node)
    _check_tensors(tensors + tensors_of(node))
    if not all(isinstance(hint_of(value_of(size)), int) for size in sizes):
        raise TypeError("an operand is neither a tensor nor a size")
    if is_factory(node):
        return []
    # Whatever else could be called might have effects.
    home = str(getattr(node.target, "__module__", None) or "torch").partition(".")[0]
    is_known = node.op == "call_method" or home in ("torch", "_operator") or node.target is getattr
    is_known &= not isinstance(node.target, torch._ops.OperatorBase)
    if not operands or not (is_known or is_own(node)):
        raise TypeError("it is none of the functions that a fused function has")

    def call(*stand_ins: Traced) -> tuple[Any, list[Node]]:
        rest = iter(stand_ins)
        values = {
            x: tree_map_only(torch.Tensor, lambda _: next(rest), value_of(x)) for x in operands
        }
        before = {x: each.node for x, each in values.items() if isinstance(each, Traced)}
        arguments, keywords = map_arg(
            (node.args, node.kwargs), lambda x: values[x] if x in values else hint_of(value_of(x))
        )
        function = node.target
        if isinstance(function, str):
            function, arguments = getattr(arguments[0], function), arguments[1:]
        result = function(*arguments, **keywords)
        return result, [x for x, old in before.items() if values[x].node != old]

    _, (result, updated) = traced(call, list(map(hinted_layout, tensors)), ())
    given = [] if node.target is operator.setitem else tree_leaves(result)
    if not all(isinstance(x, Traced) for x in given):
        raise TypeError("it gives what is no tensor")
    found = [(tuple(x.shape), x.dtype) for x in given]
    if found != [(tuple(map(hint_of, x.shape)), x.dtype) for x in tensors_of(node)]:
        raise TypeError(f"it would give {found} for {expected}")
    return list(updated)
