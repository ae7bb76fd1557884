"""PyTorch's tensors within a fused function: their types, their methods, and what they read."""

from __future__ import annotations

import functools
import importlib
import math
from collections.abc import Sequence
from typing import Any, Self

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

from morpho_fft._frameworks import Symbol
from morpho_fft.fusion.elementwise import apply, joined, traced
from morpho_fft.fusion.trace import Trace, current
from morpho_fft.fusion.traced import FUNCTIONS, Axes, Traced
from morpho_fft.fusion.types import OPERATORS, Types, is_integral, with_parts

# PyTorch's names for NumPy's functions.
_NAMES = {
    **{name: name for name in FUNCTIONS if name not in ("where", "conjugate", "angle")},
    **{function.__name__.rstrip("_"): name for name, function in OPERATORS.items()},
}
_NAMES |= {"abs": "absolute", "neg": "negative", "div": "divide", "true_divide": "divide"}
_NAMES |= {"lt": "less", "le": "less_equal", "eq": "equal", "ne": "not_equal", "gt": "greater"}
_NAMES |= {"ge": "greater_equal", "bitwise_not": "invert", "round": "rint"}
del _NAMES["equal"]
_CASTS = {"half": "float16", "float": "float32", "double": "float64", "bfloat16": "bfloat16"}
_CASTS |= {"cfloat": "complex64", "cdouble": "complex128", "bool": "bool", "byte": "uint8"}
_CASTS |= {"char": "int8", "short": "int16", "int": "int32", "long": "int64"}
# What tells nothing of a tensor's values.
_FORM = {"shape", "ndim", "dtype", "device", "is_cuda", "size", "dim", "numel", "__len__"}


class TorchTypes(Types):
    """PyTorch's rules, under a `default` type, and on a `device` whose autocast may be on."""

    def __init__(self, default: torch.dtype, device: str, autocast: torch.dtype | None) -> None:
        self.default, self._is_gpu = self.name(default), device != "cpu"
        self.device = device if autocast else "cpu"

    @property
    def module(self) -> Any:
        return torch

    def dtype(self, name: str) -> Any:
        return getattr(torch, name)

    def name(self, dtype: Any) -> str:
        return (
            str(dtype).removeprefix("torch.")
            if isinstance(dtype, torch.dtype)
            else super().name(dtype)
        )

    def array(self, name: str, has_no_axes: bool) -> Any:
        with torch._C.DisableTorchFunction():
            return torch.ones(() if has_no_axes else 1, dtype=self.dtype(name), device=self.device)

    def call(self, operation: str, operands: list[Any]) -> Any:
        operation = {"rint": "round", "negative": "neg"}.get(operation, operation)
        with torch._C.DisableTorchFunction():
            try:
                return super().call(operation, operands)
            except RuntimeError as error:
                lacks = "not implemented for '" + ("" if self._is_gpu else "ComplexHalf")
                if lacks not in str(error):
                    raise
                # A GPU has those.
                return super().call(
                    operation, [x.to("meta") if torch.is_tensor(x) else x for x in operands]
                )


torch_types = functools.cache(TorchTypes)


class Watch(TorchFunctionMode):
    """Tells a trace that it holds only once if it computes with a tensor from outside."""

    def __init__(self, trace: Trace) -> None:
        super().__init__()
        self._trace = trace
        self._own: dict[int, torch.Tensor] = {}

    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        result = function(*arguments, **(keywords or {}))
        name = getattr(function, "__name__", "")
        name = function.__self__.__name__ if name == "__get__" else name
        given = tree_leaves((arguments, keywords))
        if name not in _FORM and not any(isinstance(x, Symbol) for x in given):
            tensors = [x for x in given if isinstance(x, torch.Tensor)]
            self._trace.once |= any(id(x) not in self._own for x in tensors)
            self._own |= {id(x): x for x in tree_leaves(result) if isinstance(x, torch.Tensor)}
        return result


def _joined(stacks: bool, tensors: Sequence[Any], dim: int = 0) -> Traced:
    return joined(tensors, dim, stacks=stacks)


def _never(old: int, new: int) -> int:
    raise TypeError("a fused function cannot update a detached tensor; clone it first")


class TracedTensor(Traced):
    """A tensor within a fused function."""

    def __init__(self, trace: Trace, node: int, dtype: str) -> None:
        super().__init__(trace, node, dtype)
        self.shape = torch.Size(self.shape)

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        name, keywords = function.__name__, keywords or {}
        first = arguments[0] if arguments else None
        updates = name == "__setitem__" or (name.endswith("_") and not name.endswith("__"))
        updates |= name.startswith("__i") and name[3:-2] in _NAMES
        if isinstance(keywords.get("out", first if updates else None), torch.Tensor):
            arguments, keywords = tree_map(current().arguments[0].computed, (arguments, keywords))
            return function(*arguments, **keywords)
        if name in ("cat", "concat", "concatenate", "stack"):
            return _joined(name == "stack", *arguments, **keywords)
        if name == "where" and len(arguments) == 3:
            return apply("where", *arguments)
        if name.startswith("fft_") and "freq" not in name and "shift" not in name:
            return getattr(importlib.import_module("morpho_fft.torch"), name[4:])(
                *arguments, **keywords
            )
        member = getattr(cls, name, None)
        if member is None or first is None:
            raise TypeError(
                f"a fused function cannot use torch's {name}; operators and morpho_fft's "
                "functions would serve"
            )
        if isinstance(member, property):
            return getattr(first, name)
        return member(traced(first), *arguments[1:], **keywords)

    def chosen_type(self, dtype: str) -> str:
        default: str = self.trace.types.default
        return (
            super().chosen_type(dtype)
            if is_integral(dtype)
            else with_parts(default, "complex" in dtype)
        )

    def __pos__(self) -> Self:
        return self

    def size(self, dim: int | None = None) -> Any:
        """As PyTorch's."""
        return self.shape if dim is None else self.shape[dim]

    def dim(self) -> int:
        """As PyTorch's."""
        return self.ndim

    def numel(self) -> int:
        """As PyTorch's."""
        return math.prod(self.shape)

    def is_floating_point(self) -> bool:
        """As PyTorch's."""
        return bool(self.dtype.is_floating_point)

    @property
    def is_cuda(self) -> bool:
        """As PyTorch's."""
        return bool(self.device.type == "cuda")

    def clone(self) -> Self:
        """As PyTorch's."""
        return self.copy()

    def contiguous(self) -> Self:
        """As PyTorch's."""
        return self.perhaps_viewed("contiguous", int)

    def view(self, *shape: Any) -> Self:
        """As PyTorch's for a shape."""
        graph, before = self.trace.graph, self.shape
        after = self.reshape(*shape).shape
        return self.viewed(
            lambda node: graph.reshape(node, after), lambda _, new: graph.reshape(new, before)
        )

    def flatten(self, start_dim: int = 0, end_dim: int = -1) -> Self:
        """As PyTorch's."""
        shape = self.shape or (1,)
        start, end = (range(len(shape))[dim] for dim in (start_dim, end_dim))
        return self.reshape(*shape[:start], math.prod(shape[start : end + 1]), *shape[end + 1 :])

    def detach(self) -> Self:
        """As PyTorch's."""
        return self.viewed(self._detached, _never)

    def _detached(self, node: int) -> int:
        return self.trace.graph.apply("detach", [node])

    def conj(self) -> Self:
        """As PyTorch's, which is a view."""
        graph = self.trace.graph
        return self.viewed(
            lambda node: graph.apply("conj", [node]), lambda _, new: graph.apply("conj", [new])
        )

    def resolve_conj(self) -> Self:
        """As PyTorch's."""
        return self.perhaps_viewed("resolve_conj", int)

    def angle(self) -> Traced:
        """As PyTorch's, to which a real -0 is not negative."""
        return apply(
            "angle", self if self.is_complex() or is_integral(self.dtype_name) else self + 0.0
        )

    def to(self, *targets: Any, dtype: Any = None, device: Any = None) -> Self:
        """As PyTorch's, on the function's device."""
        for target in targets:
            dtype = target if isinstance(target, torch.dtype) else getattr(target, "dtype", dtype)
            device = target if isinstance(target, (str, torch.device)) else device
        if device is not None and torch.device(device).type != self.device.type:
            raise TypeError(f"a fused function cannot move a tensor to {device}")
        return self if dtype is None else self.astype(dtype, copy=False)

    type = type_as = to

    def copy_(self, source: Any) -> Self:
        """As PyTorch's."""
        self.assign(source)
        return self

    fill_ = copy_

    def zero_(self) -> Self:
        """As PyTorch's."""
        return self.copy_(0)

    def clip(self, min: Any = None, max: Any = None) -> Traced:
        """As PyTorch's, whose whole gradient passes at a bound."""
        x: Traced = self.copy()
        for name, bound in ("maximum", min), ("minimum", max):
            if bound is not None:
                inside = x >= bound if name == "maximum" else x <= bound
                x = apply("where", inside, x, apply(name, x.like(self._detached(x.node)), bound))
        return x

    clamp = clip

    def swapaxes(self, one: int, other: int) -> Self:
        """As PyTorch's, to which a tensor with no axes has axis 0."""
        if not self.shape and {one, other} <= {0, -1}:
            return self.arranged([])
        return super().swapaxes(one, other)

    def _reduced(self, name: str, dim: Axes, keeps: bool, others: dict[str, Any]) -> Traced:
        dim, keeps = others.pop("axis", dim), others.pop("keepdims", keeps)
        dtype = others.pop("dtype", None)
        for other in others:
            raise TypeError(f"{name}() got an unexpected keyword argument {other!r}")
        # To PyTorch no axes are all, and a tensor with none has axis 0.
        return self.reduced(name, None if dim in ((), []) or not self.shape else dim, keeps, dtype)

    def sum(self, dim: Axes = None, keepdim: bool = False, **others: Any) -> Traced:  # type: ignore[override]
        """As PyTorch's."""
        return self._reduced("sum", dim, keepdim, others)

    def mean(self, dim: Axes = None, keepdim: bool = False, **others: Any) -> Traced:  # type: ignore[override]
        """As PyTorch's."""
        return self._reduced("mean", dim, keepdim, others)

    def transpose(self, *axes: Any) -> Self:
        """As PyTorch's for two axes, and otherwise as NumPy's."""
        return self.swapaxes(*axes) if len(axes) == 2 else super().transpose(*axes)

    def permute(self, *dims: Any) -> Self:
        """As PyTorch's."""
        return super().transpose(*dims)

    def t(self) -> Self:
        """As PyTorch's."""
        return self.T

    def squeeze(self, dim: Axes = None) -> Self:
        """As PyTorch's."""
        return super().squeeze([each for each in self.axes_of(dim) if self.shape[each] == 1])

    def unsqueeze(self, dim: int) -> Self:
        """As PyTorch's."""
        axes = list(range(self.ndim))
        axes.insert(range(self.ndim + 1)[dim], -1)
        return self.arranged(axes)

    def flip(self, *dims: int | Sequence[int]) -> Self:
        """As PyTorch's."""
        x = self.copy()
        named: Any = dims[0] if len(dims) == 1 else dims
        for axis in self.axes_of(named):
            x = x.sliced(axis, self.shape[axis] - 1, self.shape[axis], -1)
        return x


for _name, _function in _NAMES.items():
    setattr(TracedTensor, _name, lambda *operands, name=_function: FUNCTIONS[name](*operands))
    if _function in OPERATORS:
        setattr(TracedTensor, f"{_name}_", lambda self, x, name=_function: self.updated(name, x))
for _name, _dtype in _CASTS.items():
    setattr(TracedTensor, _name, lambda self, dtype=_dtype: self.astype(dtype, copy=False))
