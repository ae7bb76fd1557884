// A plan with every decision made: passes, their buffers and their kernels.

module;

#include <array>
#include <cstdint>
#include <string>
#include <vector>

export module morpho.assign.schedule;

import morpho.plan;

export namespace morpho::assign {

// The caller's two arrays, and the temporaries in the work buffer. In place,
// the first two are one memory under two layouts.
enum class Buffer { kInput, kOutput, kFirstTemporary, kSecondTemporary };

// Temporaries start at multiples of this within the work buffer.
inline constexpr int64_t kTemporaryAlignment = 256;

struct ScheduledPass {
  plan::Route route;
  Buffer source = Buffer::kInput;
  Buffer destination = Buffer::kOutput;
  plan::Shape shape;
  plan::Kernel kernel;
};

// The passes run in order on `chunk` batch items, then on the next `chunk`.
struct Schedule {
  plan::Problem problem;
  plan::Node tree;
  std::vector<ScheduledPass> passes;
  int64_t chunk = 1;
  // The size of each temporary. The second follows the first.
  std::array<int64_t, 2> temporary_bytes = {0, 0};
  // As the cost model predicts.
  double cycles = 0;

  int64_t work_bytes() const { return temporary_bytes[0] + temporary_bytes[1]; }
};

// Whether `buffer` is part of the work buffer.
constexpr bool IsTemporary(Buffer buffer) {
  return buffer == Buffer::kFirstTemporary ||
         buffer == Buffer::kSecondTemporary;
}

}  // namespace morpho::assign
