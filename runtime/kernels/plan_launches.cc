module;

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

module morpho.runtime.kernels.plan_launches;

import morpho.codegen;
import morpho.graph.planning.plans;

namespace morpho::runtime {
namespace {

using assign::Buffer;

// The `bytes` from `offset` on in the work buffer of `planned`.
Binding InWork(const graph::Schedule& schedule, const graph::Planned& planned,
               int64_t offset, int64_t bytes, int space) {
  const int work = planned.arrays[graph::kPlanWork].value().buffer;
  return {.offset = schedule.buffers[work].number + offset,
          .end = bytes,
          .space = space};
}

void Bind(const graph::Schedule& schedule, const graph::Planned& planned,
          const assign::Sweep& sweep, const assign::PlannedPass& pass,
          plan::Side side, PassLaunches& launches) {
  const Buffer buffer = pass.buffers[side];
  const plan::Layout& layout = pass.route.layouts[side];
  const int space =
      side == plan::Side::kInput ? codegen::kInput : codegen::kOutput;
  launches.distances[side] = layout.distance_bytes();
  launches.has_callback[side] =
      pass.kernel.accesses[side].callback != plan::Callback::kNone;
  launches.bytes[side] = pass.shape.counts.transfers[side].useful_bytes;
  const assign::Plan& plan = planned.plan;
  if (assign::IsTemporary(buffer)) {
    const bool second = buffer == Buffer::kSecondTemporary;
    if (sweep.joint()) launches.distances[side] = sweep.slot_bytes[second];
    Binding& binding = launches.bindings.emplace_back(
        InWork(schedule, planned, second ? plan.temporary_bytes[0] : 0,
               plan.temporary_bytes[second], space));
    binding.slot_bytes = sweep.slot_bytes[second];
    return;
  }
  const bool input = buffer == Buffer::kInput;
  const int bytes = plan::Bytes(layout.encoding.scalar);
  const auto [first, last] = plan::FootprintOf(
      plan.problem, input ? plan::Side::kInput : plan::Side::kOutput);
  for (const int plane : {0, 1}) {
    const auto& origin =
        planned
            .arrays[(input ? graph::kPlanInput : graph::kPlanOutput) + plane];
    if (!origin) continue;
    Binding& binding =
        launches.bindings.emplace_back(BindingOf(schedule, *origin));
    binding.space = space + plane;
    // Each workgroup of a kernel that serves a group finds its own member.
    if (planned.group != nullptr) continue;
    binding.begin = first * bytes;
    binding.end = (last + 1) * bytes;
    binding.slice_bytes = layout.distance_bytes();
  }
}

}  // namespace

Launches LaunchesOf(const graph::Schedule& schedule,
                    const graph::Planned& planned) {
  const assign::Plan& plan = planned.plan;
  Launches all = {plan.sweeps,
                  {},
                  planned.factors,
                  plan.problem.kind == plan::Kind::kComplex};
  for (const assign::Sweep& sweep : plan.sweeps) {
    for (const assign::PlannedPass& pass :
         std::span(plan.passes).subspan(sweep.first_pass, sweep.pass_count)) {
      const plan::Kernel& kernel = pass.kernel;
      PassLaunches& launches = all.passes.emplace_back(
          kernel.threads, kernel.lines(), kernel.Count(kernel.loops));
      launches.numbers.values = kernel.numbers;
      for (const plan::Side side : plan::kSides)
        Bind(schedule, planned, sweep, pass, side, launches);
      if (sweep.launching == plan::Launching::kRelay)
        launches.bindings.push_back(
            InWork(schedule, planned, plan.work_bytes() - plan.counter_bytes,
                   plan.counter_bytes, codegen::kCounters));
    }
  }
  return all;
}

Launches LaunchesOf(assign::Plan plan) {
  const graph::Schedule schedule = graph::ScheduleOf(std::move(plan));
  return LaunchesOf(schedule, schedule.passes.front().planned.value());
}

}  // namespace morpho::runtime
