"""A graph that is ready to run on a framework's arrays."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from morpho_fft import _native
from morpho_fft._caches import making_room
from morpho_fft._core import Prepared
from morpho_fft._frameworks import Array, Framework

if TYPE_CHECKING:
    from morpho_fft._native import Layout


_KEPT_BATCHES = 8


def packed(shape: tuple[int, ...], dtype: str, kind: str, ordinal: int) -> Layout:
    """That of such an array in row-major order."""
    strides = tuple([math.prod(shape[axis + 1 :]) for axis in range(len(shape))])
    return shape, strides, dtype, False, kind, ordinal


def wanted_of(framework: Framework, arrays: Sequence[Array]) -> tuple[int, ...]:
    """The places of those that need their gradients."""
    return tuple([place for place, x in enumerate(arrays) if framework.intercepts(x)])


class Dependents:
    """For each input of a graph, those of its `results` from which a gradient passes to it."""

    def __init__(self, outputs: Iterable[Iterable[int]], results: int) -> None:
        self._outputs, self._results = list(map(frozenset, outputs)), results
        self._independent: dict[tuple[bool, ...], list[int]] = {}

    def independent(self, needed: tuple[bool, ...]) -> list[int]:
        """The results from which no gradient passes to any of the inputs that are `needed`."""
        if (outputs := self._independent.get(needed)) is None:
            reached = frozenset[int]().union(*itertools.compress(self._outputs, needed))
            outputs = self._independent[needed] = sorted(set(range(self._results)) - reached)
        return outputs

    def reached(self, needed: tuple[bool, ...], gradients: Sequence[Any]) -> tuple[int, ...]:
        """The inputs that are `needed`, and to which one of those `gradients` passes that is not None."""
        used = [index for index, gradient in enumerate(gradients) if gradient is not None]
        inputs = itertools.compress(enumerate(self._outputs), needed)
        return tuple([index for index, outputs in inputs if not outputs.isdisjoint(used)])


class Tangent(NamedTuple):
    """From a graph's inputs, zeros like its `outputs`, and tangents of its `inputs`, to theirs."""

    compiled: Compiled
    inputs: tuple[int, ...]
    outputs: list[int]


class Compiled(Prepared):
    """A graph for one device, whose inputs have `layouts`. It may save arrays for the gradients of those `wanted`."""

    def __init__(
        self,
        operation: _native.Operation,
        layouts: tuple[Layout, ...],
        wanted: tuple[int, ...] = (),
    ) -> None:
        super().__init__(operation, layouts[0])
        self.layouts, self.wanted = layouts, wanted
        # Of its outputs, those that are not saved.
        self.results = len(self.outputs) - operation.saved
        self._variants: dict[tuple[int, ...], Compiled] = {}
        self._adjoints: dict[Any, Compiled] = {}
        self._batches: dict[Any, Compiled] = {}

    @classmethod
    def of(
        cls, graph: _native.Graph, layouts: tuple[Layout, ...], wanted: tuple[int, ...]
    ) -> Compiled:
        """Plans and compiles one."""
        return cls(making_room(graph.compile)(layouts[0], wanted), layouts, wanted)

    def wanting(self, wanted: tuple[int, ...]) -> Compiled:
        """The same graph, for the gradients of those inputs."""
        if wanted == self.wanted or not (wanted or self.results < len(self.outputs)):
            return self
        if wanted not in self._variants:
            self._variants[wanted] = self.of(self.operation.graph, self.layouts, wanted)
        return self._variants[wanted]

    @functools.cached_property
    def dependents(self) -> Dependents:
        """How its gradients pass."""
        return Dependents(map(self.operation.dependents, range(len(self.layouts))), self.results)

    def packed(self, output: int) -> Layout:
        """The layout of that one."""
        return packed(*self.outputs[output], *self.device)

    def adjoint(
        self, gradients: tuple[Layout | None, ...], wanted: tuple[int, ...], uses_saved: bool
    ) -> Compiled:
        """From its inputs, those `gradients` of its results, and what it saved, to those of the inputs `wanted`."""
        saved = range(self.results, len(self.outputs)) if uses_saved else range(0)
        if (adjoint := self._adjoints.get((gradients, wanted, saved))) is None:
            operation = making_room(self.operation.adjoint)(gradients, wanted, uses_saved)
            given = [each for each in gradients if each is not None]
            layouts = *self.layouts, *given, *map(self.packed, saved)
            adjoint = self._adjoints[gradients, wanted, saved] = Compiled(operation, layouts)
        return adjoint

    def whole_adjoint(self) -> Compiled:
        """That from packed gradients of all results that have one, to the inputs wanted, or else all."""
        every = tuple([not self.wanted or each in self.wanted for each in range(len(self.layouts))])
        constant = self.dependents.independent(every)
        gradients = [
            None if index in constant else self.packed(index) for index in range(self.results)
        ]
        if not (wanted := self.dependents.reached(every, gradients)):
            raise ValueError("no result of the function has a gradient")
        return self.adjoint(tuple(gradients), self.wanted or wanted, True)

    def tangent(self, layouts: Sequence[Layout | None]) -> Tangent | None:
        """That for tangents of its inputs with `layouts`; None if those move no result.

        The adjoint is linear in its gradients, so its own adjoint in those gives the tangents.
        """
        moving, count = tuple([each is not None for each in layouts]), len(self.layouts)
        outputs = sorted(set(range(self.results)) - set(self.dependents.independent(moving)))
        if not outputs:
            return None
        gradients = [self.packed(each) if each in outputs else None for each in range(self.results)]
        inputs = self.dependents.reached(moving, gradients)
        places = tuple(range(count, count + len(outputs)))
        adjoint = self.adjoint(tuple(gradients), inputs, False)
        given = tuple([layouts[each] for each in inputs])
        return Tangent(adjoint.adjoint(given, places, False), inputs, outputs)

    def batched(self, count: int, layouts: tuple[Layout | None, ...]) -> Compiled:
        """For `count` calls, along a new first axis of its results and of the inputs that have `layouts`."""
        if (batch := self._batches.get((count, layouts))) is None:
            every = tuple([new or old for new, old in zip(layouts, self.layouts)])
            batch = self.of(self.operation.graph.batched(count, layouts), every, ())
            self._batches = {(count, layouts): batch} | dict(
                list(self._batches.items())[:_KEPT_BATCHES]
            )
        return batch

    def call(self, framework: Framework, arrays: Sequence[Array], scalars: list[float]) -> Any:
        """Its results, so that the framework can differentiate them if it needs to."""
        if wanted := wanted_of(framework, arrays):
            return framework.operator("record")(self, wanted, arrays, scalars)
        plain = self.wanting(()) if self.wanted else self
        return plain.run(framework, arrays[0], list(map(framework.address, arrays)), scalars)
