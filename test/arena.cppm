// The host's image of all buffers of one transform, with guards in every gap
// and round every buffer.

module;

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"

export module morpho.test.arena;

import morpho.plan;
import morpho.runtime;
import morpho.test.reference;
import morpho.test.replay;

export namespace morpho::test {

class Arena {
 public:
  // If `misaligned`, the arrays are aligned only as their real numbers are.
  Arena(const plan::Description& description, int64_t work_bytes,
        bool misaligned);

  std::vector<std::byte>& bytes() { return bytes_; }
  const std::vector<Right>& rights() const { return rights_; }

  // The pointers for a copy of the arena at `base`.
  runtime::Arguments ArgumentsAt(std::byte* base) const;

  // The elements of a side, in row-major order.
  std::vector<Number> Read(plan::Side side) const;
  void WriteInput(const std::vector<Number>& values);

  // Takes `after` as the contents. An error if it differs where the transform
  // had no right to write.
  absl::Status Update(std::vector<std::byte> after);

 private:
  struct Array {
    // Of each element's real part from `planes[0]`, in bytes.
    std::vector<int64_t> offsets;
    // Where element zero's two parts are; the second is 0 if it has none.
    std::array<int64_t, 2> planes = {};
    bool planar = false;
    plan::Scalar scalar = plan::Scalar::kSingle;
  };

  // Makes room for bytes `first` to `last` round a new origin.
  int64_t Reserve(int64_t first, int64_t last, int64_t shift);
  void Grant(const Array& array, Right right);

  std::array<Array, 2> arrays_;
  int64_t work_ = 0;
  int64_t work_bytes_;
  std::vector<std::byte> bytes_;
  std::vector<Right> rights_;
};

}  // namespace morpho::test
