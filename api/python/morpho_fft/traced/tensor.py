"""PyTorch's tensors within a fused function: their types, their methods, and what they read."""

from __future__ import annotations

import functools
import math
from typing import Any, Self

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

from morpho_fft._core import Transform, hashable
from morpho_fft._frameworks import Symbol
from morpho_fft._tensors import is_watched
from morpho_fft.fusion.trace import Trace, current
from morpho_fft.fusion.types import OPERATORS, Types, is_integral, with_parts
from morpho_fft.traced.array import Traced
from morpho_fft.traced.elementwise import apply, traced
from morpho_fft.traced.indexing import is_array, items_of
from morpho_fft.traced.reductions import Axes
from morpho_fft.traced.torch_functions import FREE_FUNCTIONS, METHODS

# Python's names for them.
_OPERATORS = {function.__name__.rstrip("_") for function in OPERATORS.values()} | {"matmul"}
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

    def einsum(self, subscripts: str, *arrays: Any) -> Any:
        return torch.einsum(subscripts, *arrays)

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


def _views(result: Any, x: torch.Tensor) -> bool:
    """Whether `result` is a new view of `x`, with no gradient to record."""
    if not isinstance(result, torch.Tensor) or result is x or x.requires_grad or is_watched(x):
        return False
    return result._base is (x if x._base is None else x._base)


def _place_of(x: torch.Tensor) -> tuple[Any, ...]:
    return x.data_ptr(), x.shape, x.stride(), x.dtype, x.requires_grad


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
            if len(tensors) == 1 and id(x := tensors[0]) not in self._own and _views(result, x):
                # It will have the values of later calls too.
                place = _place_of(x)
                self._trace.conditions.append(lambda: _place_of(x) == place)
                return result
            self._trace.once |= any(id(x) not in self._own for x in tensors)
            self._own |= {id(x): x for x in tree_leaves(result) if isinstance(x, torch.Tensor)}
        return result


class TracedTensor(Traced):
    """A tensor within a fused function."""

    integers_index_as_arrays = False

    def __init__(self, trace: Trace, node: int, dtype: str) -> None:
        super().__init__(trace, node, dtype)
        self.shape = torch.Size(self.shape)

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        name, keywords = function.__name__, keywords or {}
        first = arguments[0] if arguments else None
        if getattr(function, "namespace", None) == "morpho_fft" and name == "transform.default":
            return arguments[0].transformed(Transform(*hashable(arguments[1:])))
        updates = name == "__setitem__" or (name.endswith("_") and not name.endswith("__"))
        updates |= name.startswith("__i") and name[3:-2] in _OPERATORS
        if isinstance(keywords.get("out", first if updates else None), torch.Tensor):
            arguments, keywords = tree_map(current().arguments[0].computed, (arguments, keywords))
            return function(*arguments, **keywords)
        if name in FREE_FUNCTIONS and getattr(torch.Tensor, name, None) is not function:
            return FREE_FUNCTIONS[name](*arguments, **keywords)
        if first is None and "input" in keywords:
            first = keywords.pop("input")
        # Only PyTorch's own stft, and not what that calls, has the arguments of Morpho's.
        is_inner = function is torch._VF.stft
        if first is None or is_inner or not (hasattr(cls, name) or name.rstrip("_") in METHODS):
            raise TypeError(
                f"a fused function cannot use torch's {name}; the manual lists what would serve"
            )
        member = getattr(traced(first), name)
        return member(*arguments[1:], **keywords) if callable(member) else member

    def __getattr__(self, name: str) -> Any:
        if name in METHODS:
            return functools.partial(METHODS[name], self)
        if name[:-1] in METHODS and name.endswith("_"):
            return functools.partial(self._in_place, name[:-1])
        raise AttributeError(
            f"within a fused function a tensor has no {name!r}; the manual lists what would serve"
        )

    def _in_place(self, name: str, *arguments: Any, **keywords: Any) -> Self:
        result = METHODS[name](self, *arguments, **keywords)
        if result.shape != self.shape or not torch.can_cast(result.dtype, self.dtype):
            raise RuntimeError(f"{name}_: {self} cannot take {result} in place")
        return self.copy_(result)

    def __getitem__(self, key: Any) -> Any:
        result = super().__getitem__(key)
        arrays = list(filter(is_array, items_of(key)))
        if arrays and not any(traced(each).shape for each in arrays):
            return self.perhaps_viewed("an index with no axes", lambda _: result.node)
        return result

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
        return self.read_only("detach", self._detached)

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
            if bound is not None and is_integral(x.dtype_name) and type(bound) is int:
                x = apply(name, x, bound)
            elif bound is not None:
                inside = x >= bound if name == "maximum" else x <= bound
                x = apply("where", inside, x, apply(name, x.like(self._detached(x.node)), bound))
        return x

    def swapaxes(self, one: int, other: int) -> Self:
        """As PyTorch's, to which a tensor with no axes has axis 0."""
        if not self.shape and {one, other} <= {0, -1}:
            return self.arranged([])
        return super().swapaxes(one, other)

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


for _name, _dtype in _CASTS.items():
    setattr(TracedTensor, _name, lambda self, dtype=_dtype: self.astype(dtype, copy=False))
