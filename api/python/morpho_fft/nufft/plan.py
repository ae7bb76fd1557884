"""A non-uniform transform as two fused functions: one sorts its points, and one takes its data."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from morpho_fft import _native
from morpho_fft._caches import plan_cache
from morpho_fft._core import Integers, assign, integers
from morpho_fft._frameworks import Array, Symbol, framework_of
from morpho_fft.fusion.fuse import fuse
from morpho_fft.fusion.trace import TRACING, current
from morpho_fft.fusion.types import with_parts
from morpho_fft.traced.elementwise import node_of, traced

# FINUFFT's options that change only how it works.
_IGNORED = {"debug", "fftw", "maxbatchsize", "nthreads", "showwarn", "spread_debug", "spread_sort"}
_IGNORED |= {"spread_kerevalmeth", "spread_kerpad", "spread_max_sp_size", "spread_nthr_atomic"}
_IGNORED |= {"spread_thread", "gpu_device_id", "gpu_kerevalmeth", "gpu_maxbatchsize", "gpu_method"}
_IGNORED |= {"gpu_maxsubprobsize", "gpu_np", "gpu_sort", "gpu_stream"}
_IGNORED |= {f"gpu_{kind}binsize{axis}" for kind in ("", "o") for axis in "xyz"}
_SINGLE = {"float16", "bfloat16", "float32", "complex32", "complex64"}


class _Problem(NamedTuple):
    """As graph/nonuniform/transforms.cppm describes it."""

    type: int
    modes: tuple[int, ...]
    sign: int
    fft_order: bool
    real: bool
    dtype: str
    tolerance: float
    oversampling: float


def _name_of(x: Any) -> str:
    framework = framework_of(x)
    return x.dtype_name if isinstance(x, Symbol) else framework.dtype(framework.readable(x))


def dtype_of(x: Any) -> str:
    """The complex type with the precision of an array."""
    return "complex64" if _name_of(x) in _SINGLE else "complex128"


def _nodes(coordinates: Sequence[Any]) -> list[int]:
    return [traced(x).inexact().node for x in coordinates]


def _bounds(problem: _Problem) -> fuse:
    def bounds(*coordinates: Any) -> Any:
        trace, is_wide = current(), "complex128" in map(dtype_of, coordinates)
        node = _native.nufft_bounds(problem, trace.graph, _nodes(coordinates))
        return trace.make(node, trace.types.name("float64" if is_wide else "float32"))

    return fuse(bounds)


class _Steps:
    """Those of all plans with one grid."""

    def __init__(self, nufft: _native.Nufft, dtype: str) -> None:
        def sort(coordinates: Any, scalars: Any) -> Any:
            trace, numbers = current(), [node_of(each, "float64") for each in scalars]
            nodes = nufft.sorting(trace.graph, _nodes(coordinates), numbers)
            return [trace.make(node, "uint32") for node in nodes]

        def transform(
            data: Any, coordinates: Any, scalars: Any, ordered: Any, adjoint: bool
        ) -> Any:
            trace, numbers = current(), [node_of(each, "float64") for each in scalars]
            given = _nodes(coordinates), numbers, [x.node for x in ordered]
            node = nufft.transform(trace.graph, *given, traced(data).node, adjoint)
            result = trace.make(node, with_parts(dtype, trace.graph.is_complex(node)))
            result.is_scalar = False
            return result

        self.sort, self.transform = fuse(sort), fuse(transform)


_steps, _bounds_of = plan_cache(_Steps), plan_cache(_bounds)


@plan_cache
def _gridded(problem: _Problem, points: int, device: tuple[str, int]) -> _native.Nufft:
    return _native.Nufft(problem, points, 0, (), ((), (), problem.dtype, False, *device))


@dataclasses.dataclass(eq=False)
class _Points:
    steps: _Steps
    dtype: str
    coordinates: list[Array]
    scalars: list[float]
    ordered: list[Array]


class Plan:
    """A transform of `nufft_type` 1, 2 or 3, for many data on the same points.

    It has `n_modes`, or for type 3 so many dimensions. `isign` is -1 for type 2 by default, and
    otherwise 1. `dtype` is "complex64" or "complex128", and by default has the precision of the
    points. With `modeord=1` the modes run 0, 1, ..., -1. With `real=True` it gives only the real part
    at the points, for about half the cost, which real data there has anyway. `upsampfac` is the least
    number of cells for each mode. FINUFFT's options for tuning are ignored.

    >>> plan = Plan(2, (3,), isign=1)
    >>> plan.setpts(np.array([0, np.pi / 3]))
    >>> plan.execute(np.ones(3)).real.round(4)
    array([3., 2.])
    """

    def __init__(
        self,
        nufft_type: int,
        n_modes: Integers,
        n_trans: int = 1,
        eps: float = 1e-6,
        isign: int | None = None,
        dtype: Any = None,
        *,
        modeord: int = 0,
        real: bool = False,
        upsampfac: float = 0,
        **ignored: Any,
    ) -> None:
        for name in ignored.keys() - _IGNORED:
            raise TypeError(f"nufft: there is no option {name!r}")
        modes = integers("n_modes", n_modes) or ()
        if nufft_type == 3 and not isinstance(n_modes, Sequence):
            modes = (1,) * min(modes[0] if modes else 0, 4)
        if dtype is not None:
            name = str(dtype).removeprefix("torch.")
            dtype = name if name in _SINGLE or "128" in name[-3:] else np.dtype(dtype).name
        sign = -1 if (nufft_type == 2 if isign is None else isign < 0) else 1
        if modeord not in (0, 1) or n_trans < 1:
            raise ValueError(
                f"nufft: modeord is {modeord} and n_trans {n_trans}, but must be 0 or 1, and positive"
            )
        self._problem = _Problem(
            nufft_type,
            modes,
            sign,
            bool(modeord),
            bool(real),
            dtype or "complex128",
            eps,
            upsampfac or 0,
        )
        _native.check_nufft(self._problem)
        self.type, self.dim, self.n_modes, self.n_trans = nufft_type, len(modes), modes, n_trans
        self.dtype = dtype and with_parts(dtype, True)
        # A fused function that uses the plan is traced again when this changes.
        self._state: list[_Points] = []

    def setpts(
        self,
        x: Array,
        y: Array = None,
        z: Array = None,
        s: Array = None,
        t: Array = None,
        u: Array = None,
    ) -> None:
        """Sorts the points, and for type 3 the targets. It waits for them, to see that they are finite."""
        given = [x, y, z, s, t, u]
        wanted = [place % 3 < self.dim and (place < 3 or self.type == 3) for place in range(6)]
        if wanted != [each is not None for each in given]:
            names = ", ".join(name for name, is_wanted in zip("xyzstu", wanted) if is_wanted)
            raise TypeError(f"nufft: type {self.type} in {self.dim} dimensions takes {names}")
        coordinates = [
            each if isinstance(each, Symbol) else framework_of(each).readable(each)
            for each in given
            if each is not None
        ]
        dtype = self.dtype or min(map(dtype_of, coordinates))
        problem, framework = self._problem._replace(dtype=dtype), framework_of(coordinates[0])
        trace, counts = TRACING.get(), [math.prod(each.shape) for each in coordinates]
        like = trace.layouts[0] if trace else framework.layout(coordinates[0])
        if self.type != 3:
            # The grid is the same within an octave.
            nufft = _gridded(
                problem,
                min(1 << max(counts[0] - 1, 0).bit_length(), max(counts[0], 2**31 - 1)),
                like[4:],
            )
        elif trace or (bounds := framework.read(_bounds_of(problem)(*coordinates))) is None:
            raise TypeError(
                "nufft: the grid of type 3 depends on its points, so they cannot be traced; set them in a Plan beforehand"
            )
        else:
            nufft = _native.Nufft(problem, counts[0], counts[-1], bounds.tolist(), like)
        steps, scalars = _steps(nufft, dtype), nufft.scalars
        # Those of type 3 are read again.
        kept = list(map(framework.copy, coordinates)) if self.type == 3 else coordinates
        self._state[:] = [_Points(steps, dtype, kept, scalars, steps.sort(coordinates, scalars))]

    def execute(self, data: Array, out: Array = None) -> Array:
        """The transform of `data`."""
        return self._execute(data, out, adjoint=False)

    def execute_adjoint(self, data: Array, out: Array = None) -> Array:
        """Its adjoint: from the results to the data, with the other sign."""
        return self._execute(data, out, adjoint=True)

    def _execute(self, data: Array, out: Array, adjoint: bool) -> Array:
        if not self._state:
            raise RuntimeError("nufft: the plan has no points; call setpts")
        (points,) = self._state
        coordinates, ordered = points.coordinates, points.ordered
        data = data if isinstance(data, Symbol) else framework_of(data).readable(data)
        if points.dtype == "complex64" and _name_of(data) in ("float64", "complex128"):
            raise TypeError(
                'nufft: the data has double precision, but the plan single; give it dtype="complex128"'
            )
        batch = data.shape[: -(self.dim if self.type == (1 if adjoint else 2) else 1)]
        if self.n_trans not in (1, math.prod(batch)):
            raise ValueError(
                f"nufft: the data has the shape {tuple(data.shape)}, but n_trans is {self.n_trans}"
            )
        if (trace := TRACING.get()) is not None and not isinstance(ordered[0], Symbol):
            with trace.framework.unwatched():
                if not trace.framework.has(ordered[0]):
                    raise TypeError("nufft: the points are not the fused function's kind of array")
                coordinates, ordered = (
                    list(map(trace.input_of, x)) for x in (coordinates, ordered)
                )
        result = points.steps.transform(data, coordinates, points.scalars, ordered, adjoint)
        if out is None:
            return result
        if isinstance(result, Symbol):
            out[...] = result
            return out
        return assign(framework_of(out), out, result)
