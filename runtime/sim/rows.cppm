// Where the simulator keeps a program's values: a row of cells for each, one
// cell to a thread.

module;

#include <cstddef>
#include <cstdint>
#include <vector>

export module morpho.runtime.sim.rows;

import morpho.codegen;

export namespace morpho::runtime {

// One thread's value: an integer, or the bits of a double or of a pair.
using Cell = uint64_t;

// A row is used again once its value is dead. The later numbers of a load go
// straight to the rows of their kNext.
class Rows {
 public:
  explicit Rows(const codegen::Program& program);

  // Null for kNoValue.
  Cell* operator[](codegen::Value value) {
    return value == codegen::kNoValue ? nullptr
                                      : cells_.data() + row_[value] * threads_;
  }

  // The kNext of a load or of a kNext, or what closes the block of an opener.
  codegen::Value PartnerOf(codegen::Value value) const {
    return partner_[value];
  }

 private:
  std::vector<int> row_;
  std::vector<codegen::Value> partner_;
  size_t threads_;
  std::vector<Cell> cells_;
};

}  // namespace morpho::runtime
