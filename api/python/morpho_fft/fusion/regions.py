"""Which operations of a framework's program become regions, and in what order all of them then run.

Operations that Morpho can say are put off, in groups that share storages, until one that it cannot
say touches one of those. So nothing moves past what might change or need its values, whatever that
does. Of a group, the transforms and the complex arithmetic are taken, with what lies between them
and what can join their first or last pass.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

type Storages = set[Hashable]


@dataclasses.dataclass(eq=False)
class Step:
    """One operation, which the framework knows as `source`."""

    source: Any
    operands: list[Step]
    # The storages that it may read or write; None if it may change anything.
    touched: Storages | None
    # Those that it updates; None if Morpho cannot say it.
    written: Storages | None = None
    created: Storages = dataclasses.field(default_factory=set)
    # The elements of its largest result.
    size: int = 0
    # Whether it is worth a region.
    is_wanted: bool = False
    # Whether it takes an item from its operand, which is a tuple.
    is_item: bool = False
    users: list[Step] = dataclasses.field(default_factory=list)

    def __post_init__(self) -> None:
        for operand in self.operands:
            operand.users.append(self)


def _parts(group: list[Step]) -> tuple[list[Step], list[Step], list[Step]]:
    """Its steps that run before its region, within it, and after it."""
    if not any(step.is_wanted for step in group):
        return group, [], []
    written: Storages = set().union(*[step.written or () for step in group])
    seeds = {step for step in group if step.is_wanted or written.intersection(step.touched or ())}
    below, taken, after = set(seeds), set(seeds), set[Step]()
    for step in group:
        if below.intersection(step.operands):
            below.add(step)
    for step in reversed(group):
        if step in below and taken.intersection(step.users):
            taken.add(step)
    for step in [each for each in group if each in below and each not in taken]:
        largest = max([each.size for each in taken.intersection(step.operands)], default=0)
        joins = after.isdisjoint(step.operands) and step.size <= largest
        (taken if joins else after).add(step)
    for step in reversed(group):
        if step not in below and step.users and taken.issuperset(step.users):
            taken.add(step)
    taken -= {step for step in group if step.is_item and taken.isdisjoint(step.operands)}
    return (
        [step for step in group if step not in taken and step not in after],
        [step for step in group if step in taken],
        [step for step in group if step in after],
    )


def arranged(
    steps: Sequence[Step], make: Callable[[list[Any]], Any]
) -> Iterator[tuple[list[Any], Any]]:
    """Their sources in an order that means the same: those of a region, with what `make` gives for
    them; and each of the others, with None. `make` gives None if it cannot say them together.
    """
    places = {step: place for place, step in enumerate(steps)}
    groups: list[tuple[list[Step], Storages]] = []
    own: Storages = set()

    def left(some: Sequence[Step]) -> list[tuple[list[Any], Any]]:
        return [([step.source], None) for step in some]

    def closed(members: list[Step]) -> Iterator[tuple[list[Any], Any]]:
        group = sorted(members, key=places.__getitem__)
        own.difference_update(*[step.created for step in group])
        before, taken, after = _parts(group)
        sources = [step.source for step in taken]
        if taken and (made := make(sources)) is not None:
            yield from [*left(before), (sources, made), *left(after)]
        elif not taken or len(group) == 1:
            yield from left(group)
        else:
            yield from arranged(group[: len(group) // 2], make)
            yield from arranged(group[len(group) // 2 :], make)

    for step in steps:
        touched = step.touched
        met = [each for each in groups if touched is None or touched & each[1]]
        groups = [each for each in groups if not (touched is None or touched & each[1])]
        members = [member for group, _ in met for member in group]
        is_parted = step.is_item and step.operands[0] not in members
        if touched and step.written is not None and step.written <= own and not is_parted:
            groups.append(([*members, step], touched.union(*[each for _, each in met])))
            own |= step.created
        else:
            for group, _ in met:
                yield from closed(group)
            yield from left([step])
    for group, _ in groups:
        yield from closed(group)
