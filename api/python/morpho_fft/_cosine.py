"""The cosine and sine transforms of scipy.fft."""

import operator
from typing import Unpack

from morpho_fft._core import Extras, Integers, Transform, integers, transform
from morpho_fft._fourier import one_axis
from morpho_fft._frameworks import Array


def call_of(
    family: str,
    inverse: bool,
    type: int,
    s: Integers,
    axes: Integers,
    norm: str | None,
    orthogonalize: bool | None,
) -> Transform:
    """The arguments of one of them."""
    weighting = int(norm == "ortho" if orthogonalize is None else bool(orthogonalize))
    return Transform(
        family,
        inverse,
        integers("s", s),
        integers("axes", axes),
        norm,
        None,
        operator.index(type),
        weighting,
    )


def dct(
    x: Array,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The discrete cosine transform of `type` 1 to 4, along one axis.

    >>> abs(dct([1, 1, 1, 1])).round(6)
    array([8., 0., 0., 0.])
    """
    return transform(
        x, call_of("dct", False, type, *one_axis(n, axis), norm, orthogonalize), extras
    )


def dctn(
    x: Array,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The discrete cosine transform of `type` 1 to 4, along any axes.

    >>> dctn(np.ones((4, 6)), s=(8, 8), keep=(2, 3)).shape
    (2, 3)
    """
    return transform(x, call_of("dct", False, type, s, axes, norm, orthogonalize), extras)


def idct(
    x: Array,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The inverse discrete cosine transform of `type` 1 to 4, along one axis.

    >>> idct([8, 0, 0, 0]).round(6)
    array([1., 1., 1., 1.])
    """
    return transform(x, call_of("dct", True, type, *one_axis(n, axis), norm, orthogonalize), extras)


def idctn(
    x: Array,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The inverse discrete cosine transform of `type` 1 to 4, along any axes.

    >>> idctn(np.ones((4, 6)), s=(8, 8), keep=(2, 3)).shape
    (2, 3)
    """
    return transform(x, call_of("dct", True, type, s, axes, norm, orthogonalize), extras)


def dst(
    x: Array,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The discrete sine transform of `type` 1 to 4, along one axis.

    >>> abs(dst([1, -1, 1, -1])).round(6)
    array([0., 0., 0., 8.])
    """
    return transform(
        x, call_of("dst", False, type, *one_axis(n, axis), norm, orthogonalize), extras
    )


def dstn(
    x: Array,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The discrete sine transform of `type` 1 to 4, along any axes.

    >>> dstn(np.ones((4, 6)), s=(8, 8), keep=(2, 3)).shape
    (2, 3)
    """
    return transform(x, call_of("dst", False, type, s, axes, norm, orthogonalize), extras)


def idst(
    x: Array,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The inverse discrete sine transform of `type` 1 to 4, along one axis.

    >>> idst([0, 0, 0, 8]).round(6)
    array([ 1., -1.,  1., -1.])
    """
    return transform(x, call_of("dst", True, type, *one_axis(n, axis), norm, orthogonalize), extras)


def idstn(
    x: Array,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    **extras: Unpack[Extras],
) -> Array:
    """The inverse discrete sine transform of `type` 1 to 4, along any axes.

    >>> idstn(np.ones((4, 6)), s=(8, 8), keep=(2, 3)).shape
    (2, 3)
    """
    return transform(x, call_of("dst", True, type, s, axes, norm, orthogonalize), extras)
