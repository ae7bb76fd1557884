"""A fused function under torch.compile.

It runs between two graphs, unless there must be only one. It is then a node of that. But only Dynamo
knows what the compiled code has done so far to tensors and objects outside a function, so it follows
one that may read those. The back end makes a region of it again.
"""

import functools
from typing import Any

import torch
from torch._dynamo import guards, source
from torch._dynamo.symbolic_convert import InstructionTranslator
from torch.utils._pytree import tree_map_only

from morpho_fft.fusion.fuse import BY_NAME, fuse
from morpho_fft.fusion.state import State

_PLAIN = torch.Tensor, bool, int, float, complex, str, type(None)
_run = torch.compiler.disable(fuse.run)


@torch.compiler.assume_constant_result
def _needs_one_graph() -> bool:
    return bool(InstructionTranslator.current_tx().one_graph)


def _guard(state: State, builder: Any, guard: Any) -> None:
    stack = [guard.user_stack] if hasattr(guard, "_unserializable") else []
    root = builder.guard_manager.root
    root.add_lambda_guard(lambda _: state.holds(), ["what a fused function reads"], *stack)


@torch.compiler.assume_constant_result
def _is_closed(name: str) -> bool:
    """Whether nothing that Dynamo tracks can reach that function. Its state is then guarded."""
    function = BY_NAME[name].__wrapped__
    if getattr(function, "func", function).__module__.startswith("morpho_fft"):
        return True
    state = State([function])
    changed = InstructionTranslator.current_tx().output.side_effects._get_modified_vars()
    if state.opaque or any(map(torch.is_tensor, state.arrays)):
        return False
    if any("Existing" in type(each.mutation_type).__name__ for each in changed):
        return False
    guards.install_guard(source.GlobalStateSource().make_guard(functools.partial(_guard, state)))
    return True


def _is_plain(value: Any) -> bool:
    if type(value) in (tuple, list, dict):
        return all(_is_plain(x) for x in (value.values() if type(value) is dict else value))
    return isinstance(value, _PLAIN)


@torch.compiler.allow_in_graph
def fused_function(name: str, arguments: Any, keywords: Any) -> Any:
    """The node, which PyTorch calls as it traces."""
    function = BY_NAME[name].__wrapped__
    state = State([function])
    given = tree_map_only(torch.SymInt, int, (arguments, keywords))
    arguments, keywords = tree_map_only(torch.SymFloat, float, given)
    # A trace of its own, as it may hold tensors that have no values.
    result = fuse(function).run(tuple(arguments), dict(keywords))
    if not (state.opaque or state.holds()):
        raise RuntimeError("under fullgraph=True a fused function cannot change what is outside it")
    return result


def call(fused: fuse, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """What `fused` gives. Dynamo follows this."""
    if not (torch.compiler.is_dynamo_compiling() and _needs_one_graph()):
        return _run(fused, arguments, keywords)
    if _is_plain((arguments, keywords)) and _is_closed(fused.name):
        return fused_function(fused.name, arguments, keywords)
    return fused.__wrapped__(*arguments, **keywords)
