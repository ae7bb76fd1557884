"""A graph that is ready to run on a framework's arrays."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from morpho_fft import _native
from morpho_fft._caches import making_room
from morpho_fft._core import operator_of, warn_if_simulated
from morpho_fft._frameworks import Array, Framework

if TYPE_CHECKING:
    from morpho_fft._native import Layout


class Compiled:
    """A graph for one device, whose inputs have `layouts`."""

    def __init__(self, fused: _native.Fused, layouts: tuple[Layout, ...]) -> None:
        warn_if_simulated(fused)
        self.fused, self.outputs, self.work_bytes = fused, fused.outputs, fused.work_bytes
        self.layouts, self._device = layouts, layouts[0][4:]
        self._adjoints: dict[Any, Compiled] = {}
        self._independent: dict[tuple[bool, ...], list[int]] = {}

    @functools.cached_property
    def dependents(self) -> list[frozenset[int]]:
        """For each input, the outputs from which a gradient passes to it."""
        return [frozenset(self.fused.dependents(index)) for index in range(len(self.layouts))]

    def independent(self, needed: tuple[bool, ...]) -> list[int]:
        """The outputs from which no gradient passes to any of the inputs that are `needed`."""
        if (outputs := self._independent.get(needed)) is None:
            reached = frozenset().union(*itertools.compress(self.dependents, needed))
            outputs = self._independent[needed] = sorted(set(range(len(self.outputs))) - reached)
        return outputs

    def adjoint(self, gradients: tuple[Layout | None, ...], wanted: tuple[int, ...]) -> Compiled:
        """From its inputs and those `gradients` of its results to those of the inputs `wanted`."""
        if (adjoint := self._adjoints.get((gradients, wanted))) is None:
            fused = making_room(self.fused.adjoint)(gradients, wanted)
            layouts = self.layouts + tuple([each for each in gradients if each is not None])
            adjoint = self._adjoints[gradients, wanted] = Compiled(fused, layouts)
        return adjoint

    def whole_adjoint(self) -> Compiled:
        """That from packed gradients of all results that have one, to all inputs that have one."""
        wanted = tuple([index for index, outputs in enumerate(self.dependents) if outputs])
        if not wanted:
            raise ValueError("no result of the function has a gradient")
        constant = self.independent((True,) * len(self.layouts))
        gradients: list[Layout | None] = [
            None if index in constant else (shape, (), dtype, False, *self._device)
            for index, (shape, dtype) in enumerate(self.outputs)
        ]
        return self.adjoint(tuple(gradients), wanted)

    def call(self, framework: Framework, arrays: Sequence[Array], scalars: list[float]) -> Any:
        """As `run`, but so that the framework can differentiate it if it needs to."""
        for x in arrays:
            if framework.intercepts(x):
                return operator_of("record")(self, arrays, scalars)
        return self.run(framework, arrays, scalars)

    @making_room
    def run(self, framework: Framework, arrays: Sequence[Array], scalars: list[float]) -> Any:
        """Its results, as a tuple."""
        like, (kind, ordinal) = arrays[0], self._device
        address, empty = framework.address, framework.empty
        results = tuple([empty(like, shape, dtype) for shape, dtype in self.outputs])
        inputs, outputs = [address(x) for x in arrays], [address(x) for x in results]
        if not kind:
            self.fused.run_on_host(inputs, outputs, scalars)
            return results
        work = empty(like, (self.work_bytes,), "uint8") if self.work_bytes else None
        place = 0 if work is None else address(work)
        self.fused.enqueue(inputs, outputs, scalars, place, framework.stream(ordinal))
        if not framework.has_streams:
            self.fused.wait()
        return results
