// Adds up the place of an element in an array, some of whose strides are given.

module;

#include <cstdint>
#include <vector>

export module morpho.codegen.generate.offset;

import morpho.codegen.generate.tile;
import morpho.codegen.ir.index;
import morpho.plan.kernel;

export namespace morpho::codegen {

// An offset in bytes. The steps along each dimension with a given stride are
// added up first, so that they take one product.
class Offset {
 public:
  // `strides` must outlive the offset.
  explicit Offset(const plan::GivenStrides& strides)
      : strides_(&strides), steps_(strides.size()) {}

  // Adds `count` times `bytes`, which is a multiple of the stride of
  // `dimension`.
  void Add(const Tile& tile, int dimension, const Index& count, int64_t bytes) {
    if (bytes == 0) return;
    if (const plan::Given& stride = (*strides_)[dimension]) {
      steps_[dimension] =
          steps_[dimension] + count * (bytes / tile.kernel().numbers[*stride]);
    } else {
      Add(count * bytes);
    }
  }
  void Add(const Index& bytes) { bytes_ = bytes_ + bytes; }

  // The steps along each dimension that has a given stride.
  const std::vector<Index>& steps() const { return steps_; }

  Index Sum(Tile& tile) const {
    Index sum = bytes_;
    for (size_t dimension = 0; dimension < steps_.size(); ++dimension) {
      if (const plan::Given& stride = (*strides_)[dimension])
        sum =
            sum + tile.indexer().Scale(steps_[dimension], tile.Given(*stride));
    }
    return sum;
  }

 private:
  const plan::GivenStrides* strides_;
  std::vector<Index> steps_;
  Index bytes_;
};

}  // namespace morpho::codegen
