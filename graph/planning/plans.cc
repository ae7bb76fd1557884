module;

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

module morpho.graph.planning.plans;

import morpho.graph.planning.temporaries;

namespace morpho::graph {
namespace {

using plan::Side;
using Role = Buffer::Role;

// The next array on `side`, which has so many `numbers` within `footprint`.
Buffer& AddArray(Schedule& schedule, Side side, std::string_view name,
                 plan::Scalar scalar, plan::Footprint footprint,
                 int64_t numbers) {
  const Role role = side == Side::kInput ? Role::kInput : Role::kOutput;
  const int bytes = plan::Bytes(scalar);
  return schedule.buffers.emplace_back(Buffer{
      .role = role,
      .number = std::ranges::count(schedule.buffers, role, &Buffer::role),
      .begin = footprint.first * bytes,
      .end = (footprint.last + 1) * bytes,
      .name = absl::StrCat("the ", name),
      .alignment = bytes,
      .dense = footprint.last - footprint.first + 1 == numbers});
}

std::string_view RefusalOfCallbacks(const plan::Problem& problem, Side side) {
  if (problem.planar[side]) return "it is planar";
  if (!problem.callback_sources[side].empty())
    return "it has one in source form";
  return problem.filters || problem.kind == plan::Kind::kRealToReal ||
                 plan::ScalarOf(problem, side) != problem.scalar
             ? "convolutions, cosine and sine transforms and integers have none"
             : "";
}

// Gives `planned` the next arrays on `side`, from `offset` real numbers on.
void AddPlanes(Schedule& schedule, Planned& planned, Side side,
               std::string_view name, int64_t offset = 0) {
  const plan::Problem& problem = planned.plan.problem;
  const plan::Scalar scalar = plan::ScalarOf(problem, side);
  const int planes = problem.planar[side] ? 2 : 1;
  const auto [first, last] = plan::FootprintOf(problem, side);
  for (int plane = 0; plane < planes; ++plane) {
    planned.arrays[(side == Side::kInput ? kPlanInput : kPlanOutput) + plane] =
        {static_cast<int>(schedule.buffers.size()),
         offset * plan::Bytes(scalar)};
    Buffer& buffer = AddArray(
        schedule, side, absl::StrCat(plane == 0 ? "" : "imaginary ", name),
        scalar, {offset + first, offset + last},
        plan::NumberCount(problem, side) / planes);
    buffer.has_source = !problem.callback_sources[side].empty();
    buffer.refusal = RefusalOfCallbacks(problem, side);
  }
}

// Real output needs only the first conjugation, and a convolution the second.
Planned PlannedOf(assign::Plan plan, std::string title = "", double scale = 1,
                  bool conjugates_input = false) {
  const plan::Problem& problem = plan.problem;
  const bool before =
      (problem.kind == plan::Kind::kComplexToReal) != conjugates_input;
  const bool after = problem.filters && (problem.kind == plan::Kind::kComplex ||
                                         problem.dimensions.front().basis ==
                                             plan::Basis::kNegacyclic);
  return {.plan = std::move(plan),
          .factors = {before ? -1.0 : 1.0, scale, after ? -scale : scale},
          .title = std::move(title)};
}

// Appends the pass of `planned`, and tells its buffers how it uses them.
void Append(Planned planned, Schedule& schedule) {
  for (const assign::PlannedPass& pass : planned.plan.passes) {
    for (const Side side : plan::kSides) {
      if (assign::IsTemporary(pass.buffers[side])) continue;
      const plan::Access& access = pass.kernel.accesses[side];
      for (const auto& origin :
           std::span(planned.arrays)
               .subspan(pass.buffers[side] == assign::Buffer::kInput
                            ? kPlanInput
                            : kPlanOutput,
                        2)) {
        if (!origin) continue;
        Buffer& buffer = schedule.buffers[origin->buffer];
        buffer.paired |=
            access.paired && access.callback == plan::Callback::kNone;
        buffer.intermediate |=
            side == Side::kInput && &pass != planned.plan.passes.data();
      }
    }
  }
  schedule.sweeps.push_back(
      {{.first_pass = static_cast<int>(schedule.passes.size())}});
  Pass& pass = schedule.passes.emplace_back();
  for (const auto& origin : planned.arrays) {
    if (origin) pass.accesses.push_back({origin->buffer});
  }
  Adopt(std::move(planned), schedule, pass);
}

}  // namespace

void Adopt(Planned planned, Schedule& schedule, Pass& pass) {
  const int work = std::ssize(schedule.buffers);
  schedule.buffers.push_back({.end = planned.plan.work_bytes()});
  planned.arrays[kPlanWork] = {work};
  pass.accesses.push_back({work, true});
  pass.precision = plan::Arithmetic(planned.plan.problem.scalar);
  pass.planned = std::move(planned);
}

Schedule ScheduleOf(assign::Plan plan) {
  Schedule schedule = {.in_place = plan.problem.in_place};
  Planned planned = PlannedOf(std::move(plan));
  AddPlanes(schedule, planned, Side::kInput, "input");
  if (const plan::Problem& problem = planned.plan.problem; problem.filters) {
    const plan::Scalar scalar = plan::Arithmetic(problem.scalar);
    const int64_t numbers = plan::SpectrumBytes(problem) / plan::Bytes(scalar);
    planned.arrays[kPlanSpectrum] = {static_cast<int>(schedule.buffers.size())};
    AddArray(schedule, Side::kInput, "spectrum", scalar, {0, numbers - 1},
             numbers)
        .alignment *= 2;
  }
  AddPlanes(schedule, planned, Side::kOutput, "output");
  Append(std::move(planned), schedule);
  PlaceTemporaries(schedule);
  return schedule;
}

Schedule ScheduleOf(assign::Plan signal, assign::Plan filter,
                    const Filtering& filtering) {
  Schedule schedule = {.in_place = signal.problem.in_place};
  Planned first = PlannedOf(std::move(filter), "the filter", 1,
                            filtering.conjugates_filter);
  Planned second = PlannedOf(std::move(signal), "the signal", filtering.scale,
                             filtering.conjugates_signal);
  AddPlanes(schedule, second, Side::kInput, "signal");
  AddPlanes(schedule, first, Side::kInput, "filter", filtering.offset);
  AddPlanes(schedule, second, Side::kOutput, "output");
  first.arrays[kPlanOutput] = second.arrays[kPlanSpectrum] =
      Origin{static_cast<int>(schedule.buffers.size())};
  schedule.buffers.push_back({.end = plan::SpectrumBytes(second.plan.problem)});
  Append(std::move(first), schedule);
  Append(std::move(second), schedule);
  PlaceTemporaries(schedule);
  return schedule;
}

Schedule ScheduleOf(assign::GroupPlan group,
                    std::vector<assign::Plan> own_plans) {
  const auto whole =
      std::make_shared<const plan::Group>(std::move(group.group));
  Schedule schedule = {.in_place = whole->in_place};
  for (const Side side : plan::kSides)
    AddArray(schedule, side, plan::NameOf(side), whole->scalar,
             whole->footprints[side], whole->numbers[side]);
  const auto append = [&](Planned planned, plan::PerSide<int64_t> offsets) {
    const int bytes = plan::Bytes(whole->scalar);
    planned.arrays[kPlanInput] = {0, offsets.input * bytes};
    planned.arrays[kPlanOutput] = {1, offsets.output * bytes};
    Append(std::move(planned), schedule);
  };
  for (size_t index = 0; index < own_plans.size(); ++index) {
    const plan::PlacedMember& member = whole->members[group.unshared[index]];
    append(PlannedOf(std::move(own_plans[index]),
                     absl::StrCat("member ", member.number), member.scale),
           member.offsets);
  }
  for (auto& [plan, members] : group.kernels) {
    const auto length = [&](int each) { return whole->members[each].length; };
    const auto [least, most] = std::ranges::minmax(members, {}, length);
    Planned planned = PlannedOf(
        std::move(plan),
        absl::StrCat(members.size(),
                     members.size() == 1 ? " member" : " members",
                     " of lengths ", length(least), " to ", length(most)));
    planned.group = whole;
    planned.members = std::move(members);
    append(std::move(planned), {});
  }
  PlaceTemporaries(schedule);
  return schedule;
}

}  // namespace morpho::graph
