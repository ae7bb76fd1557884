module;

#include <cstdint>
#include <span>
#include <vector>

module morpho.runtime.kernels.plan_launches;

import morpho.codegen;

namespace morpho::runtime {
namespace {

using assign::Buffer;

void Bind(const assign::Schedule& schedule, const assign::Sweep& sweep,
          const assign::ScheduledPass& pass, plan::Side side,
          PassLaunches& launches) {
  const Buffer buffer = pass.buffers[side];
  const plan::Layout& layout = pass.route.layouts[side];
  const int space =
      side == plan::Side::kInput ? codegen::kInput : codegen::kOutput;
  launches.distances[side] = layout.distance_bytes();
  launches.has_callback[side] =
      pass.kernel.accesses[side].callback != plan::Callback::kNone;
  launches.bytes[side] = pass.shape.counts.transfers[side].useful_bytes;
  if (assign::IsTemporary(buffer)) {
    const bool second = buffer == Buffer::kSecondTemporary;
    if (sweep.joint()) launches.distances[side] = sweep.slot_bytes[second];
    launches.bindings.push_back(
        {.buffer = kWorkBuffer,
         .offset = second ? schedule.temporary_bytes[0] : 0,
         .end = schedule.temporary_bytes[second],
         .slot_bytes = sweep.slot_bytes[second],
         .space = space});
    return;
  }
  const bool input = buffer == Buffer::kInput;
  const int bytes = plan::Bytes(layout.encoding.scalar);
  const auto [first, last] = plan::FootprintOf(
      schedule.problem, input ? plan::Side::kInput : plan::Side::kOutput);
  for (int plane = 0;
       plane < (layout.encoding.format == plan::Format::kPlanar ? 2 : 1);
       ++plane)
    launches.bindings.push_back(
        {.buffer = (input ? kInputBuffer : kOutputBuffer) + plane,
         .begin = first * bytes,
         .end = (last + 1) * bytes,
         .slice_bytes = layout.distance_bytes(),
         .space = space + plane});
}

}  // namespace

// Kernels only transform forward. Backward is the same between conjugations,
// of which real output needs only the first, and a convolution the second.
Factors FactorsOf(const plan::Problem& problem, const Arguments& arguments) {
  const bool complex = problem.kind == plan::Kind::kComplex;
  const bool before =
      (problem.kind == plan::Kind::kComplexToReal ||
       (complex && arguments.backward)) != arguments.conjugates_input;
  const bool after =
      problem.filters
          ? complex ||
                problem.dimensions.front().basis == plan::Basis::kNegacyclic
          : (complex && arguments.backward) != arguments.conjugates_output;
  return {before ? -1.0 : 1.0, arguments.scale,
          after ? -arguments.scale : arguments.scale};
}

Execution ExecutionOf(const plan::Problem& problem, const Arguments& arguments,
                      PlanBuffers& buffers) {
  const auto& [load, store] = arguments.hooks;
  buffers = {arguments.input[0],  arguments.input[1], arguments.output[0],
             arguments.output[1], arguments.spectrum, arguments.work};
  return {.buffers = buffers,
          .stream = arguments.stream,
          .factors = FactorsOf(problem, arguments),
          .hooks = {{load.function, load.user, arguments.input[0]},
                    {store.function, store.user, arguments.output[0]}}};
}

Launches LaunchesOf(const assign::Schedule& schedule) {
  Launches all = {schedule.sweeps};
  for (const assign::Sweep& sweep : schedule.sweeps) {
    for (const assign::ScheduledPass& pass :
         std::span(schedule.passes)
             .subspan(sweep.first_pass, sweep.pass_count)) {
      const plan::Kernel& kernel = pass.kernel;
      PassLaunches& launches = all.passes.emplace_back(
          kernel.threads, kernel.lines(), kernel.Count(kernel.loops));
      launches.numbers.values = kernel.numbers;
      for (const plan::Side side : plan::kSides)
        Bind(schedule, sweep, pass, side, launches);
      if (sweep.launching == plan::Launching::kRelay)
        launches.bindings.push_back(
            {.buffer = kWorkBuffer,
             .offset = schedule.work_bytes() - schedule.counter_bytes,
             .end = schedule.counter_bytes,
             .space = codegen::kCounters});
    }
  }
  return all;
}

}  // namespace morpho::runtime
