from collections.abc import Sequence
from typing import Any, Literal

# Shape, strides in elements, type, whether the elements stand for their conjugates, and the kind
# ("hip", "cuda", or "" for the host) and ordinal of the device.
type Layout = tuple[tuple[int, ...], tuple[int, ...], str, bool, str, int]

class Operation:
    """Something planned. Addresses are those of element zero, and 0 where there is no array."""

    @property
    def effect(self) -> Literal["runs", "zeros", "identity"]: ...
    @property
    def outputs(self) -> list[tuple[tuple[int, ...], str]]: ...
    @property
    def simulated(self) -> bool: ...
    @property
    def reports(self) -> bool:
        """Whether an index may be out of range, or a point not finite."""

    @property
    def work_bytes(self) -> int: ...
    @property
    def passes(self) -> int: ...
    def describe(self) -> str: ...
    def explain(self) -> str: ...
    def precompile(self) -> None: ...
    def dependents(self, input: int, /) -> list[int]:
        """The outputs from which a gradient passes to that input."""

    def reads(self, input: int, /) -> bool:
        """Whether a graph needs that input. If not, its address may be 0."""

    @property
    def saved(self) -> int:
        """How many of its last outputs are only for its gradient."""

    @property
    def graph(self) -> Graph:
        """A copy."""

    def adjoint(
        self, gradients: Sequence[Layout | None], wanted: Sequence[int], uses_saved: bool, /
    ) -> Operation: ...
    def enqueue(
        self,
        inputs: Sequence[int],
        outputs: Sequence[int],
        scalars: Sequence[float],
        work: int,
        stream: int,
        report: int,
        /,
    ) -> None:
        """With no `report`, which is the address of an int64 of zero, one that `reports` waits."""

    def enqueue_one(self, input: int, output: int, work: int, stream: int, /) -> None: ...
    def wait(self) -> None: ...
    def run_on_host(
        self, inputs: Sequence[int], outputs: Sequence[int], scalars: Sequence[float], /
    ) -> None: ...

type Reals = Any  # One packed axis of float64, on the host.

class Graph:
    """Its methods add the nodes that graph/graph.cppm describes, and return their numbers."""

    def copy(self) -> Graph: ...
    def shape(self, x: int, /) -> tuple[int, ...]: ...
    def is_complex(self, x: int, /) -> bool: ...
    def input(self, layout: Layout, /) -> int: ...
    def scalar(self) -> int: ...
    def constant(self, value: complex, dtype: str, /) -> int: ...
    def integer(self, value: int, dtype: str, /) -> int: ...
    def table(self, shape: Sequence[int], dtype: str, numbers: Reals, /) -> int: ...
    def index(self, count: int, dtype: str, /) -> int: ...
    def cast(self, x: int, dtype: str, rounds: bool, /) -> int:
        """Unless it `rounds`, a short float stands for float32."""

    def reshape(self, x: int, shape: Sequence[int], /) -> int: ...
    def broadcast(self, x: int, shape: Sequence[int], /) -> int: ...
    def apply(self, name: str, operands: Sequence[int], /) -> int: ...
    def transform(self, x: int, call: Any, /) -> int: ...
    def convolution(self, signal: int, filter: int, call: Any, like: Layout, /) -> int: ...
    def slice(
        self, x: int, axis: int, first: int, step: int, count: int, boundary: int, /
    ) -> int: ...
    def arrange(self, x: int, axes: Sequence[int], /) -> int: ...
    def frames(self, x: int, axis: int, length: int, hop: int, /) -> int: ...
    def overlap_add(self, x: int, axis: int, hop: int, /) -> int: ...
    def concatenate(self, parts: Sequence[int], axis: int, /) -> int: ...
    def stack(self, parts: Sequence[int], axis: int, /) -> int: ...
    def banded(self, x: int, axis: int, rows: int, matrix: Reals, /) -> int: ...
    def reduce(
        self, reduction: int, least: bool, x: int, axes: Sequence[int], keeps: bool, /
    ) -> int: ...
    def variance(
        self, x: int, axes: Sequence[int], keeps: bool, correction: float, root: bool, /
    ) -> int: ...
    def gather(
        self, x: int, axes: Sequence[int], indices: Sequence[int], wraps: bool, /
    ) -> int: ...
    def scatter(
        self,
        x: int,
        axes: Sequence[int],
        indices: Sequence[int],
        wraps: bool,
        values: int,
        adds: bool,
        /,
    ) -> int: ...
    def contract(self, subscripts: str, operands: Sequence[int], /) -> int: ...
    def reuse(self, subscripts: str, operands: Sequence[int], /) -> float:
        """How often that contraction uses each element. It adds no node."""

    def output(self, x: int, dtype: str, /) -> None: ...
    def batched(self, count: int, layouts: Sequence[Layout | None], /) -> Graph:
        """A new graph, as graph/batching.cppm describes."""

    def adjoint(self, gradients: Sequence[Layout | None], wanted: Sequence[int], /) -> Graph:
        """A new graph, as graph/adjoint.cppm describes."""

    def batches(self) -> tuple[list[list[int]], list[int]]:
        """Those of the same file: the numbers of its inputs and then its outputs, and the extents."""

    def shard(self, parts: Sequence[int], /) -> Graph: ...
    def compile(self, like: Layout, wanted: Sequence[int], /) -> Operation:
        """Those inputs are likely to need their gradients."""

class Nufft:
    """A GriddedNufft of graph/nonuniform/transforms.cppm. Two are equal if their graphs are."""

    def __init__(
        self, problem: Any, points: int, targets: int, bounds: Sequence[float], like: Layout, /
    ) -> None: ...
    @property
    def scalars(self) -> list[float]: ...
    def sorting(
        self, graph: Graph, coordinates: Sequence[int], scalars: Sequence[int], /
    ) -> list[int]: ...
    def transform(
        self,
        graph: Graph,
        coordinates: Sequence[int],
        scalars: Sequence[int],
        sorted: Sequence[int],
        data: int,
        adjoint: bool,
        /,
    ) -> int: ...

def check_nufft(problem: Any, /) -> None: ...
def nufft_bounds(problem: Any, graph: Graph, coordinates: Sequence[int], /) -> int: ...
def version() -> str: ...
def prefer_hip(path: str, /) -> None:
    """Names the HIP to load, if the process has none when one is first needed."""

def release_captured() -> None:
    """Lets go of the plans that only destroyed graphs needed."""

def log_regions(text: str, /) -> None:
    """Writes it if MORPHO_LOG has that topic."""

def xla_handler(on_gpu: bool, /) -> object:
    """A capsule. It and the next are as api/python/xla.cppm describes."""

def register_with_xla(key: int, ordinal: int, operation: Operation, /) -> None: ...
def guards_hold(guards: list[tuple[int, Any, Any, Any]], absent: object, /) -> bool: ...
def view(array: Any) -> tuple[int, tuple[int, ...], str, int]:
    """The address, strides and device of what DLPack gives."""

def span(layout: Layout, /) -> tuple[int, int]:
    """The bytes that an array lies in, from its element zero on."""

def transform(call: Any, input: Layout, output: Layout | None, in_place: bool) -> Operation: ...
def convolution(call: Any, signal: Layout, filter: Layout, /) -> Operation: ...
def group(call: Any, input: Layout, /) -> Operation: ...
def fast_length(least: int, real: bool, /) -> int: ...
