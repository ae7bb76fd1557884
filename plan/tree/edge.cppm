// How an axis of the caller's array meets the complex transform that serves it.
// An edge describes a kernel's prologue or epilogue along one axis. Padding,
// cropping, windows, cosines and sines are all edges: they change which numbers
// a load or a store moves and what it multiplies them by, and no more.

module;

#include <cstdint>
#include <optional>

export module morpho.plan.tree.edge;

import morpho.plan.problem;

export namespace morpho::plan {

// Which of the axis's n numbers complex element q stands for.
enum class Arrangement {
  // q; or as a pair, 2q and 2q + 1.
  kInOrder,
  // As that, in the sequence 0, 2, 4, ..., 5, 3, 1.
  kEvensThenOdds,
  // The pair q and n - q.
  kMirrored,
  // The pair 2q and n - 1 - 2q.
  kFromBothEnds,
  // The pair q and q + n / 2.
  kHalves,
};

// Element q is multiplied by the `modulus`-th root of unity to the power `step`
// * q + `phase`.
struct Twist {
  int64_t modulus = 1;
  int64_t step = 0;
  int64_t phase = 0;

  bool operator==(const Twist&) const = default;
};

// One side of one axis.
struct Edge {
  // The n of Arrangement.
  int64_t length = 1;
  // What may be in memory; the rest is zero, or dropped. Its count is never 0.
  Range range = {};
  // If this is set, the two are a Cover, and the kernel is given what is really
  // there.
  std::optional<Range> inner = {};
  // Whether the range runs past the end of the axis, and on from its start.
  bool wraps = false;
  // As in the Problem.
  int64_t hop = 0;
  // Whether the two parts of a complex element are different real numbers.
  bool pairs = false;
  Arrangement arrangement = Arrangement::kInOrder;
  // Whether the odd numbers change sign, and whether the axis then runs
  // backward.
  bool alternates = false;
  bool reversed = false;
  // Of the first and the last of its n numbers.
  EndWeights end_weights = {};
  // For a load: whether all are weighted by the window.
  bool windowed = false;
  Twist twist = {};
  // For a store: whether it takes twice the conjugate, after the twist.
  bool doubles = false;

  bool operator==(const Edge&) const = default;
};

// Whether each pair of `edge` is two neighbours, of which the first is at an
// even place and both or neither exist. `held` is as in an End.
bool KeepsPairs(const Edge& edge, const Range& held);

// A transformed axis as a Fourier transform between two edges. A side that
// needs none has none. For a convolution, `kind` is that of its forward half.
struct Reduction {
  int axis = 0;
  Kind kind = Kind::kComplex;
  int64_t length = 1;
  PerSide<std::optional<Edge>> edges = {};
};

// The edge on `side` of `axis` that only places and weights the elements.
Edge PlainEdge(const Problem& problem, int axis, Side side);

// `edge`, with its numbers arranged and twisted.
Edge Arranged(Edge edge, Arrangement arrangement, bool pairs, Twist twist = {});

}  // namespace morpho::plan
