// How a set of strided elements falls on the lines of memory.

module;

#include <cstdint>

#include "absl/container/inlined_vector.h"

export module morpho.plan.cost.traffic;

import morpho.plan.kernel;
import morpho.plan.tree;

export namespace morpho::plan {

// A box of elements that are accessed together.
class Box {
 public:
  explicit Box(const Encoding& encoding);

  // Repeats the box `size` times, `stride` real numbers apart. A stride of 0
  // stands for one that is large and not yet known.
  void Repeat(int64_t size, int64_t stride);

  // Makes it stand for `factor` times as many elements, which lie alike.
  void Weigh(double factor) { weight_ *= factor; }

  // Notes that such boxes start `stride` real numbers apart. Unless `always`,
  // that counts only if it leads out of a contiguous run.
  void Shift(int64_t stride, bool always = false);

  // The bytes of its elements.
  double useful_bytes() const;

  // The pieces, of `granule` aligned bytes each, that it touches on average
  // over the places where it can start.
  double Granules(int granule) const;

 private:
  int scalar_bytes_;
  // By ascending stride, in bytes.
  absl::InlinedVector<Progression, 10> repeats_;
  // In bytes; those that always count are merged.
  absl::InlinedVector<int64_t, 12> shifts_;
  int64_t sure_shifts_ = 0;
  double weight_ = 1;
};

// What one workgroup loads or stores; padding and conjugates are left out.
Box TileBox(const Kernel& kernel, Side side);

// What one load or store instruction of a wave of `wave_size` lanes touches.
Box WaveBox(const Kernel& kernel, Side side, int wave_size);

// What one workgroup reads of a convolution's spectrum.
Box SpectrumBox(const Kernel& kernel, const FilterProduct& product);

// The share of useful bytes in the whole cache lines that a workgroup touches.
double UsefulShare(const Kernel& kernel, const Target& target);

// The bytes of whole cache lines that `pass` touches for each useful one, if
// its workgroups can take `lines` neighbouring lines. It needs no kernel.
double TrafficFactor(const Pass& pass, const PerSide<Layout>& layouts,
                     int64_t lines, const Target& target);

}  // namespace morpho::plan
