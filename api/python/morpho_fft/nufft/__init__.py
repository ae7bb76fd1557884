"""The non-uniform FFT, with the interface of FINUFFT and cuFINUFFT, on any kind of array.

With s the sign, the points x of period 2 pi, and the modes k from -(n // 2) to (n - 1) // 2:

    type 1   f[k] = sum over j of c[j] exp(i s k . x[j])
    type 2   c[j] = sum over k of f[k] exp(i s k . x[j])
    type 3   f[k] = sum over j of c[j] exp(i s t[k] . x[j]), for any points and targets t

`x` goes with the first axis of the modes, and axes before those of the data are a batch. `eps` is
about the relative L2 error. The precision is that of the data. The options are those of a `Plan`.

>>> from morpho_fft import nufft
>>> nufft.nufft1d1(np.array([0, np.pi]), np.array([3.0, 1.0]), 4).real.round(4)
array([4., 2., 4., 2.])
"""

import numbers
from typing import Any

import numpy as np

from morpho_fft._core import Integers, integers
from morpho_fft._frameworks import Array
from morpho_fft.nufft.plan import Plan, dtype_of

__all__ = [
    "Plan",
    "nufft1d1",
    "nufft1d2",
    "nufft1d3",
    "nufft2d1",
    "nufft2d2",
    "nufft2d3",
    "nufft3d1",
    "nufft3d2",
    "nufft3d3",
]


def _once(
    type: int,
    modes: Any,
    points: list[Array],
    targets: list[Array],
    data: Array,
    out: Array,
    eps: float,
    isign: int,
    options: Any,
) -> Array:
    rank = len(points)
    if type == 1 and modes is None and out is None:
        raise ValueError("type 1 needs n_modes, or an out that has them")
    if type != 3 and modes is None:
        modes = np.shape(data if type == 2 else out)[-rank:]
    elif type == 1 and isinstance(modes, numbers.Integral):
        modes = [modes] * rank
    if type != 3 and len(integers("n_modes", modes) or ()) != rank:
        raise ValueError(f"the modes are {tuple(modes)}, but the points have {rank} coordinates")
    plan = Plan(type, modes, 1, eps, isign, dtype_of(data), **options)
    plan.setpts(*points, *[None] * (3 - rank), *targets)
    return plan.execute(data, out)


def nufft1d1(
    x: Array,
    data: Array,
    n_modes: Integers = None,
    out: Array = None,
    eps: float = 1e-6,
    isign: int = 1,
    **options: Any,
) -> Array:
    """From values at points to modes."""
    return _once(1, n_modes, [x], [], data, out, eps, isign, options)


def nufft1d2(
    x: Array, data: Array, out: Array = None, eps: float = 1e-6, isign: int = -1, **options: Any
) -> Array:
    """From modes to values at points."""
    return _once(2, None, [x], [], data, out, eps, isign, options)


def nufft1d3(
    x: Array,
    data: Array,
    s: Array,
    out: Array = None,
    eps: float = 1e-6,
    isign: int = 1,
    **options: Any,
) -> Array:
    """From values at points to those at targets."""
    return _once(3, 1, [x], [s], data, out, eps, isign, options)


def nufft2d1(
    x: Array,
    y: Array,
    data: Array,
    n_modes: Integers = None,
    out: Array = None,
    eps: float = 1e-6,
    isign: int = 1,
    **options: Any,
) -> Array:
    """From values at points to modes."""
    return _once(1, n_modes, [x, y], [], data, out, eps, isign, options)


def nufft2d2(
    x: Array,
    y: Array,
    data: Array,
    out: Array = None,
    eps: float = 1e-6,
    isign: int = -1,
    **options: Any,
) -> Array:
    """From modes to values at points."""
    return _once(2, None, [x, y], [], data, out, eps, isign, options)


def nufft2d3(
    x: Array,
    y: Array,
    data: Array,
    s: Array,
    t: Array,
    out: Array = None,
    eps: float = 1e-6,
    isign: int = 1,
    **options: Any,
) -> Array:
    """From values at points to those at targets."""
    return _once(3, 2, [x, y], [s, t], data, out, eps, isign, options)


def nufft3d1(
    x: Array,
    y: Array,
    z: Array,
    data: Array,
    n_modes: Integers = None,
    out: Array = None,
    eps: float = 1e-6,
    isign: int = 1,
    **options: Any,
) -> Array:
    """From values at points to modes."""
    return _once(1, n_modes, [x, y, z], [], data, out, eps, isign, options)


def nufft3d2(
    x: Array,
    y: Array,
    z: Array,
    data: Array,
    out: Array = None,
    eps: float = 1e-6,
    isign: int = -1,
    **options: Any,
) -> Array:
    """From modes to values at points."""
    return _once(2, None, [x, y, z], [], data, out, eps, isign, options)


def nufft3d3(
    x: Array,
    y: Array,
    z: Array,
    data: Array,
    s: Array,
    t: Array,
    u: Array,
    out: Array = None,
    eps: float = 1e-6,
    isign: int = 1,
    **options: Any,
) -> Array:
    """From values at points to those at targets."""
    return _once(3, 3, [x, y, z], [s, t, u], data, out, eps, isign, options)
