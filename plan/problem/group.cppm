// A group: transforms along one axis, each with its own length, between two
// arrays.

module;

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.plan.problem.group;

import morpho.plan.problem;

export namespace morpho::plan {

// The most members of a group.
inline constexpr int64_t kMaxMembers = 1 << 20;

// Where a member lies on one side, in elements of that side's own type.
struct MemberLayout {
  // Nothing if it follows the member before it.
  std::optional<int64_t> offset = {};
  int64_t stride = 1;
  // From one transform to the next; nothing if no room is left between them.
  std::optional<int64_t> distance = {};
};

// `count` transforms of `length`.
struct Member {
  int64_t length = 1;
  int64_t count = 1;
  PerSide<MemberLayout> layouts = {};
  double scale = 1;
};

// A group as its caller states it.
struct GroupDescription {
  Kind kind = Kind::kComplex;
  Scalar scalar = Scalar::kSingle;
  bool in_place = false;
  std::vector<Member> members = {};
};

// A member that is valid and not empty. Offsets and strides count real numbers.
struct PlacedMember {
  // Its index in the description.
  int number = 0;
  int64_t length = 1;
  int64_t count = 1;
  PerSide<int64_t> offsets;
  PerSide<int64_t> strides;
  PerSide<int64_t> distances;
  double scale = 1;
  // The same transforms by themselves, from those offsets on.
  Problem problem;
};

// A valid group.
struct Group {
  Kind kind = Kind::kComplex;
  Scalar scalar = Scalar::kSingle;
  bool in_place = false;
  std::vector<PlacedMember> members = {};
  // Of all members together; and the real numbers that they hold.
  PerSide<Footprint> footprints = {};
  PerSide<int64_t> numbers = {};
};

// Checks `description`; an error names the members and the cause.
absl::StatusOr<Group> MakeGroup(const GroupDescription& description);

}  // namespace morpho::plan
