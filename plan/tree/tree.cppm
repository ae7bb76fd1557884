// The plan tree: inner nodes are schemes, leaves are passes over the data. A
// tree says what each pass computes, and nothing of buffers or threads.

module;

#include <cstdint>
#include <optional>
#include <vector>

export module morpho.plan.tree;

export import morpho.plan.problem;
export import morpho.plan.tree.edge;

export namespace morpho::plan {

// One mixed-radix digit of a dimension's index. An axis that is split as
// n = n0 * N1 + n1 comes out as k = k0 + N0 * k1, so a digit has one weight
// before it is transformed and another after.
struct IndexDigit {
  int dimension = 0;
  int64_t size = 1;
  int64_t time_weight = 1;
  int64_t frequency_weight = 1;
  // Whether kernels are given its size. It is then a whole dimension.
  bool given = false;

  bool operator==(const IndexDigit&) const = default;
};

// What a pass does along its piece of an axis.
enum class Action {
  // Transforms it, then multiplies by the twiddles of the later pieces.
  kForward,
  // Transforms it, multiplies by Bluestein's spectrum, and transforms back.
  kConvolve,
  // Undoes kForward, but for a factor of the length.
  kBackward,
  // Multiplies by the twiddles of the later pieces, then transforms from
  // frequency to time with the forward roots. Between conjugations, that undoes
  // kForward.
  kReturn,
  // kForward, the product with the caller's spectrum, and kReturn.
  kRoundTrip,
};

// The step that joins a real transform to a complex one.
enum class RealStep {
  kNone,
  // After a half-length transform: makes the Hermitian half spectrum.
  kUntangle,
  // Before a half-length transform: takes the Hermitian half spectrum.
  kTangle,
  // Before a full-length transform of which the real part is kept: doubles
  // each element that also stands for its absent conjugate.
  kWeigh,
};

// One side of a piece, if the axis enters or leaves its passes there.
struct End {
  // If not 0, that side holds the axis whole, in natural order, with this many
  // elements. Those beyond are zero on the way in and dropped on the way out.
  int64_t extent = 0;
  // How it differs from the axis of the transform, if it does.
  std::optional<Edge> edge = {};
  // Only in a Pass, as a tree serves a whole size class: the part of the edge's
  // range that is in memory, counted from its start.
  Range held = {};

  bool operator==(const End&) const = default;
};

// The part of one axis that a pass transforms.
struct Piece {
  int axis = 0;
  // The lengths of all of the axis's pieces, and which of them this is.
  std::vector<int64_t> split;
  int index = 0;
  Action action = Action::kForward;
  RealStep real_step = RealStep::kNone;
  // If not 0, the pieces make up a convolution for a transform of this length.
  int64_t bluestein_length = 0;
  PerSide<End> ends = {};
  // If not 0, it is the whole axis, and its length only a bound on that of each
  // member of a group. Bluestein's algorithm pads it to this.
  int64_t padded_length = 0;

  int64_t length() const { return split[index]; }
  // Whether it leaves its part of the axis in time order.
  bool returns() const {
    return action == Action::kReturn || action == Action::kRoundTrip;
  }
  // The digit of piece `which` in the axis's index.
  IndexDigit DigitAt(int which) const;

  bool operator==(const Piece&) const = default;
};

// One trip through memory. A workgroup holds all of `pieces`, for some of the
// lines that `loops` and the batch count.
struct Pass {
  std::vector<Piece> pieces;
  std::vector<IndexDigit> loops;
  // The size of each dimension afterwards, in complex elements, or in real ones
  // for a `real_result`.
  std::vector<int64_t> extents;
  DimensionSet given_extents = {};
  bool real_result = false;
  // For the pass that multiplies by the caller's spectrum, that array's stride
  // along each dimension.
  std::optional<std::vector<int64_t>> spectrum_strides = {};
  DimensionSet given_spectrum_strides = {};

  bool operator==(const Pass&) const = default;
};

// How a node divides its work among its children, which run in order.
enum class Scheme {
  // A leaf.
  kPass,
  // Axes one after another, and long ones in pieces.
  kCooleyTukey,
  // One axis as a convolution of greater length.
  kBluestein,
  // Pairs of reals as the complex numbers of a transform of half the length.
  kHalfLength,
  // Reals as complex numbers with no imaginary part.
  kThroughComplex,
  // One axis in cosines or sines, as a Fourier transform between two edges.
  kTrigonometric,
  // A transform, and the same passes backward. The last of the one and the
  // first of the other are one pass.
  kConvolution,
};

// A plan tree.
struct Node {
  Scheme scheme = Scheme::kPass;
  std::vector<Node> children = {};
  // Of a leaf only: what it transforms, and whether it multiplies by the
  // caller's spectrum.
  std::vector<Piece> pieces = {};
  bool filters = false;

  bool operator==(const Node&) const = default;
};

// The leaves, in the order in which they run.
std::vector<const Node*> Leaves(const Node& root);

// A pass for each of those, with the loops and extents that follow from the
// pieces of all.
std::vector<Pass> PassesOf(const Problem& problem, const Node& root);

}  // namespace morpho::plan
