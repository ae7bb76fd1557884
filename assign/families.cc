module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/base/no_destructor.h"

module morpho.assign.families;

import morpho.assign.drafts;
import morpho.assign.kernels;
import morpho.base.recent;

namespace morpho::assign {
namespace {

constexpr int kRememberedFamilies = 256;
// A kernel of its own saves a member about half of its time, which from this
// size on is several launches. The share keeps the compiles few.
constexpr double kLeastUnsharedBytes = 32 << 20;
constexpr double kLeastUnsharedShare = 0.125;
// The time of a padded element, in the bytes that memory moves in it.
constexpr double kBytesPerPaddedByte = 1.5;
// A workgroup reads its member's number, then its record, and then its data,
// which makes it as many times as slow to start, and its launch too.
constexpr double kDependentLoads = 3;
// A group compiles many kernels. So of the few shapes that the model cannot
// tell apart, it takes none that is much longer than another.
constexpr int kShapesCompared = 8;
constexpr double kShapeSlack = 1.06;
constexpr double kCodeSlack = 2.5;

using Families = std::vector<std::pair<plan::Family, SharedKernel>>;

// Nothing if no shape is sure to fit.
std::optional<plan::JointShape> ShapeOf(const Plan& placed,
                                        plan::Target target) {
  target.weights.latency *= kDependentLoads;
  std::vector<plan::JointShape> shapes = JointShapesFor(
      placed, KernelsOf(placed).front(), target, kShapesCompared);
  if (shapes.empty() ||
      plan::MaySpill(shapes.front().shapes.front().counts, target))
    return std::nullopt;
  const double most = kShapeSlack * shapes.front().cycles;
  std::erase_if(shapes, [&](const plan::JointShape& shape) {
    return shape.cycles > most;
  });
  const auto length = [](const plan::JointShape& shape) {
    return shape.shapes.front().counts.serial.all();
  };
  const double shortest = length(std::ranges::min(shapes, {}, length));
  return *absl::c_find_if(shapes, [&](const plan::JointShape& shape) {
    return length(shape) < kCodeSlack * shortest;
  });
}

std::optional<Plan> PlanOf(const plan::Group& group, const plan::Family& family,
                           const plan::Target& target) {
  if (family.padded_length >
      plan::TileCapacity(plan::Arithmetic(group.scalar), target))
    return std::nullopt;
  using Key = std::tuple<plan::Problem, plan::Target>;
  static absl::NoDestructor<Recent<Key, std::optional<Plan>>> known(
      kRememberedFamilies);
  const plan::Problem problem = plan::StandInFor(group, family);
  return *known->Get({problem, target}, [&]() -> std::optional<Plan> {
    const Plan placed =
        Drafts(problem, {{plan::AnyLengthTree(problem, family)}}, target,
               Strategy::kBalance)
            .front()
            .plan;
    std::optional<plan::JointShape> shape = ShapeOf(placed, target);
    if (!shape) return std::nullopt;
    const double cycles = shape->cycles;
    return Shaped(placed, {{*std::move(shape)}, false, cycles}, target);
  });
}

bool DeservesItsOwn(const plan::Group& group,
                    const plan::PlacedMember& member) {
  const auto numbers = static_cast<double>(
      plan::NumberCount(member.problem, plan::Side::kOutput));
  return group.members.size() > 1 &&
         numbers * plan::Bytes(group.scalar) >= kLeastUnsharedBytes &&
         numbers >=
             kLeastUnsharedShare * static_cast<double>(group.numbers.output);
}

// Hands the members of each family to the next longer one, where padding them
// further costs less than a launch.
void MergeSmall(const plan::Group& group, const plan::Target& target,
                Families& families) {
  std::ranges::stable_sort(families, {}, [](const auto& family) {
    return family.first.padded_length;
  });
  for (auto one = families.begin(); one != families.end(); ++one) {
    const auto next =
        std::find_if(one + 1, families.end(), [&](const auto& other) {
          return other.first.odd == one->first.odd &&
                 other.first.lays == one->first.lays;
        });
    if (next == families.end()) continue;
    std::vector<int>& members = one->second.members;
    double elements = 0;
    for (const int member : members)
      elements += static_cast<double>(
          group.members[member].count *
          (next->first.padded_length - one->first.padded_length));
    const double bytes = kBytesPerPaddedByte * elements * 2 *
                         plan::Bytes(plan::Arithmetic(group.scalar));
    if (bytes < kDependentLoads * target.weights.launch *
                    target.memory_bytes_per_cycle * target.units)
      absl::c_copy(std::exchange(members, {}),
                   std::back_inserter(next->second.members));
  }
}

}  // namespace

GroupPlan AssignGroup(plan::Group group, const plan::Target& target) {
  GroupPlan result = {std::move(group)};
  Families families;
  int64_t lines = 0;
  for (int index = 0; index < std::ssize(result.group.members); ++index) {
    const plan::PlacedMember& member = result.group.members[index];
    const plan::Family family = plan::FamilyOf(result.group, member);
    auto known =
        std::ranges::find(families, family, &Families::value_type::first);
    const bool alone = DeservesItsOwn(result.group, member) ||
                       lines + member.count > plan::kMaxNarrowLines;
    if (!alone && known == families.end()) {
      if (std::optional<Plan> plan = PlanOf(result.group, family, target))
        known = families.insert(known, {family, {*std::move(plan), {}}});
    }
    if (alone || known == families.end()) {
      result.unshared.push_back(index);
    } else {
      known->second.members.push_back(index);
      lines += member.count;
    }
  }
  MergeSmall(result.group, target, families);
  for (auto& [family, kernel] : families) {
    if (!kernel.members.empty()) result.kernels.push_back(std::move(kernel));
  }
  return result;
}

}  // namespace morpho::assign
