// The scheme for lengths whose factors fit a tile: lay the axes end to end, and
// cut that row of factors into passes. A cut may fall inside an axis.

module;

#include <cstdint>
#include <vector>

export module morpho.plan.schemes.cooley_tukey;

import morpho.plan.problem;
import morpho.plan.target;
import morpho.plan.tree;

export namespace morpho::plan {

// Axes to transform, in order.
struct Chain {
  struct Link {
    int axis = 0;
    int64_t length = 1;
    // The share of it that is in memory before it is transformed, and after.
    double share_before = 1;
    double share_after = 1;
  };
  std::vector<Link> links;
  Scalar precision = Scalar::kSingle;
  // The complex elements that each pass moves.
  double elements = 1;
  // Whether the first link is the fastest dimension in memory.
  bool contiguous = false;
  // Whether the first link ends in a half-length real step. If the link is
  // split, its last piece then has a pass to itself, with paired lines.
  bool untangles = false;
  // Whether the chain is the forward half of a convolution, whose last pass
  // also transforms back and whose other passes are all run again.
  bool convolves = false;
};

// A tree, and the cycles that it would take were its passes shaped well.
struct Candidate {
  Node root;
  double cycles = 0;
};

// The most promising ways to cut `chain`, fastest first; none if a prime factor
// does not fit a tile. One of them splits as few axes as it can, because such
// passes run in place.
std::vector<Candidate> CooleyTukey(const Chain& chain, const Target& target);

// Makes `node`, from CooleyTukey(), take its axes and passes last to first.
void Reverse(Node& node);

}  // namespace morpho::plan
