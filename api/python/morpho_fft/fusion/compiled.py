"""A graph that is ready to run on a framework's arrays."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from morpho_fft import _native
from morpho_fft._caches import making_room
from morpho_fft._core import Prepared, operator_of
from morpho_fft._frameworks import Array, Framework

if TYPE_CHECKING:
    from morpho_fft._native import Layout


class Compiled(Prepared):
    """A graph for one device, whose inputs have `layouts`."""

    def __init__(self, operation: _native.Operation, layouts: tuple[Layout, ...]) -> None:
        super().__init__(operation, layouts[0])
        self.layouts = layouts
        self._adjoints: dict[Any, Compiled] = {}
        self._independent: dict[tuple[bool, ...], list[int]] = {}

    @functools.cached_property
    def dependents(self) -> list[frozenset[int]]:
        """For each input, the outputs from which a gradient passes to it."""
        return [frozenset(self.operation.dependents(index)) for index in range(len(self.layouts))]

    def independent(self, needed: tuple[bool, ...]) -> list[int]:
        """The outputs from which no gradient passes to any of the inputs that are `needed`."""
        if (outputs := self._independent.get(needed)) is None:
            reached = frozenset().union(*itertools.compress(self.dependents, needed))
            outputs = self._independent[needed] = sorted(set(range(len(self.outputs))) - reached)
        return outputs

    def adjoint(self, gradients: tuple[Layout | None, ...], wanted: tuple[int, ...]) -> Compiled:
        """From its inputs and those `gradients` of its results to those of the inputs `wanted`."""
        if (adjoint := self._adjoints.get((gradients, wanted))) is None:
            operation = making_room(self.operation.adjoint)(gradients, wanted)
            layouts = self.layouts + tuple([each for each in gradients if each is not None])
            adjoint = self._adjoints[gradients, wanted] = Compiled(operation, layouts)
        return adjoint

    def whole_adjoint(self) -> Compiled:
        """That from packed gradients of all results that have one, to all inputs that have one."""
        wanted = tuple([index for index, outputs in enumerate(self.dependents) if outputs])
        if not wanted:
            raise ValueError("no result of the function has a gradient")
        constant = self.independent((True,) * len(self.layouts))
        gradients: list[Layout | None] = [
            None if index in constant else (shape, (), dtype, False, *self.device)
            for index, (shape, dtype) in enumerate(self.outputs)
        ]
        return self.adjoint(tuple(gradients), wanted)

    def call(self, framework: Framework, arrays: Sequence[Array], scalars: list[float]) -> Any:
        """Its results, so that the framework can differentiate them if it needs to."""
        for x in arrays:
            if framework.intercepts(x):
                return operator_of("record")(self, arrays, scalars)
        return self.run(framework, arrays[0], list(map(framework.address, arrays)), scalars)
