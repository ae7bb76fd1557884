"""A jaxpr, with one equation in the place of each region."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal, Primitive, Var

from morpho_fft import _native
from morpho_fft.fusion.regions import Step, arranged
from morpho_fft.fusion.trace import REFUSALS
from morpho_fft.jax.equations import graph_of

# From a region and its graph, to the primitive and the parameters that compute it.
type Maker = Callable[[Jaxpr, _native.Graph], tuple[Primitive, dict[str, Any]]]

# A turn of a loop takes at most so many of its steps, and so many equations.
_MOST_STEPS, _MOST_EQUATIONS = 16, 2048


def _variables(atoms: Sequence[Any]) -> list[Var]:
    return list(dict.fromkeys([each for each in atoms if not isinstance(each, Literal)]))


def _is_plain_call(equation: JaxprEqn) -> bool:
    """Whether it is a jit that states nothing more, as those of jax.numpy do."""
    if equation.primitive.name != "jit" or equation.params["jaxpr"].consts or equation.effects:
        return False
    shardings = [*equation.params["in_shardings"], *equation.params["out_shardings"]]
    return all(type(each).__name__ == "UnspecifiedValue" for each in shardings)


def _inlined(jaxpr: Jaxpr, names: dict[Any, Any], equations: list[JaxprEqn]) -> list[Any]:
    """Adds its equations, with new variables, no plain calls and no loops of one turn. Gives its results."""

    def named(atoms: Sequence[Any]) -> list[Any]:
        return [each if isinstance(each, Literal) else names.get(each, each) for each in atoms]

    for equation in jaxpr.eqns:
        operands = named(equation.invars)
        if _is_plain_call(equation):
            called = equation.params["jaxpr"].jaxpr
            results = _inlined(called, dict(zip(called.invars, operands)), equations)
        elif (steps := _steps_of(equation)) and steps == equation.params["length"]:
            results = _stepped(equation.params["jaxpr"].jaxpr, operands, steps, equations)
        else:
            results = [Var(each.aval) for each in equation.outvars]
            equations.append(equation.replace(invars=operands, outvars=results))
        names.update(zip(equation.outvars, results))
    return named(jaxpr.outvars)


def _stepped(
    body: Jaxpr, operands: Sequence[Any], steps: int, equations: list[JaxprEqn]
) -> list[Any]:
    """Adds those of so many steps. The last `operands` are the state, and it gives the new one."""
    names, state = dict(zip(body.invars, operands)), list[Any]()
    for _ in range(steps):
        state = _inlined(body, names | dict(zip(body.invars[::-1], state[::-1])), equations)
    return state


def _steps_of(loop: JaxprEqn) -> int:
    """How many a turn of `loop` should take; 0 unless it is a scan that only steps a state, all in Morpho.

    The end of one step can then share a pass with the next, and XLA copies the state less often.
    """
    if loop.primitive.name != "scan" or not _has_transform(closed := loop.params["jaxpr"]):
        return 0
    body, length = closed.jaxpr, loop.params["length"]
    pairs = zip([*loop.invars, *loop.outvars], [*body.invars, *body.outvars])
    if closed.consts or any(outer.aval.shape != inner.aval.shape for outer, inner in pairs):
        return 0
    equations: list[JaxprEqn] = []
    state = _inlined(body, {}, equations)
    try:
        graph_of(body.invars, equations, _variables(state))
    except REFUSALS:
        return 0
    most = min(_MOST_STEPS, _MOST_EQUATIONS // len(equations), length)
    return max([each for each in range(1, most + 1) if length % each == 0], default=0)


def _unrolled(loop: JaxprEqn) -> JaxprEqn:
    """`loop` with those to a turn."""
    if (steps := _steps_of(loop)) < 2:
        return loop
    body, equations = loop.params["jaxpr"].jaxpr, list[JaxprEqn]()
    state = _stepped(body, body.invars, steps, equations)
    turn = ClosedJaxpr(body.replace(eqns=equations, outvars=state), [])
    return loop.replace(
        params=loop.params | {"jaxpr": turn, "length": loop.params["length"] // steps}
    )


def _step_of(equation: JaxprEqn, makers: dict[Var, Step], reduces: bool) -> Step:
    operands = _variables(equation.invars)
    step = Step(
        equation,
        [makers[each] for each in operands if each in makers],
        {*operands, *equation.outvars},
    )
    try:
        if not reduces and equation.primitive.name.startswith(("reduce_", "arg", "dot_")):
            raise TypeError("XLA may shard the axis that it reduces")
        graph_of(operands, [equation], equation.outvars)
    except REFUSALS as error:
        _native.log_regions(f"left {equation.primitive}: {error}")
        return step
    # XLA fuses complex arithmetic by itself.
    step.written, step.is_wanted = set(), equation.primitive.name == "fft"
    step.size = max(each.aval.size for each in equation.outvars)
    return step


def _has_transform(value: Any) -> bool:
    """Whether a jaxpr, or any other parameter, has one at any depth."""
    if type(value) is tuple:
        return any(map(_has_transform, value))
    return isinstance(value, (ClosedJaxpr, Jaxpr)) and any(
        each.primitive.name == "fft" or _has_transform(tuple(each.params.values()))
        for each in value.eqns
    )


def _within(value: Any, maker: Maker) -> Any:
    """A parameter, with its jaxprs rewritten."""
    if not _has_transform(value):
        return value
    if type(value) is tuple:
        return tuple([_within(each, maker) for each in value])
    if isinstance(value, ClosedJaxpr):
        return ClosedJaxpr(rewritten(value.jaxpr, maker), value.consts)
    return rewritten(value, maker)


def rewritten(jaxpr: Jaxpr, maker: Maker, reduces: bool = True) -> Jaxpr:
    """`jaxpr` with its regions, and those of its loops and branches, as `maker` has them.

    Unless it `reduces`, they have no reductions.
    """
    if not _has_transform(jaxpr):
        return jaxpr
    equations: list[JaxprEqn] = []
    outputs = _inlined(jaxpr, {}, equations)
    steps, makers = {}, dict[Var, Step]()
    for equation in equations:
        steps[id(equation)] = step = _step_of(equation, makers, reduces)
        makers |= dict.fromkeys(equation.outvars, step)
    Step(None, [makers[each] for each in _variables(outputs) if each in makers], None)

    def region(taken: list[JaxprEqn]) -> list[JaxprEqn] | None:
        inside = {steps[id(each)] for each in taken}
        users = {user for step in inside for user in step.users} - inside
        read = {
            x for user in users for x in _variables(user.source.invars if user.source else outputs)
        }
        results = [x for each in taken for x in each.outvars if x in read]
        inputs = _variables([x for each in taken for x in each.invars])
        inputs = [x for x in inputs if makers.get(x) not in inside]
        names = ", ".join(each.primitive.name for each in taken)
        if not (results and inputs):
            return None if results else []
        try:
            part = Jaxpr(
                [], inputs, results, taken, debug_info=jaxpr.debug_info.with_unknown_names()
            )
            primitive, parameters = maker(part, graph_of(inputs, taken, results))
        except REFUSALS as error:
            _native.log_regions(f"left {names} as one region: {error}")
            return None
        _native.log_regions(f"took {names}")
        return [taken[-1].replace(inputs, results, primitive, parameters)]

    def new_equations() -> Iterator[JaxprEqn]:
        for sources, made in arranged(list(steps.values()), region):
            if made is not None:
                yield from made
            elif "region" in sources[0].params:
                yield sources[0]
            else:
                other = _unrolled(sources[0])
                yield other.replace(
                    params={name: _within(each, maker) for name, each in other.params.items()}
                )

    return jaxpr.replace(eqns=list(new_equations()), outvars=outputs)
