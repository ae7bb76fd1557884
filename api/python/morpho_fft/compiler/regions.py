"""Which nodes of Dynamo's graph become regions, and in what order all of them then run.

Nodes that Morpho can say are put off, in groups that share storages, until a node that it cannot
say touches one of those. So nothing moves past what might change or need its values, whatever that
does. Of a group, the transforms and the complex arithmetic are taken, with what lies between them
and what can join their first or last pass.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import torch
from torch.fx import Node

from morpho_fft.compiler.nodes import (
    Storages,
    hint_of,
    is_plain,
    is_view,
    is_wanted,
    storages_of,
    tensors_of,
    value_of,
)

# A node that stays as it is, or the nodes of a region with what was made of them.
type Step = Node | tuple[list[Node], Any]


def _touched(node: Node) -> Storages | None:
    """The storages that it may read or write; None if it may change anything."""
    nodes = node, *node.all_input_nodes
    if node.op == "call_module" or not all(map(is_plain, tensors_of(*nodes))):
        return None
    is_number = isinstance(value_of(node), (torch.SymInt, torch.SymFloat, torch.SymBool))
    return storages_of(*nodes) if tensors_of(*nodes) or is_number else None


def created(nodes: Iterable[Node]) -> Storages:
    """The storages that those make."""
    return storages_of(*[node for node in nodes if not is_view(node)])


def _size(*nodes: Node) -> int:
    return max([hint_of(x.numel()) for x in tensors_of(*nodes)], default=0)


def _parts(group: list[Node], written: Storages) -> tuple[list[Node], list[Node], list[Node]]:
    """Its nodes that run before its region, within it, and after it."""
    seeds = set(filter(is_wanted, group))
    if not seeds:
        return group, [], []
    seeds |= {node for node in group if written & storages_of(node, *node.all_input_nodes)}
    below, taken, after = set(seeds), set(seeds), set[Node]()
    for node in group:
        if below.intersection(node.all_input_nodes):
            below.add(node)
    for node in reversed(group):
        if node in below and taken.intersection(node.users):
            taken.add(node)
    for node in [each for each in group if each in below - taken]:
        operands = taken.intersection(node.all_input_nodes)
        joins = not after.intersection(node.all_input_nodes) and _size(node) <= _size(*operands)
        (taken if joins else after).add(node)
    for node in reversed(group):
        if node not in below and node.users and taken.issuperset(node.users):
            taken.add(node)
    # The items of a tuple go with it.
    taken -= {node for node in group if _is_item(node, set(group) - taken)}
    return (
        [node for node in group if node not in taken and node not in after],
        [node for node in group if node in taken],
        [node for node in group if node in after],
    )


def _is_item(node: Node, tuples: set[Node]) -> bool:
    whole = node.args[0] if node.target is operator.getitem else None
    return (
        isinstance(whole, Node) and whole in tuples and isinstance(value_of(whole), (tuple, list))
    )


def steps_of(
    nodes: list[Node], writes: Mapping[Node, list[Node]], make: Callable[[list[Node]], Any]
) -> Iterator[Step]:
    """An order of `nodes` that means the same.

    `writes` has each that Morpho can say, and the operands that it updates. `make` gives None if it
    cannot say a region whole.
    """
    places = {node: place for place, node in enumerate(nodes)}
    groups: list[tuple[list[Node], Storages]] = []
    own: Storages = set()

    def closed(group: list[Node]) -> Iterator[Step]:
        own.difference_update(created(group))
        before, taken, after = _parts(
            group, storages_of(*[x for node in group for x in writes[node]])
        )
        if not taken or (made := make(taken)) is not None:
            yield from [*before, (taken, made), *after] if taken else before
        elif len(group) == 1:
            yield from group
        else:
            for half in group[: len(group) // 2], group[len(group) // 2 :]:
                yield from steps_of(half, writes, make)

    for node in nodes:
        touched = set() if node.op in ("placeholder", "get_attr") else _touched(node)
        met = [each for each in groups if touched is None or touched & each[1]]
        groups = [each for each in groups if not (touched is None or touched & each[1])]
        members = [member for group, _ in met for member in group]
        joins = node in writes and storages_of(*writes[node]) <= own
        if touched and joins and not _is_item(node, set(node.all_input_nodes) - set(members)):
            groups.append(([*members, node], touched.union(*[each for _, each in met])))
            own |= created([node])
            continue
        for group, _ in met:
            yield from closed(sorted(group, key=places.__getitem__))
        yield node
    for group, _ in groups:
        yield from closed(sorted(group, key=places.__getitem__))
