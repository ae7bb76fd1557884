"""The Fourier transforms of scipy.fft. The package's docstring has their further keywords."""

import operator
from typing import Unpack

from morpho_fft._core import Extras, Integers, Transform, integers, transform, usual
from morpho_fft._frameworks import Array


def one_axis(n: int | None, axis: int) -> tuple[Integers, Integers]:
    """The lengths and the axes of a transform along `axis`."""
    if n is not None and operator.index(n) < 1:
        raise ValueError(f"invalid number of data points ({n}) specified")
    return n, operator.index(axis)


def _call(
    x: Array, family: str, inverse: bool, s: Integers, axes: Integers, norm: str | None
) -> Transform:
    return Transform(family, inverse, integers("s", s), integers("axes", axes), norm)


def _fourier(
    family: str,
    inverse: bool,
    x: Array,
    s: Integers,
    axes: Integers,
    norm: str | None,
    plan: None,
    extras: Extras,
) -> Array:
    if plan is not None:
        raise NotImplementedError("plan must be None, as in SciPy; see morpho_fft.Plan")
    if not extras and (result := usual(x, _call, family, inverse, s, axes, norm)) is not None:
        return result
    return transform(x, _call(x, family, inverse, s, axes, norm), extras)


def fft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The discrete Fourier transform, along one axis.

    >>> abs(fft([1, 1, 1, 1])).round(6)
    array([4., 0., 0., 0.])
    """
    return _fourier("complex", False, x, *one_axis(n, axis), norm, plan, extras)


def fft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The discrete Fourier transform, along two axes.

    >>> fft2(np.ones((4, 6))).shape
    (4, 6)
    """
    return _fourier("complex", False, x, s, axes, norm, plan, extras)


def fftn(
    x: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The discrete Fourier transform, along any axes.

    >>> fftn(np.ones((2, 4, 6)), s=(4, 8)).shape
    (2, 4, 8)
    """
    return _fourier("complex", False, x, s, axes, norm, plan, extras)


def ifft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The inverse discrete Fourier transform, along one axis.

    >>> ifft([4, 0, 0, 0]).real
    array([1., 1., 1., 1.])
    """
    return _fourier("complex", True, x, *one_axis(n, axis), norm, plan, extras)


def ifft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The inverse discrete Fourier transform, along two axes.

    >>> ifft2(np.ones((4, 6))).shape
    (4, 6)
    """
    return _fourier("complex", True, x, s, axes, norm, plan, extras)


def ifftn(
    x: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The inverse discrete Fourier transform, along any axes.

    >>> ifftn(np.ones((2, 4, 6)), s=(4, 8)).shape
    (2, 4, 8)
    """
    return _fourier("complex", True, x, s, axes, norm, plan, extras)


def rfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The half spectrum of real numbers, along one axis.

    >>> abs(rfft([1, -1, 1, -1])).round(6)
    array([0., 0., 4.])
    """
    return _fourier("real", False, x, *one_axis(n, axis), norm, plan, extras)


def rfft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The half spectrum of real numbers, along two axes.

    >>> rfft2(np.ones((4, 6))).shape
    (4, 4)
    """
    return _fourier("real", False, x, s, axes, norm, plan, extras)


def rfftn(
    x: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The half spectrum of real numbers, along any axes.

    >>> rfftn(np.ones((2, 4, 6)), s=(4, 8)).shape
    (2, 4, 5)
    """
    return _fourier("real", False, x, s, axes, norm, plan, extras)


def irfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The real numbers of a half spectrum, along one axis.

    >>> irfft([0, 0, 4])
    array([ 1., -1.,  1., -1.])
    """
    return _fourier("real", True, x, *one_axis(n, axis), norm, plan, extras)


def irfft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The real numbers of a half spectrum, along two axes.

    >>> irfft2(np.ones((4, 6))).shape
    (4, 10)
    """
    return _fourier("real", True, x, s, axes, norm, plan, extras)


def irfftn(
    x: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The real numbers of a half spectrum, along any axes.

    >>> irfftn(np.ones((2, 4, 6)), s=(4, 8)).shape
    (2, 4, 8)
    """
    return _fourier("real", True, x, s, axes, norm, plan, extras)


def hfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The real spectrum of half a Hermitian signal, along one axis.

    >>> hfft([1, 0, 0])
    array([1., 1., 1., 1.])
    """
    return _fourier("hermitian", False, x, *one_axis(n, axis), norm, plan, extras)


def hfft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The real spectrum of half a Hermitian signal, along two axes.

    >>> hfft2(np.ones((4, 6))).shape
    (4, 10)
    """
    return _fourier("hermitian", False, x, s, axes, norm, plan, extras)


def hfftn(
    x: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The real spectrum of half a Hermitian signal, along any axes.

    >>> hfftn(np.ones((2, 4, 6)), s=(4, 8)).shape
    (2, 4, 8)
    """
    return _fourier("hermitian", False, x, s, axes, norm, plan, extras)


def ihfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The half of the Hermitian signal of a real spectrum, along one axis.

    >>> abs(ihfft([1, 1, 1, 1])).round(6)
    array([1., 0., 0.])
    """
    return _fourier("hermitian", True, x, *one_axis(n, axis), norm, plan, extras)


def ihfft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The half of the Hermitian signal of a real spectrum, along two axes.

    >>> ihfft2(np.ones((4, 6))).shape
    (4, 4)
    """
    return _fourier("hermitian", True, x, s, axes, norm, plan, extras)


def ihfftn(
    x: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The half of the Hermitian signal of a real spectrum, along any axes.

    >>> ihfftn(np.ones((2, 4, 6)), s=(4, 8)).shape
    (2, 4, 5)
    """
    return _fourier("hermitian", True, x, s, axes, norm, plan, extras)
