// How a set of strided elements falls on the lines of memory.

module;

#include <cstdint>

#include "absl/container/inlined_vector.h"

export module morpho.plan.traffic;

import morpho.plan.kernel;
import morpho.plan.layout;
import morpho.plan.problem;
import morpho.plan.target;
import morpho.plan.tree;

export namespace morpho::plan {

// A box of elements that are accessed together.
class Box {
 public:
  explicit Box(const Encoding& encoding);

  // Repeats the box `size` times, `stride` real numbers apart. A stride of 0
  // stands for one that is large and not yet known.
  void Repeat(int64_t size, int64_t stride);

  // The bytes of its elements.
  double useful_bytes() const;

  // The pieces, of `granule` aligned bytes each, that it touches on average
  // over the places where it can start.
  double Granules(int granule) const;

 private:
  struct Side {
    int64_t size;
    int64_t stride_bytes;
  };

  int scalar_bytes_;
  // By ascending stride.
  absl::InlinedVector<Side, 10> sides_;
};

// What one workgroup loads or stores.
Box TileBox(const Kernel& kernel, Side side);

// What one load or store instruction of a wave of `wave_size` lanes touches.
Box WaveBox(const Kernel& kernel, Side side, int wave_size);

// The share of useful bytes in the whole cache lines that a workgroup touches.
double UsefulShare(const Kernel& kernel, const Target& target);

// The bytes of whole cache lines that `pass` touches for each useful one, if
// its workgroups can take `lines` neighbouring lines. It needs no kernel.
double TrafficFactor(const Pass& pass, const Layout& input,
                     const Layout& output, int64_t lines, const Target& target);

}  // namespace morpho::plan
