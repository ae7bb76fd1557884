module;

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.plan.problem.group;

import morpho.plan.problem.canonical;
import morpho.plan.problem.overlap;

namespace morpho::plan {
namespace {

constexpr int64_t kMaxOffset = int64_t{1} << 48;
// More than a footprint can have, and small enough not to overflow.
constexpr int64_t kMostNumbers = int64_t{1} << 60;

bool IsPlace(int64_t elements) {
  return elements >= -kMaxOffset && elements <= kMaxOffset;
}

// `ends` has where the member before it ends, in elements, and then this one.
absl::StatusOr<PlacedMember> Place(const GroupDescription& group,
                                   const Member& member,
                                   PerSide<int64_t>& ends) {
  MORPHO_RETURN_IF_ERROR(CheckFactor("the scale", member.scale, group.scalar));
  if (member.length < 0 || member.length > kMaxLength || member.count < 0 ||
      member.count > kMaxLength)
    return Invalid("it has ", member.count, " transforms of length ",
                   member.length, "; both go from 0 to 2^40");
  PlacedMember placed = {
      .length = member.length, .count = member.count, .scale = member.scale};
  Description description = {.kind = group.kind,
                             .scalar = group.scalar,
                             .shape = {member.count, member.length},
                             .axes = {1},
                             .in_place = group.in_place};
  const int64_t half = SpectrumLength(member.length, Basis::kFourier);
  for (const Side side : kSides) {
    const auto& [offset, stride, distance] = member.layouts[side];
    const bool real = IsReal(group.kind, side);
    const int64_t room = group.kind == Kind::kComplex ? member.length
                         : !real                      ? half
                         : group.in_place             ? 2 * half
                                                      : member.length;
    const int64_t start = offset.value_or(ends[side]);
    if (!IsPlace(start) || !IsPlace(distance.value_or(0)) ||
        std::abs(static_cast<double>(stride)) * static_cast<double>(room) >
            kMaxOffset)
      return Invalid("the ", NameOf(side), " reaches past 2^48 elements");
    const int64_t apart = distance.value_or(std::abs(stride) * room);
    if (std::abs(static_cast<double>(apart)) *
            static_cast<double>(member.count) >
        2 * kMaxOffset)
      return Invalid("the ", NameOf(side), " reaches past 2^48 elements");
    description.strides[side] = {apart, stride};
    placed.offsets[side] = start * (real ? 1 : 2);
    placed.strides[side] = stride * (real ? 1 : 2);
    placed.distances[side] = apart * (real ? 1 : 2);
    ends[side] = start + 1 + std::max<int64_t>(stride * (room - 1), 0) +
                 std::max<int64_t>(apart * (member.count - 1), 0);
  }
  if (group.in_place && placed.offsets.input != placed.offsets.output)
    return Invalid("in place, the two offsets must name the same address");
  MORPHO_ASSIGN_OR_RETURN(placed.problem, MakeProblem(description));
  return placed;
}

absl::Status CheckDistinct(const Group& group) {
  // In place, a row of reals lies within the row of its spectrum.
  const Side side = group.in_place && group.kind == Kind::kComplexToReal
                        ? Side::kInput
                        : Side::kOutput;
  const bool halved = group.kind != Kind::kComplex && !IsReal(group.kind, side);
  std::vector<Lattice> lattices;
  lattices.reserve(group.members.size());
  for (const PlacedMember& member : group.members)
    lattices.push_back({member.offsets[side],
                        {halved ? SpectrumLength(member.length, Basis::kFourier)
                                : member.length,
                         member.count},
                        {member.strides[side], member.distances[side]}});
  const std::optional<Collision> collision = FindCollision(lattices);
  if (!collision) return absl::OkStatus();
  return Invalid("the ", NameOf(side), "s of members ",
                 group.members[collision->first].number, " and ",
                 group.members[collision->second].number,
                 collision->certain
                     ? " overlap"
                     : " interleave too finely to rule out an overlap");
}

}  // namespace

absl::StatusOr<Group> MakeGroup(const GroupDescription& description) {
  if (std::ssize(description.members) > kMaxMembers)
    return Invalid("the group has ", description.members.size(),
                   " members; the limit is ", kMaxMembers);
  Group group = {description.kind, description.scalar, description.in_place};
  PerSide<int64_t> ends;
  for (int number = 0; number < std::ssize(description.members); ++number) {
    const Member& member = description.members[number];
    if (std::min(member.length, member.count) == 0) continue;
    absl::StatusOr<PlacedMember> placed = Place(description, member, ends);
    if (!placed.ok())
      return Invalid("member ", number, ": ", placed.status().message());
    placed->number = number;
    for (const Side side : kSides) {
      auto [first, last] = FootprintOf(placed->problem, side);
      first += placed->offsets[side];
      last += placed->offsets[side];
      Footprint& all = group.footprints[side];
      all = group.members.empty() ? Footprint{first, last}
                                  : Footprint{std::min(all.first, first),
                                              std::max(all.last, last)};
      group.numbers[side] =
          std::min(group.numbers[side] + NumberCount(placed->problem, side),
                   kMostNumbers);
    }
    group.members.push_back(*std::move(placed));
  }
  MORPHO_RETURN_IF_ERROR(CheckDistinct(group));
  return group;
}

}  // namespace morpho::plan
