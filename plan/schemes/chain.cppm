// What the schemes pass to one another. The outer ones, for edges, cosines and
// reals, say what each axis is to the complex transform and how it is stored at
// its ends. The inner ones cut those axes into pieces, each complete when it is
// made. No scheme alters what another has returned.

module;

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

export module morpho.plan.schemes.chain;

export import morpho.plan.integers;
export import morpho.plan.target;
export import morpho.plan.tree;

export namespace morpho::plan {

// One axis as the complex transform sees it.
struct Axis {
  int dimension = 0;
  int64_t length = 1;
  // The input end of its first piece, and the output end of its last.
  PerSide<End> ends = {};
  RealStep real_step = RealStep::kNone;
  // The share of it that is in memory before it is transformed, and after.
  PerSide<double> shares = {1, 1};

  // Whether it is half of a real axis.
  bool is_half() const {
    return real_step == RealStep::kUntangle || real_step == RealStep::kTangle;
  }
};

// Piece `index` of `axis`, whose pieces have the lengths `split`.
Piece PieceOf(const Axis& axis, std::vector<int64_t> split, int index);

// Axes to transform, the fastest in memory first.
struct Chain {
  std::vector<Axis> axes;
  Scalar precision = Scalar::kSingle;
  // The complex elements that each pass moves.
  double elements = 1;
  // Whether the first axis is the fastest dimension on each side.
  PerSide<bool> contiguous = {};
  // Whether they run from the last to the first, as on the way back to reals.
  bool backward = false;
  // Whether the chain is the forward half of a convolution, whose last pass
  // also transforms back and whose other passes are all run again.
  bool convolves = false;
  // If not empty, only passes whose lengths stand in a row here are wanted.
  std::span<const int64_t> wanted = {};
};

// A tree, and the cycles that it would take were its passes shaped well.
struct Candidate {
  Node root;
  double cycles = 0;
};
using Candidates = std::vector<Candidate>;

// The at most `count` of `candidates` with the fewest cycles, fastest first.
Candidates Fastest(Candidates candidates, size_t count);

// The fastest few ways to run one of each of `sections`, in order.
Candidates Sequences(std::span<const Candidates> sections);

}  // namespace morpho::plan
