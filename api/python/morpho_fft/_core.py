"""From a call and its arrays to a cached plan, and from that to a result."""

from __future__ import annotations

import functools
import importlib
import operator
import os
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, Unpack

import numpy as np

from morpho_fft import _native
from morpho_fft._caches import making_room, plan_cache
from morpho_fft._frameworks import Array, Framework, Symbol, framework_of

if TYPE_CHECKING:
    from morpho_fft._native import Layout

type Integers = int | Sequence[int] | None


class Extras(TypedDict, total=False):
    """The keywords that every transform has beyond SciPy's. The package's docstring has them."""

    out: Array
    keep: Integers
    centred_input: bool
    centred_output: bool
    window: Array
    measure: str | None


_EXTRAS = tuple(Extras.__annotations__)


class Transform(NamedTuple):
    """The arguments of a transform, as api/python/transforms.cppm describes them."""

    family: str
    inverse: bool
    lengths: tuple[int, ...] | None
    axes: tuple[int, ...] | None
    norm: str | None
    precision: str | None = None
    type: int = 2
    weighting: int = 0
    keep: tuple[int, ...] | None = None
    centred_input: bool = False
    centred_output: bool = False
    # A tuple; or a tensor, if its framework must see how it is used.
    window: Any = None
    measure: str | None = None

    def but(self, **fields: Any) -> Transform:
        """As `_replace`, which the compiler of an older PyTorch cannot follow."""
        return Transform(*[fields.get(name, getattr(self, name)) for name in Transform._fields])


# In place of an array, it makes a transform return its arguments.
PROBE = object()


def integers(name: str, value: Integers) -> tuple[int, ...] | None:
    """One whole number or several, as a tuple."""
    if value is None:
        return None
    if isinstance(value, int):
        return (value,)
    try:
        several = isinstance(value, (tuple, list, range)) or np.ndim(value) > 0
        items: Any = value if several else [value]
        return tuple([item if isinstance(item, int) else operator.index(item) for item in items])
    except TypeError:
        raise ValueError(f"{name} must be a whole number or several, but is {value!r}") from None


def hashable(arguments: Sequence[Any]) -> tuple[Any, ...]:
    """`arguments` with tuples for the lists that a framework has made of them."""
    return tuple([tuple(each) if isinstance(each, list) else each for each in arguments])


def with_extras(call: Transform, **extras: Unpack[Extras]) -> Transform:
    """`call` with all of `extras` but `out`."""
    for name in extras:
        if name not in _EXTRAS:
            raise TypeError(f"got an unexpected keyword argument '{name}'")
    window = extras.get("window")
    if window is not None and not framework_of(window).records(window):
        weights = np.asarray(window.tolist() if hasattr(window, "tolist") else window)
        if weights.ndim != 1 or weights.dtype.kind not in "biuf":
            raise ValueError("a window is one axis of real numbers")
        window = tuple(weights.astype(float).tolist())
    return call.but(
        keep=integers("keep", extras.get("keep")),
        centred_input=bool(extras.get("centred_input")),
        centred_output=bool(extras.get("centred_output")),
        window=window,
        measure=extras.get("measure"),
    )


def has_recorded_window(call: Transform) -> bool:
    """Whether its window is a tensor, and not part of a plan."""
    return call.window is not None and not isinstance(call.window, tuple)


@functools.cache
def _warn_of_the_simulator() -> None:
    warnings.warn(
        "morpho_fft found no GPU, and runs its kernels in a simulator, which is slow; "
        "MORPHO_DEVICE=sim says that this is meant",
        RuntimeWarning,
        skip_file_prefixes=(os.path.dirname(__file__),),
    )


def simulates() -> bool:
    """Whether MORPHO_DEVICE names the simulator, which then serves a framework's CPU too."""
    return os.environ.get("MORPHO_DEVICE", "").partition(":")[0] == "sim"


class Prepared:
    """An operation, with what each call needs of it close at hand."""

    def __init__(self, operation: _native.Operation, like: Layout) -> None:
        if operation.simulated and not os.environ.get("MORPHO_DEVICE"):
            _warn_of_the_simulator()
        self.operation, self.effect, self.device = operation, operation.effect, like[4:]
        self.outputs, self.work_bytes = operation.outputs, operation.work_bytes
        self._reports = operation.reports

    @making_room
    def run(
        self,
        framework: Framework,
        like: Array,
        inputs: list[int],
        scalars: Sequence[float] = (),
        results: list[Array] | None = None,
    ) -> list[Array]:
        """Runs on the addresses `inputs`, of which `like` has the first, and into any `results`."""
        if self.effect != "runs":
            return [like if self.effect == "identity" else framework.zeros(like, *self.outputs[0])]
        address, empty, (kind, ordinal) = framework.address, framework.empty, self.device
        results = results or [empty(like, shape, dtype) for shape, dtype in self.outputs]
        outputs = [address(x) for x in results]
        if not kind:
            self.operation.run_on_host(inputs, outputs, scalars)
            return results
        # The framework gives the work memory to no other stream until this one is past it.
        work = empty(like, (self.work_bytes,), "uint8") if self.work_bytes else None
        place = 0 if work is None else address(work)
        report = framework.captured_report(like) if self._reports else None
        stream = framework.stream(ordinal)
        self.operation.enqueue(
            inputs, outputs, scalars, place, stream, 0 if report is None else address(report)
        )
        if report is not None:
            framework.check(report)
        if not framework.has_streams:
            self.operation.wait()
        return results

    def of_one(
        self, framework: Framework, allocate: Callable[[Array], Array]
    ) -> Callable[[Array], Array]:
        """The same in the least time, for a transform that runs on a GPU, into what `allocate` gives."""
        address, stream, enqueue = framework.address, framework.stream, self.operation.enqueue_one
        ordinal, work_bytes = self.device[1], self.work_bytes

        def run(x: Array) -> Array:
            result = allocate(x)
            work = framework.empty(x, (work_bytes,), "uint8") if work_bytes else None
            enqueue(
                address(x), address(result), 0 if work is None else address(work), stream(ordinal)
            )
            return result

        return run


@plan_cache
def prepare(planner: Any, call: Any, layout: Layout, *others: Any) -> Prepared:
    """What `planner`, a function of _native, makes of the same arguments."""
    return Prepared(planner(call, layout, *others), layout)


def overlap(one: tuple[int, Layout], other: tuple[int, Layout]) -> bool:
    """Whether the spans of two arrays do."""
    (begin, end), (other_begin, other_end) = _native.span(one[1]), _native.span(other[1])
    return one[0] + begin < other[0] + other_end and other[0] + other_begin < one[0] + end


def assign(framework: Framework, out: Array, result: Array) -> Array:
    """Copies `result` into `out`, which must be like it."""
    if tuple(out.shape) != tuple(result.shape):
        raise ValueError(
            f"out has the shape {tuple(out.shape)}, but the result has {tuple(result.shape)}"
        )
    if out.dtype != result.dtype:
        raise TypeError(
            f"out has {framework.dtype(out)}, but the result has {framework.dtype(result)}"
        )
    out[...] = result
    return out


def _transform_into(
    framework: Framework, x: Array, view: tuple[int, Layout], call: Transform, out: Array
) -> Array:
    if type(framework_of(out)) is not type(framework) or not hasattr(out, "dtype"):
        raise TypeError(f"out is a {type(out).__name__}, but the input a {type(x).__name__}")
    if not framework.mutable or framework.intercepts(out):
        raise TypeError("out cannot be written: it is immutable, or needs a gradient")
    target = framework.view(out)
    _, _, dtype, conjugated, *device = target[1]
    if device != list(view[1][4:]):
        raise ValueError("out is not on the device of the input")
    if "int" in dtype or dtype == "bool":
        raise TypeError("out cannot hold integers")
    call = call.but(precision=dtype)
    in_place = target == view and call.family in ("complex", "dct", "dst") and not call.measure
    direct = device[0] and not conjugated and framework.adopt(out) is out
    if direct and (in_place or not overlap(view, target)):
        prepared = prepare(_native.transform, call, view[1], target[1], in_place)
        if prepared.effect == "runs":
            prepared.run(framework, x, [view[0]], results=[out])
            framework.written(out)
            return out
    prepared = prepare(_native.transform, call, view[1], None, False)
    return assign(framework, out, prepared.run(framework, x, [view[0]])[0])


def compute(framework: Framework, x: Array, call: Transform, out: Array = None) -> Array:
    """Transforms `x`, and neither records nor traces that."""
    x = framework.adopt(x, call.precision)
    view = framework.view(x)
    if view[1][3] and call.family in ("dct", "dst"):
        return compute(framework, x.resolve_conj(), call, out)
    if out is not None:
        return _transform_into(framework, x, view, call, out)
    return prepare(_native.transform, call, view[1], None, False).run(framework, x, [view[0]])[0]


@plan_cache
def _place_for(*key: Any) -> list[Callable[[Array], Array]]:
    return []


def usual(x: Any, call_of: Callable[..., Transform], *arguments: Any) -> Array | None:
    """The transform `call_of(x, *arguments)` of `x`; None if there is more to do than to run it.

    It finds its plan by those arguments as they are, which halves the host's time.
    """
    framework = framework_of(x)
    if (key := framework.usual_key(x)) is None:
        return None
    try:
        known = _place_for(key, call_of, arguments)
    except TypeError:
        return None  # A list is no key.
    if not known:
        if framework.adopt(x) is not x:
            return None
        prepared = prepare(
            _native.transform, call_of(x, *arguments), framework.layout(x), None, False
        )
        if prepared.effect != "runs":
            return None
        known.append(prepared.of_one(framework, framework.allocator(x, *prepared.outputs[0])))
    try:
        return known[0](x)
    except framework.out_of_memory:
        return None  # The other way makes room.


def as_given(x: Array, call: Transform) -> Transform:
    """For `usual`, where the call is made already."""
    return call


def transform(x: Any, call: Transform, extras: Extras, out: Array = None) -> Array:
    """Transforms an array of any framework."""
    if extras:
        call, out = with_extras(call, **extras), extras.get("out")
        if has_recorded_window(call):
            if framework_of(x) is not framework_of(call.window):
                raise TypeError(
                    "a window that needs a gradient takes a tensor as the input, and no Plan; "
                    "in a fused function, make it an argument and multiply by it"
                )
            return framework_of(x).operator("transform")(x, call, out)
    elif out is None and (result := usual(x, as_given, call)) is not None:
        return result
    if x is PROBE:
        return call
    if isinstance(x, Symbol):
        return x.transformed(call, out)
    if isinstance(out, Symbol):
        return (
            importlib.import_module("morpho_fft.traced.elementwise")
            .traced(x)
            .transformed(call, out)
        )
    framework = framework_of(x)
    if framework.records(x):
        return framework.operator("transform")(x, call, out)
    return compute(framework, x, call, out)
