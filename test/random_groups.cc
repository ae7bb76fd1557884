module;

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "morpho/fft.h"
#include "morpho/group.h"

module morpho.test.random_groups;

import morpho.test.dice;

namespace morpho::test {
namespace {

// How the members of a group lie on one side.
enum class Style { kRows, kFields, kColumns, kAny };

// Gives the members their layouts on one side. `room` is the elements of one
// transform of a length there.
void LayOut(Dice& dice, MemberLayout Member::* side,
            absl::FunctionRef<int64_t(int64_t)> room,
            std::vector<Member>& members) {
  int64_t elements = 0;
  int64_t transforms = 0;
  for (const Member& member : members) {
    elements += room(member.length);
    transforms += member.count;
  }
  const auto style = static_cast<Style>(dice.Below(4));
  int64_t next = dice.Pick({0, 0, 3, -10});
  for (Member& member : members) {
    const int64_t length = room(member.length);
    MemberLayout& layout = member.*side;
    if (style == Style::kFields) {
      layout = {std::exchange(next, next + length), 1, elements};
    } else if (style == Style::kColumns) {
      layout = {std::exchange(next, next + member.count), transforms, 1};
    } else if (style == Style::kAny && member.length * member.count > 0) {
      const std::vector<int64_t> strides = dice.Strides({member.count, length});
      const int64_t reaches[] = {strides[0] * (member.count - 1),
                                 strides[1] * (length - 1)};
      layout = {next - std::min<int64_t>(reaches[0], 0) -
                    std::min<int64_t>(reaches[1], 0),
                strides[1], strides[0]};
      next += std::abs(reaches[0]) + std::abs(reaches[1]) + 1 + dice.Below(3);
    }
  }
}

}  // namespace

GroupProblem RandomGroup(uint64_t seed) {
  Dice dice(seed);
  GroupProblem group = {
      .precision = dice.OneIn(3) ? Precision::kF64 : Precision::kF32,
      .domain = dice.OneIn(3) ? Domain::kComplex : Domain::kReal,
      .direction = dice.OneIn(2) ? Direction::kForward : Direction::kInverse,
      .in_place = dice.OneIn(5)};
  const int64_t longest = dice.Pick({8, 60, 60, 300, 300, 1500, 5000, 30000});
  for (int64_t count = 1 + dice.Below(longest > 1500 ? 3 : 8); count > 0;
       --count) {
    group.members.push_back(
        {.length = dice.OneIn(30) ? 0 : 1 + dice.Below(longest),
         .count = dice.Below(std::clamp<int64_t>(3000 / longest, 3, 70)),
         .scale = dice.OneIn(3) ? 0.375 : 1});
  }
  const bool real = group.domain == Domain::kReal;
  const auto whole = [](int64_t length) { return length; };
  const auto spectrum = [&](int64_t length) {
    return real && length > 0 ? length / 2 + 1 : length;
  };
  const bool forward = group.direction == Direction::kForward;
  // In place, reals take the layout that they have by default.
  if (group.in_place && real) return group;
  LayOut(dice, forward ? &Member::input : &Member::output, whole,
         group.members);
  LayOut(dice, forward ? &Member::output : &Member::input, spectrum,
         group.members);
  for (Member& member : group.members) {
    if (group.in_place) member.output = member.input;
  }
  return group;
}

}  // namespace morpho::test
