"""Plans that the caller keeps: of one transform, and of a group of lengths."""

import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from morpho_fft import _native
from morpho_fft._core import PROBE, Integers, Transform, integers, prepare, transform
from morpho_fft._frameworks import Array, Symbol, framework_of

_OPPOSITES = {None: "forward", "backward": "forward", "forward": "backward", "ortho": "ortho"}


class Plan:
    """One of the transforms, planned and compiled for arrays that lie as `like` does.

    It takes the transform's own arguments, and lives however full the plan cache is.

    >>> plan = Plan(rfft, np.zeros((3, 6)), n=8)
    >>> plan(np.ones((3, 6))).shape
    (3, 5)
    """

    def __init__(
        self, function: Callable[..., Array], like: Array, /, *arguments: Any, **keywords: Any
    ) -> None:
        home = getattr(inspect.getmodule(function), "__name__", "")
        if home not in ("morpho_fft._fourier", "morpho_fft._cosine") or "out" in keywords:
            raise TypeError("a Plan takes a transform of morpho_fft, and `out` only when called")
        framework = framework_of(like)
        self.__setstate__(
            (function(PROBE, *arguments, **keywords), framework.layout(framework.adopt(like)))
        )

    def __getstate__(self) -> tuple[Transform, Any]:
        return self._call, self._layout

    def __setstate__(self, state: tuple[Transform, Any]) -> None:
        self._call, self._layout = state
        self._prepared = prepare(_native.transform, self._call, self._layout, None, False)

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the result."""
        return self._prepared.outputs[0][0]

    @property
    def work_bytes(self) -> int:
        """The work memory that each call takes from the array's framework."""
        return self._prepared.work_bytes

    def describe(self) -> str:
        """The passes, their buffers and their launches, for people to read."""
        return self._prepared.operation.describe()

    def __call__(self, x: Array, out: Array = None) -> Array:
        """Transforms `x`, which must have the plan's shape, strides, type and device."""
        framework = framework_of(x)
        if isinstance(x, Symbol) or framework.intercepts(x):
            return transform(x, self._call, {}, out)
        x = framework.adopt(x)
        view = framework.view(x)
        if view[1] != self._layout:
            raise ValueError(f"the plan is for an array of {self._layout}, not of {view[1]}")
        if out is not None or view[1][3]:
            return transform(x, self._call, {}, out)
        return self._prepared.run(framework, x, [view[0]])[0]


class Members(NamedTuple):
    """The arguments of a group, as api/python/groups.cppm describes them."""

    lengths: tuple[int, ...]
    counts: tuple[int, ...]
    real: bool
    inverse: bool
    norm: str | None

    def of_rows(self, x: Array) -> Array:
        """Their transforms, for an array of at most two axes that has their type."""
        framework = framework_of(x)
        if framework.intercepts(x):
            return framework.operator("group")(self, x)
        address, layout = framework.view(x)
        return prepare(_native.group, self, layout).run(framework, x, [address])[0]

    def images(self) -> Array:
        """For each element of a real group's spectra, how many of a whole spectrum it stands for."""
        parts = [np.empty(0, np.int8)]
        for length, count in zip(self.lengths, self.counts):
            bins = np.arange(length // 2 + 1 if length else 0)
            parts.append(
                np.tile(np.where(2 * bins % max(length, 1) == 0, 1, 2).astype(np.int8), count)
            )
        return np.concatenate(parts)

    def adjoint(self, gradient: Array, images: Callable[[], Array]) -> Array:
        """That of `of_rows`, which is the group that goes the other way. `images` gives the framework's."""
        back = self._replace(inverse=not self.inverse, norm=_OPPOSITES[self.norm])
        if not self.real:
            return back.of_rows(gradient)
        return (
            back.of_rows(gradient) * images() if self.inverse else back.of_rows(gradient / images())
        )


class Group:
    """Transforms of many `lengths` in one call, none of which needs a compile of its own.

    They lie one after another along an array's last axis, and so do their results. There are
    `counts` transforms of each length together, and any other axes are a batch. With `real`, a
    spectrum has `length // 2 + 1` elements. Under PyTorch and JAX it has gradients.

    >>> rings = Group([4, 6], real=True, norm="forward")
    >>> abs(rings(np.ones(10))).round(6)
    array([1., 0., 0., 1., 0., 0., 0.])
    """

    def __init__(
        self,
        lengths: Sequence[int],
        counts: Integers = 1,
        *,
        real: bool = False,
        inverse: bool = False,
        norm: str | None = None,
    ) -> None:
        sizes = integers("lengths", lengths) or ()
        numbers = integers("counts", counts) or ()
        if len(numbers) == 1:
            numbers *= len(sizes)
        self._members = Members(sizes, numbers, bool(real), bool(inverse), norm)

    def __call__(self, x: Array) -> Array:
        """Transforms every member of `x`."""
        if isinstance(x, Symbol):
            raise TypeError("a Group cannot be used within a fused function")
        framework = framework_of(x)
        x = framework.adopt(x)
        dtype = framework.dtype(x)
        if "complex" not in dtype:
            single = dtype in ("float16", "bfloat16", "float32")
            reals = self._members.real and not self._members.inverse
            names = ("float64", "float32") if reals else ("complex128", "complex64")
            x = framework.convert(x, names[single])
        if x.ndim <= 2:
            return self._members.of_rows(x)
        rows = self._members.of_rows(x.reshape(math.prod(x.shape[:-1]), x.shape[-1]))
        return rows.reshape(*x.shape[:-1], rows.shape[-1])
