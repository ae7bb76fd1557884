// A job as a value: arrays joined by expressions, views, transforms and sums.

module;

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.graph;

export import morpho.plan;

export namespace morpho::graph {

// The most that a graph has of nodes; of inputs, of outputs and of scalars; and
// of axes in an array.
inline constexpr int kMaxNodes = 1 << 18;
inline constexpr int kMaxArguments = 64;
inline constexpr int kMaxRank = 16;
// The most numbers of a table.
inline constexpr int64_t kMaxTableNumbers = 1 << 24;

// Slowest first.
using Shape = std::vector<int64_t>;

// How an array lies in memory.
struct Layout {
  plan::Scalar scalar = plan::Scalar::kSingle;
  bool complex = false;
  // In elements; empty for a packed array.
  std::vector<int64_t> strides = {};

  int element_bytes() const { return plan::Bytes(scalar) * (complex ? 2 : 1); }
  bool operator==(const Layout&) const = default;
};

// The type of a node: an integer, a truth value, kSingle or kDouble.
using Type = plan::Scalar;

// That of the numbers which are stored as `scalar`.
constexpr Type TypeOf(plan::Scalar scalar) {
  return plan::IsIntegral(scalar) ? scalar : plan::Arithmetic(scalar);
}

// A number of any type. Two are equal if their bits are.
struct Constant {
  std::complex<double> value = 0;
  int64_t integer = 0;

  bool operator==(const Constant& other) const {
    using Bits = std::array<int64_t, 2>;
    return integer == other.integer &&
           std::bit_cast<Bits>(value) == std::bit_cast<Bits>(other.value);
  }
};

// In the formulas x, y and z are the operands, and i runs along Node::axis.
enum class Op {
  // Input or scalar Node::number. A scalar is a double.
  kInput,
  kScalar,
  // Node::constant everywhere.
  kConstant,
  // Node::table, packed.
  kTable,
  // i.
  kIndex,

  // These take each element by itself, and broadcast as NumPy does. Their
  // operands have one type, though some may be complex. Integers wrap.
  kNegate,
  kConjugate,
  kReal,
  kImaginary,
  kAbsolute,
  // |x|^2.
  kNorm,
  kAngle,
  kSquareRoot,
  kExp,
  kLog,
  kSine,
  kCosine,
  kTanh,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kPower,
  kMinimum,
  kMaximum,
  // These three give truth values.
  kLess,
  kLessOrEqual,
  kEqual,
  // x ? y : z, where x is a truth value.
  kWhere,
  // Of each bit. A shift by the width or more leaves only the sign.
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
  // As Python's // and %. Both give 0 for an integer and 0.
  kFloorDivide,
  kRemainder,
  kFloor,
  // To the nearest whole number, or the even one of two.
  kRound,
  // log(1 + x), exp(x) - 1 and the error function, of real numbers.
  kLog1p,
  kExpm1,
  kErf,
  // x + i y, of real numbers.
  kComplex,
  // x, through which no gradient passes.
  kDetach,
  // x as an index into an axis of Node::first elements. With Boundary::kWrap a
  // negative one counts from the end. One that is out of range gives -1, and an
  // error if Node::reports: of a point that is not finite, if Node::number
  // is 1.
  kWithin,
  // Only planning makes these three: the unsigned integer with the bits of a
  // real number, or the other way round; x with the index y, for a kAtomic; and
  // x, by way of memory.
  kBits,
  kAddressed,
  kStored,
  // x in the node's type, rounded to Node::storage. A real number loses its
  // fraction to become an integer, and a complex one its imaginary part to
  // become real.
  kCast,

  // x[first + step * i], with Node::boundary beyond its ends.
  kSlice,
  // Axis a is axis Node::axes[a] of x, or if that is -1 a new one along which x
  // is repeated. The axes of x that are left out have one element.
  kArrange,
  // The elements of x in row-major order, in another shape.
  kReshape,
  // result[i, j] = x[step * i + j].
  kFrames,
  // Its adjoint: result[i] is the sum over f of x[f, first + i - step * f].
  kOverlapAdd,
  // The operands, one after another.
  kConcatenate,
  // result[i] is the sum over t of table[t, i] * x[starts[i] + t].
  kBanded,
  // Node::reduction over Node::axes, which are left with one element.
  kReduce,
  // x, at the indices that the other operands give along Node::axes. Those are
  // of kWithin, and all have one rank. Along the other axes all broadcast.
  kGather,
  // Its adjoint: x, with each element of y added or put at such indices.
  kScatter,
  // Only planning makes this: zeros, with the integer of each element of the
  // kAddressed x brought by Node::reduction to its index in row-major order.
  kAtomic,

  // These seven have kernels of their own.
  // The sum of the elements of x before each, and last that of all, along the
  // last axis.
  kScan,
  // For each element of y, how many of the rising x are less.
  kSearch,
  // result[r, d] is how many of run r of x have the digit d. A run has
  // Node::step elements, and a digit begins at bit Node::first.
  kCount,
  // x in the stable order of such digits, which y counts, and z[d, r] places.
  kPartition,
  // result[l] is the sum over j of x[j] window(l - point j), on the periodic
  // grid of Node::gridding. The axes before those are a batch, and the operands
  // are as in GridOperand.
  kSpread,
  // Its adjoint.
  kInterpolate,
  // Only planning makes this: what other workgroups than its own spread on a
  // crowded tile. A kSpread then has it for its coordinates, and x in order.
  kShares,

  kTransform,
};

// How several elements become one.
enum class Reduction {
  kSum,
  // A NaN is the greatest. Equal elements share the gradient of the first, but
  // that of the second goes to the earliest.
  kMaximum,
  kFirstMaximum,
  // That one's index among them, in row-major order.
  kIndexOfMaximum,
  // For a scatter: the last in row-major order.
  kLast,
};

// What lies beyond the ends of an axis, for at most its own length.
enum class Boundary {
  // It is never read.
  kNone,
  kZero,
  kWrap,
  // The mirror image about the end element, which is not repeated.
  kReflect,
};

// One axis of a transform. Its sides have the extents of the operand and of the
// node, and are padded and cropped as those of a plan::Description are.
struct TransformedAxis {
  int axis = 0;
  int64_t length = 1;
  plan::Basis basis = plan::Basis::kFourier;
  plan::PerSide<int64_t> first = {};
  plan::PerSide<plan::EndWeights> end_weights = {};

  bool operator==(const TransformedAxis&) const = default;
};

struct Transform {
  plan::Kind kind = plan::Kind::kComplex;
  // Only a complex transform computes something else for it. In the others it
  // reverses the order of the axes, so that they meet those of a forward one.
  bool backward = false;
  double scale = 1;
  // A halved axis is the last.
  std::vector<TransformedAxis> axes = {};
  plan::Measure measure = plan::Measure::kNone;

  bool operator==(const Transform&) const = default;
};

// One axis of a grid that points are spread on.
struct GridAxis {
  int64_t length = 1;
  // The cells of a bin, by which points are sorted, and of a workgroup's tile.
  int bin = 1;
  int tile = 1;
  // How often the window is differentiated by the point's coordinate.
  int derivative = 0;

  int64_t bins() const { return length / bin; }
  int64_t tiles() const { return plan::DivideUp(length, tile); }
  // The leading bits of a position that count cells.
  int cell_bits() const { return std::bit_width<uint64_t>(length - 1); }
  bool operator==(const GridAxis&) const = default;
};

struct Gridding {
  std::vector<GridAxis> axes = {};
  // The window is the first prolate spheroidal function, over so many cells.
  int width = 1;
  double bandwidth = 0;
  // Of 32 bits, in a position.
  int words = 1;
  // The most workgroups that help with crowded tiles.
  int helpers = 1;
  // Whether interpolation stores in the sorted order, and a gather undoes that.
  // Beyond the cache, that is faster than storing at random.
  bool has_ranks = false;

  int rank() const { return static_cast<int>(axes.size()); }
  int64_t tile_cells() const {
    return plan::Product(axes | std::views::transform(&GridAxis::tile));
  }
  // The bins before a tile whose points reach it.
  int LeadOf(const GridAxis& axis) const {
    return (width + axis.bin - 2) / axis.bin;
  }
  bool operator==(const Gridding&) const = default;
};

// The operands of kSpread and kInterpolate. All but the first and the last are
// of Type::kUint32.
enum GridOperand {
  kValues,
  // [axis * words + word, j], of the points in the order of their bins: the
  // first cell that each reaches and a fraction, in fixed point.
  kPositions,
  // The index that each had before, and the inverse of that, or one element.
  kOrder,
  kRanks,
  // Where each bin's points begin, and each tile's helpers; and the tile of
  // each helper.
  kBinStarts,
  kHelperStarts,
  kHelpedTiles,
  // One for each axis. They are not read, but take the gradient.
  kCoordinates,
};

// One array. Op says which of the fields after `type` it has.
struct Node {
  Op op = Op::kConstant;
  // Earlier nodes.
  std::vector<int> operands = {};
  Shape shape = {};
  bool complex = false;
  Type type = Type::kSingle;
  plan::Scalar storage = plan::Scalar::kSingle;
  int number = 0;
  Constant constant = {};
  int axis = 0;
  int64_t first = 0;
  int64_t step = 1;
  Boundary boundary = Boundary::kNone;
  std::vector<int> axes = {};
  Reduction reduction = Reduction::kSum;
  bool reports = false;
  // Complex numbers are two in a row.
  plan::Reals table = {};
  std::vector<int64_t> starts = {};
  Transform transform = {};
  Gridding gridding = {};

  int rank() const { return static_cast<int>(shape.size()); }
  bool Transforms(int axis) const {
    return std::ranges::count(transform.axes, axis, &TransformedAxis::axis) > 0;
  }
  int element_bytes() const { return Layout{type, complex}.element_bytes(); }
  int64_t elements() const { return plan::Product(shape); }
  bool operator==(const Node&) const = default;
};

// An input or an output. Its strides are not empty, unless its shape is.
struct Argument {
  int node = 0;
  Layout layout = {};

  bool operator==(const Argument&) const = default;
};

struct Graph {
  std::vector<Node> nodes = {};
  std::vector<Argument> inputs = {};
  std::vector<Argument> outputs = {};
  // How many real numbers an execution gives it.
  int scalars = 0;
  // The nodes by their hashes, for Intern().
  std::unordered_multimap<size_t, int> hashes = {};

  const Node& operator[](int node) const { return nodes[node]; }
  const Node& OperandOf(const Node& node) const {
    return nodes[node.operands.front()];
  }
  bool operator==(const Graph& other) const {
    return nodes == other.nodes && inputs == other.inputs &&
           outputs == other.outputs && scalars == other.scalars;
  }
};

// Whether `op` takes each element of its operands by itself.
constexpr bool IsElementwise(Op op) {
  return op >= Op::kNegate && op <= Op::kCast;
}

constexpr bool HasOwnKernel(Op op) {
  return op >= Op::kScan && op <= Op::kShares;
}

// The axes that such a node and its first operand begin with alike.
int BatchRankOf(const Node& node);

// As in "multiply".
std::string_view NameOf(Op op);

// As NumPy's "float32" or "bool".
std::string_view NameOf(plan::Scalar scalar);

// The number of `node` in `graph`, which gains it unless it has an equal one.
int Intern(Graph& graph, Node node);

// The inputs of `graph` and the nodes that its outputs need, depth first, so
// that each is used soon after it is made.
std::vector<int> NeededNodes(const Graph& graph);

// How often each node is an output, or an operand of one of those.
std::vector<int> UsesOf(const Graph& graph);

// Gives the empty graph `made` the arguments of `graph`. It calls `rewrite`
// with the number of each needed node, and with that node on operands of
// `made`, for the one that takes its place there.
absl::Status Rewrite(
    const Graph& graph, Graph& made,
    absl::FunctionRef<absl::StatusOr<int>(int number, Node node)> rewrite);

// Axes of an array and of its reshaping that count the same elements, fastest
// first. None has only one.
struct Regrouping {
  std::vector<int> from;
  std::vector<int> to;
};

// The finest such, from the fastest axes on, for two shapes with as many
// elements.
std::vector<Regrouping> RegroupingsOf(const Shape& from, const Shape& to);

// The operand of `transform`; or the input that it is a cast of, if a plan can
// do that as it reads.
int AsRead(const Graph& graph, const Node& transform);

// The part of its operand that the transform `node` reads, which ends at its
// lengths.
Shape ShapeRead(const Graph& graph, const Node& node);

// The transform `node` between packed arrays.
plan::Description DescriptionOf(const Graph& graph, const Node& node);

}  // namespace morpho::graph
