module;

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "tools/status_macros.h"

module morpho.runtime.launches;

import morpho.codegen;

namespace morpho::runtime {
namespace {

using assign::Buffer;

// Plane `plane` of `buffer`, from the batch item `first_item` on.
Region RegionOf(const assign::Schedule& schedule, const Arguments& arguments,
                Buffer buffer, int plane, int64_t first_item) {
  if (assign::IsTemporary(buffer)) {
    const bool second = buffer == Buffer::kSecondTemporary;
    return {static_cast<std::byte*>(arguments.work) +
                (second ? schedule.temporary_bytes[0] : 0),
            0, schedule.temporary_bytes[second ? 1 : 0]};
  }
  const plan::Problem& problem = schedule.problem;
  const bool input = buffer == Buffer::kInput;
  auto* const pointer =
      static_cast<std::byte*>(input ? const_cast<void*>(arguments.input[plane])
                                    : arguments.output[plane]);
  if (pointer == nullptr) return {};
  const int scalar_bytes = plan::Bytes(problem.scalar);
  const int64_t skipped = first_item * (input ? problem.batch.input_stride
                                              : problem.batch.output_stride);
  const plan::Footprint footprint = plan::FootprintOf(
      problem, input ? plan::Side::kInput : plan::Side::kOutput);
  return {pointer + skipped * scalar_bytes,
          (footprint.first - skipped) * scalar_bytes,
          (footprint.last + 1 - skipped) * scalar_bytes};
}

int64_t DistanceBytes(const plan::Layout& layout) {
  return layout.distance * plan::Bytes(layout.encoding.scalar);
}

}  // namespace

int64_t MaxGroups(const plan::Kernel& kernel, const plan::Target& target) {
  return std::min(target.max_launch_groups,
                  target.max_launch_threads / kernel.threads);
}

absl::Status ForEachLaunch(const assign::Schedule& schedule,
                           const plan::Target& target,
                           const Arguments& arguments,
                           absl::FunctionRef<absl::Status(Launch&)> visit) {
  // Kernels only transform forward. Backward is the same between conjugations,
  // of which real output needs only the first.
  const plan::Kind kind = schedule.problem.kind;
  const bool both = kind == plan::Kind::kComplex && arguments.backward;
  Launch launch = {
      .reals = {both || kind == plan::Kind::kComplexToReal ? -1.0 : 1.0,
                arguments.scale, both ? -arguments.scale : arguments.scale}};

  const int64_t batch = schedule.problem.batch.length;
  for (int64_t first_item = 0; first_item < batch;
       first_item += schedule.chunk) {
    const int64_t items = std::min(schedule.chunk, batch - first_item);
    for (launch.kernel = 0; launch.kernel < std::ssize(schedule.passes);
         ++launch.kernel) {
      const assign::ScheduledPass& pass = schedule.passes[launch.kernel];
      const plan::Kernel& kernel = pass.kernel;
      for (const int plane : {0, 1}) {
        launch.arrays[codegen::kInput + plane] =
            RegionOf(schedule, arguments, pass.source, plane, first_item);
        launch.arrays[codegen::kOutput + plane] =
            RegionOf(schedule, arguments, pass.destination, plane, first_item);
      }
      const int64_t groups = plan::GroupCount(kernel, items);
      const int64_t most = MaxGroups(kernel, target);
      for (int64_t first_group = 0; first_group < groups; first_group += most) {
        launch.groups = std::min(most, groups - first_group);
        launch.integers = {first_group, kernel.Count(kernel.loops) * items,
                           DistanceBytes(pass.route.input),
                           DistanceBytes(pass.route.output)};
        MORPHO_RETURN_IF_ERROR(visit(launch));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace morpho::runtime
