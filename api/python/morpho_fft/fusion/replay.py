"""A finished trace: what runs it for this call, and for later ones while it holds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from morpho_fft._core import overlap
from morpho_fft._frameworks import Array, Framework
from morpho_fft.fusion import nests
from morpho_fft.fusion.numbers import Number
from morpho_fft.fusion.state import State
from morpho_fft.fusion.trace import TRACING, History, Trace
from morpho_fft.traced.array import Traced
from morpho_fft.traced.elementwise import traced


class Call(NamedTuple):
    """The parts of one call."""

    framework: Framework
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    # The arrays among those as they were given, and as kernels can read them.
    given: list[Array]
    arrays: list[Array]
    floats: list[Any]
    objects: list[Any]
    # The subclass of arrays that its results have, if any.
    subclass: type | None


# All that a result may be made of: the graph's results, the arrays as given, and the numbers.
type Outcome = tuple[tuple[Array, ...], list[Array], list[Any]]


class Replay:
    """Making one traces `function` for `call`. Then `first()` gives that call's result."""

    def __init__(self, function: Callable[..., Any], call: Call, history: History) -> None:
        self.state = State([function, *call.objects])
        framework = self._framework = call.framework
        trace = Trace(framework, call.arrays, call.floats, history)
        self._arithmetic = trace.arithmetic
        versions = self._versions_of_aliases(call)
        starts = [x.node for x in trace.arguments]
        # The same array twice is one, which matters to an update.
        firsts = {id(x): symbol for x, symbol in reversed(list(zip(call.given, trace.arguments)))}
        symbols = (firsts[id(x)] for x in call.given)
        floats = (Number(trace.arithmetic, place, traced) for place in range(len(call.floats)))
        copies: list[tuple[Any, Any]] = []
        arguments, keywords = nests.with_stand_ins(
            (call.arguments, call.keywords), symbols, floats, copies
        )
        copies.pop()
        containers = [
            (one, made, list(made.items() if isinstance(made, dict) else made))
            for one, made in copies
        ]
        token = TRACING.set(trace)
        try:
            with framework.watching(trace):
                result = function(*arguments, **keywords)
            if versions != self._versions_of_aliases(call):
                raise ValueError(
                    "a fused function cannot change one of its arguments through another name; "
                    "update the argument itself"
                )
            self._outputs: list[Traced] = []
            self._makers: dict[int, Callable[[Outcome], Any]] = {}
            self._trace: Trace | None = trace
            # For each argument that was updated, the output that has its values.
            self.updates = [
                (index, self._output(x))
                for index, x in enumerate(trace.arguments)
                if x.node != starts[index]
            ]
            self._changed = [
                (one, made) for one, made, items in containers if _differs(made, items)
            ]
            self._result, self._build = result, nests.builder_of(result, self._maker)
            self.state.rewrite(self._note)
            for each in result, *[made for _, made in self._changed]:
                self._note(each)
            self.compiled = trace.compile(self._outputs) if self._outputs else None
        except BaseException:
            # No stand-in may outlive its trace.
            self.state.restore()
            raise
        finally:
            TRACING.reset(token)
        self.captured, self.captured_layouts = trace.captured, trace.layouts[len(call.arrays) :]
        self._conditions = trace.conditions
        self.once = trace.once or self._build is None or bool(self._changed)
        self.once |= not (self.state.holds() and trace.captures_hold())

    def _versions_of_aliases(self, call: Call) -> list[Any]:
        framework = call.framework
        return [framework.version(x) for x in self._aliases(call.arrays) if framework.shows_writes]

    def _aliases(self, arrays: list[Array]) -> list[Array]:
        """The arrays of the state that share memory with any of `arrays`."""
        framework = self._framework
        own = [x for x in self.state.arrays if framework.has(x)]
        return [
            x for x in own if any(overlap(framework.memory(x), framework.memory(y)) for y in arrays)
        ]

    def _output(self, x: Traced) -> int:
        self._outputs.append(x)
        return len(self._outputs) - 1

    def _maker(self, x: Any) -> Callable[[Outcome], Any]:
        """What gives the value of a stand-in, once the graph has run."""
        assert self._trace is not None
        if type(x) is Number:
            place = x.place
            return lambda outcome: outcome[2][place]
        if id(x) not in self._makers:
            indices = [index for index, each in enumerate(self._trace.arguments) if each is x]
            if indices:
                self._makers[id(x)] = lambda outcome: outcome[1][indices[0]]
            else:
                number = self._output(traced(x))
                self._makers[id(x)] = (
                    (lambda outcome: outcome[0][number][()])
                    if x.is_scalar
                    else (lambda outcome: outcome[0][number])
                )
        return self._makers[id(x)]

    def _note(self, value: Any) -> Any:
        for x in nests.stand_ins_of(value):
            self._maker(x)
        return value

    def first(self, call: Call) -> Any:
        """The result of the call that was traced. What that stored outside becomes real."""
        assert self._trace is not None
        outcome = self._run(call.given, self._trace.arrays, self._arithmetic.values, call.subclass)

        def real(value: Any) -> Any:
            return nests.replaced(value, lambda x: self._maker(x)(outcome))

        self.state.rewrite(real)
        for original, made in self._changed:
            original.clear()
            (original.update if isinstance(made, dict) else original.extend)(real(made))
        result = real(self._result)
        self._forget()
        return result

    def _forget(self) -> None:
        self._trace, self._result, self._outputs, self._makers, self._changed = (
            None,
            None,
            [],
            {},
            [],
        )

    def again(self, call: tuple[Any, ...]) -> tuple[Any] | None:
        """The result of a later Call of the same signature; None if it must be traced."""
        framework, _, _, given, arrays, floats, _, subclass = call
        if not self.state.holds():
            return None
        for condition in self._conditions:
            if not condition():
                return None
        values = self._arithmetic.again(floats) if floats else self._arithmetic.values
        if values is None:
            return None
        if self.captured:
            captured = list(map(framework.readable, self.captured))
            if list(map(framework.layout, captured)) != self.captured_layouts:
                return None
            arrays = arrays + captured
        assert self._build is not None
        return (self._build(self._run(given, arrays, values, subclass)),)

    def _run(
        self, given: list[Array], arrays: list[Array], values: list[Any], subclass: type | None
    ) -> Outcome:
        framework, places = self._framework, self._arithmetic.scalars
        if self.updates:
            arrays = self._before_updates(given, arrays)
        scalars = [values[place] for place in places] if places else []
        results = () if self.compiled is None else self.compiled.call(framework, arrays, scalars)
        if subclass is not None:
            results = tuple([framework.as_kind(x, subclass) for x in results])
        for index, number in self.updates:
            given[index][...] = results[number]
        return results, given, values

    def _before_updates(self, given: list[Array], arrays: list[Array]) -> list[Array]:
        """`arrays`, with a copy of each that will be updated if a gradient needs it."""
        framework, arrays = self._framework, list(arrays)
        recorded = any(map(framework.intercepts, arrays))
        for index, _ in self.updates:
            x = given[index]
            others = [
                y for y in given if y is not x and overlap(framework.memory(x), framework.memory(y))
            ]
            if others or self._aliases([x]):
                raise ValueError(
                    "a fused function cannot update an argument that shares memory with another "
                    "array that it may read; pass one array, and take the views within the function"
                )
            for place, y in enumerate(given):
                if recorded and y is x:
                    arrays[place] = framework.copy(arrays[place])
        return arrays


def _differs(container: Any, items: list[Any]) -> bool:
    if isinstance(container, dict):
        return list(container) != [key for key, _ in items] or any(
            container[key] is not item for key, item in items
        )
    return len(container) != len(items) or any(new is not old for new, old in zip(container, items))
