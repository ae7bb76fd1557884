"""How the results of PyTorch's own transforms lie, which programs and Inductor rely on.

Its libraries take a few axes at a time. Each call leaves those innermost, and the others outside
them in the order that they had. Its meta kernels say the same only from release 2.13 on.
"""

from collections.abc import Sequence

import torch

# The most axes of one call on a GPU.
_MOST_AXES = 3

type Numbers = Sequence[int]


def _after_call(shape: Numbers, strides: Numbers, dims: Numbers) -> list[int]:
    others = _by_stride(strides, [dim for dim in range(len(shape)) if dim not in dims])
    result, stride = [0] * len(shape), 1
    for dim in reversed([*others, *dims]):
        result[dim], stride = stride, stride * max(shape[dim], 1)
    return result


def _by_stride(strides: Numbers, dims: Numbers) -> list[int]:
    return sorted(dims, key=strides.__getitem__, reverse=True)


def _after_complex(shape: Numbers, strides: Numbers, dims: Numbers, most: int) -> Numbers:
    while dims := _by_stride(strides, dims):
        strides, dims = _after_call(shape, strides, dims[-most:]), dims[:-most]
    return strides


def result_strides(
    name: str, shapes: tuple[Numbers, Numbers], strides: Numbers, dims: Numbers, on_gpu: bool
) -> Numbers:
    """Those of ATen's operator `name`, from the `shapes` of its input and its result."""
    source, shape = shapes
    every = range(len(shape))
    if not dims:
        return tuple(torch.empty_like(torch.empty_strided(shape, strides, device="meta")).stride())
    if not (on_gpu or torch.backends.mkl.is_available()):
        return _after_call(shape, strides, every)
    most = _MOST_AXES if on_gpu else len(dims)
    one_call = len(dims) <= most and tuple(dims[:2]) != (0, 1)
    if name == "_fft_c2c":
        return _after_complex(shape, strides, dims, most)
    if name == "_fft_r2c":
        if not on_gpu:
            return _after_call(shape, strides, [*_by_stride(strides, dims[:-1]), dims[-1]])
        if one_call:
            return _after_call(shape, strides, dims)
        return _after_complex(shape, _after_call(shape, strides, dims[-1:]), dims[:-1], most)
    if on_gpu and one_call:
        return _after_call(shape, _after_call(source, strides, every), dims)
    return _after_call(shape, _after_complex(source, strides, dims[:-1], most), dims[-1:])
