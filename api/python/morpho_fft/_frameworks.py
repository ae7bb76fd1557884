"""What differs between the libraries of arrays: how to see one, to make one, and its stream."""

from __future__ import annotations

import abc
import contextlib
import functools
import importlib
import operator
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from morpho_fft import _native

if TYPE_CHECKING:
    from morpho_fft._native import Layout

type Array = Any

# The types that kernels read.
READABLE = frozenset(
    ["float16", "bfloat16", "float32", "float64", "complex32", "complex64", "complex128"]
    + ["int8", "int16"]
)


class Symbol(abc.ABC):
    """What stands for an array while a function is traced."""

    trace: Any
    shape: tuple[int, ...]
    dtype_name: str
    # Whether it widens nothing, and if it then has integers, what they lie between.
    weak: bool
    bounds: tuple[int, int] | None

    @property
    @abc.abstractmethod
    def node(self) -> int:
        """That of its present values, in the trace's graph."""

    def settled(self) -> Symbol:
        """Itself; or, if it is weak, its values in a type of its framework."""
        raise NotImplementedError

    def transformed(self, call: Any, out: Any = None) -> Any:
        """What the transform with these arguments gives for it."""
        raise NotImplementedError


def _own(name: str) -> Any:
    return importlib.import_module(f"morpho_fft.{name}")


# NumPy takes microseconds to name a type.
_name_of = functools.cache(operator.attrgetter("name"))


@functools.lru_cache(1024)
def _in_elements(strides: tuple[int, ...], size: int) -> tuple[int, ...] | None:
    """`strides`, which count bytes; None if they part elements of that `size`."""
    parts = [divmod(stride, size or 1) for stride in strides]
    return None if any(rest for _, rest in parts) else tuple([whole for whole, _ in parts])


class Framework:
    """NumPy, and what the others do as it does."""

    # Its classes of arrays whose results are of no subclass.
    plain: tuple[type, ...] = np.ndarray, np.memmap
    # Whether its arrays may be written, and whether work on a stream needs no wait.
    mutable = True
    has_streams = True
    # What it raises when a device is full.
    out_of_memory: type[Exception] = MemoryError
    # What it raises for shapes that do not fit.
    shape_error: type[Exception] = ValueError
    # Whether NumPy's scalars keep their types beside its arrays, and whether it compares integers
    # of any two types exactly.
    takes_numpy_scalars = compares_exactly = True
    # Whether `watching` sees what reads its arrays, and whether `version` sees what writes them.
    shows_reads, shows_writes = False, True

    def intercepts(self, x: Array) -> bool:
        """Whether a call on `x` must be recorded or traced, and not just run."""
        return False

    def operator(self, name: str) -> Any:
        """What then stands for "transform", "convolve", "group" or a graph's "record"."""
        raise NotImplementedError

    def records(self, x: Array) -> bool:
        """The same, or whether a compiler is tracing the caller."""
        return self.intercepts(x)

    def usual_key(self, x: Array) -> Any:
        """What tells the layout of `x` quickly, if it is on a GPU and a call need only run; else None."""
        return None

    def is_weak(self, x: Array) -> bool:
        """Whether `x` stands for one of Python's numbers, and so widens nothing."""
        return False

    def readable(self, x: Any) -> Array:
        """`x` as an array of its own type whose memory kernels can read."""
        if not isinstance(x, np.ndarray) and hasattr(x, "__dlpack__"):
            try:
                x = np.from_dlpack(x)
            except (BufferError, RuntimeError) as error:
                raise TypeError(f"Morpho cannot use a {type(x).__name__}: {error}") from None
        x = np.asarray(x)
        whole = x.flags.aligned and _in_elements(x.strides, x.itemsize) is not None
        return x if x.dtype.isnative and whole else x.astype(x.dtype.newbyteorder("="))

    def adopt(self, x: Any, integers: str | None = None) -> Array:
        """The same in a type that transforms read. Other integers become `integers`, or float64."""
        x = self.readable(x)
        return x if _name_of(x.dtype) in READABLE else self.widen(x, integers)

    def widen(self, x: Array, integers: str | None) -> Array:
        """`x`, which kernels cannot read, as floating-point numbers."""
        if x.dtype.kind not in "biuO":
            raise TypeError(f"Morpho has no transform of {x.dtype}")
        return self.convert(x, integers or "float64")

    def convert(self, x: Array, dtype: str) -> Array:
        """`x` with elements of `dtype`; itself if it has those."""
        return x if self.dtype(x) == dtype else x.astype(dtype)

    def dtype(self, x: Array) -> str:
        """The name of the type of the elements of `x`."""
        return cast(str, _name_of(x.dtype))

    def memory(self, x: Array) -> tuple[int, Layout]:
        """The `view` of all that `x` stands for, which under vmap is a batch."""
        return self.view(x)

    def view(self, x: Array) -> tuple[int, Layout]:
        """The address of element zero of `x`, and its layout."""
        return self.address(x), self.layout(x)

    def layout(self, x: Array) -> Layout:
        """The second of those."""
        strides: Any = _in_elements(x.strides, x.itemsize)
        return x.shape, strides, _name_of(x.dtype), False, "", 0

    def address(self, x: Array) -> int:
        """The first."""
        return int(x.ctypes.data)

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str) -> Array:
        """A packed array on the device of `like`, from the framework's allocator."""
        return np.empty(shape, dtype)

    def allocator(
        self, like: Array, shape: tuple[int, ...], dtype: str
    ) -> Callable[[Array], Array]:
        """What quickly gives the same for each array that lies as `like` does."""
        return functools.partial(self.empty, shape=shape, dtype=dtype)

    def zeros(self, like: Array, shape: tuple[int, ...], dtype: str) -> Array:
        """The same, filled with zeros."""
        result = self.empty(like, shape, dtype)
        result[...] = 0
        return result

    def stream(self, ordinal: int) -> int:
        """The current stream of a device."""
        return 0

    def captured_report(self, like: Array) -> Array | None:
        """While its stream is being captured, an int64 of zero, if `check` can be captured too."""
        return None

    def check(self, report: Array) -> None:
        """Makes the device fail unless `report` is still zero, as its own indexing would."""

    def written(self, out: Array) -> None:
        """Tells the framework that a kernel has changed `out`."""

    def read(self, x: Array) -> np.ndarray | None:
        """The values of a small array, on the host; None if they cannot be waited for."""
        return np.asarray(x)

    def free_cached(self) -> None:
        """Gives the devices back what its allocator holds idle."""

    def conventions(self, like: Array) -> tuple[Any, Any]:
        """Its rules for types as they are now, and the class that stands for its arrays."""
        return _own("fusion.types").NUMPY_TYPES, _own("traced.array").Traced

    def mode(self) -> Any:
        """All of its settings that a trace depends on."""
        return None

    def has(self, x: Any) -> bool:
        """Whether `x` is one of its arrays, with memory."""
        return type(framework_of(x)) is type(self) and (
            self is not NUMPY or isinstance(x, np.ndarray)
        )

    def base_of(self, kind: type) -> type | None:
        """Its own class of arrays, if `kind` is a subclass of that."""
        return self.plain[0] if self.plain and issubclass(kind, self.plain[0]) else None

    def as_kind(self, x: Array, kind: type) -> Array:
        """A view of `x` in such a subclass, or in its base."""
        return x.view(kind)

    def has_gradients(self) -> bool:
        """Whether operations are now recorded for them."""
        return False

    def copy(self, x: Array) -> Array:
        """A new array with the values of `x`."""
        return x.copy()

    def version(self, x: Array) -> Any:
        """What differs once `x` has been changed."""
        return x.tobytes()

    def watching(self, trace: Any) -> contextlib.AbstractContextManager[Any]:
        """A context in which `trace` is told of operations on arrays from outside."""
        return contextlib.nullcontext()

    def unwatched(self) -> contextlib.AbstractContextManager[Any]:
        """One within that, in which it is not."""
        return contextlib.nullcontext()


class _CuPy(Framework):
    """Its arrays are read directly, as its DLPack capsules garble negative strides."""

    shows_writes = False

    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]
        self.plain = (self.cupy.ndarray,)
        self.kind = "hip" if self.cupy.cuda.runtime.is_hip else "cuda"

    def readable(self, x: Any) -> Array:
        return x.copy() if _in_elements(x.strides, x.itemsize) is None else x

    def version(self, x: Array) -> Any:
        return object()

    def layout(self, x: Array) -> Layout:
        return *super().layout(x)[:4], self.kind, x.data.device_id

    def usual_key(self, x: Array) -> Any:
        return x.shape, x.strides, x.dtype, x.data.device_id

    def address(self, x: Array) -> int:
        return int(x.data.ptr)

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str) -> Array:
        if like.data.device_id == self.cupy.cuda.runtime.getDevice():
            return self.cupy.ndarray(shape, dtype)
        with like.device:
            return self.cupy.ndarray(shape, dtype)

    def stream(self, ordinal: int) -> int:
        return int(self.cupy.cuda.get_current_stream(ordinal).ptr)

    def read(self, x: Array) -> np.ndarray | None:
        return None if self.cupy.cuda.get_current_stream().is_capturing() else x.get()

    def free_cached(self) -> None:
        self.cupy.get_default_memory_pool().free_all_blocks()


class JaxFramework(Framework):
    """JAX shows no stream, so a call waits for its input, and then for its result."""

    plain = ()
    mutable = has_streams = compares_exactly = False
    # Its arrays never change.
    shows_reads = True

    def __init__(self) -> None:
        self.jax = sys.modules["jax"]

    def conventions(self, like: Array) -> tuple[Any, Any]:
        return _own("fusion.types").jax_types(self.mode()), _own("traced.array").Traced

    def mode(self) -> Any:
        return bool(self.jax.config.jax_enable_x64)

    def copy(self, x: Array) -> Array:
        return x

    def version(self, x: Array) -> Any:
        return 0

    def intercepts(self, x: Array) -> bool:
        return isinstance(x, self.jax.core.Tracer) or x.sharding.num_devices > 1

    def operator(self, name: str) -> Any:
        return getattr(_own("jax.operators"), name)

    def is_weak(self, x: Array) -> bool:
        return bool(getattr(x, "weak_type", False)) and x.dtype.kind in "fc" and not x.shape

    def read(self, x: Array) -> np.ndarray | None:
        return None if isinstance(x, self.jax.core.Tracer) else np.asarray(x)

    def readable(self, x: Any) -> Array:
        return x

    def adopt(self, x: Any, integers: str | None = None) -> Array:
        x = self.readable(x)
        if x.dtype.name not in READABLE or (x.dtype.kind == "i" and integers is None):
            return self.widen(x, self.jax.dtypes.canonicalize_dtype(integers or "float64").name)
        return x

    def convert(self, x: Array, dtype: str) -> Array:
        with self.jax.ensure_compile_time_eval():
            return super().convert(x, dtype)

    def view(self, x: Array) -> tuple[int, Layout]:
        if self.intercepts(x):
            return 0, _own("jax.graphs").layout_of(x, self.jax.default_backend())
        try:
            address, strides, kind, ordinal = _native.view(x.block_until_ready().__dlpack__())
        except BufferError as error:
            raise TypeError(f"Morpho cannot use this array: {error}") from None
        return address, (tuple(x.shape), strides, x.dtype.name, False, kind, ordinal)

    def layout(self, x: Array) -> Layout:
        return self.view(x)[1]

    def address(self, x: Array) -> int:
        return self.view(x)[0]

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str) -> Array:
        return self.zeros(like, shape, dtype)

    def zeros(self, like: Array, shape: tuple[int, ...], dtype: str) -> Array:
        if self.jax.dtypes.canonicalize_dtype(dtype).name != dtype:
            raise TypeError(f"JAX has no array of {dtype} unless jax_enable_x64 is set")
        # Under jax.jit even the result of a constant would be traced.
        with self.jax.ensure_compile_time_eval():
            return self.jax.numpy.zeros(shape, dtype, device=like.device)


NUMPY = Framework()
_known: dict[type, Framework] = {}


def known_frameworks() -> set[Framework]:
    """Those whose arrays have been seen, and NumPy."""
    return {NUMPY, *list(_known.values())}


def framework_of(x: Any) -> Framework:
    """The framework of `x`; NumPy for whatever is no other's. It imports none."""
    if "torch._dynamo" in sys.modules and sys.modules["torch"].compiler.is_dynamo_compiling():
        # Dynamo follows a statement, but not importlib, and cannot guard a dict of classes.
        import morpho_fft._tensors

        return morpho_fft._tensors.TORCH if isinstance(x, sys.modules["torch"].Tensor) else NUMPY
    framework = _known.get(type(x))
    if framework is not None:
        return framework

    def belongs(module: str, name: str) -> bool:
        return isinstance(x, getattr(sys.modules.get(module), name, ()))

    if belongs("torch", "Tensor"):
        framework = _own("_tensors").framework_for(type(x))
    elif belongs("cupy", "ndarray"):
        framework = _CuPy()
    else:
        framework = JaxFramework() if belongs("jax", "Array") else NUMPY
    return _known.setdefault(type(x), framework)
