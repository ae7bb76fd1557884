// Many lengths in one plan. `import morpho;` gives the same names.
//
//   morpho::GroupProblem rings = {.domain = morpho::Domain::kReal};
//   for (int64_t length = 20; length <= 1296; length += 4)
//     rings.members.push_back({.length = length, .count = levels});
//   absl::StatusOr<morpho::Group> group = morpho::Group::Create(rings);
//   group->Execute(grid, spectra);

#ifndef MORPHO_GROUP_H_
#define MORPHO_GROUP_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/fft.h"

namespace morpho {

// Where a member lies in the input or the output. Numbers count elements of
// that side's own type, and may be negative.
struct MemberLayout {
  // From the pointer to its first element. By default it begins where the
  // member before it ends.
  std::optional<int64_t> offset = std::nullopt;
  // Between the elements of one transform.
  int64_t stride = 1;
  // From one transform to the next. By default the next follows it, except that
  // in place a row of reals is padded to the size of its spectrum.
  std::optional<int64_t> distance = std::nullopt;
};

// `count` one-dimensional transforms of `length`. If either is 0, it does
// nothing and takes no room.
struct Member {
  int64_t length = 0;
  int64_t count = 1;
  MemberLayout input = {};
  MemberLayout output = {};
  // Multiplies its result.
  double scale = 1;
};

// Transforms of any lengths from one array to another. The outputs of two
// members must not overlap. The other fields are as in a Problem.
struct GroupProblem {
  std::vector<Member> members = {};
  Precision precision = Precision::kF32;
  Domain domain = Domain::kComplex;
  Direction direction = Direction::kForward;
  bool in_place = false;
  bool compile_on_first_use = false;
};

// A group, compiled for one device. It is shared and used as a Plan is. Of an
// Execution it takes the stream and the work buffer.
//
// Its kernels are given their lengths, so a new length needs no compile, even
// in a group of one. Only a member too long for one workgroup, or one of
// several that has 32 MiB and an eighth of all the data, gets kernels of its
// own.
class Group {
 public:
  // Plans `problem` for the device that Plan::Create() would. An error names
  // the members at fault, counted from 0.
  static absl::StatusOr<Group> Create(const GroupProblem& problem);

  // Declared so that there are no moves, which would leave one empty.
  Group(const Group&) = default;
  Group& operator=(const Group&) = default;
  ~Group() = default;

  // The size of the work buffer; 0 unless a member has kernels of its own.
  size_t work_bytes() const;

  // Enqueues every member, as Plan::Execute() does its transform.
  absl::Status Execute(const void* input, void* output,
                       const Execution& execution = {}) const;

  // The kernels and their members, for people to read.
  std::string Describe() const;

 private:
  struct State;

  explicit Group(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace morpho

#endif  // MORPHO_GROUP_H_
