module;

#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.executable;

import morpho.runtime.argument_checks;
import morpho.runtime.kernels.plan_kernels;

namespace morpho::runtime {

absl::StatusOr<std::unique_ptr<Executable>> Executable::Create(
    Device& device, assign::Schedule schedule) {
  auto executable = std::make_unique<Executable>(device, std::move(schedule));
  MORPHO_RETURN_IF_ERROR(executable->Prepare());
  return executable;
}

absl::StatusOr<Loaded> Executable::LoadFor(Needs needs) const {
  assign::Schedule schedule = schedule_;
  if (needs.load_function)
    schedule.passes.front().route.callbacks.input = plan::Callback::kPointer;
  if (needs.store_function)
    schedule.passes.back().route.callbacks.output = plan::Callback::kPointer;
  if (needs.load_function || needs.store_function) {
    const plan::Target target = plan::ForCalls(device().target());
    std::optional<assign::Shaping> shaping =
        assign::ShapingOf(schedule, target);
    if (!shaping)
      return absl::ResourceExhaustedError(
          "with a callback, this plan's kernels do not fit the device");
    schedule = assign::Shaped(std::move(schedule), *std::move(shaping), target);
  }
  MORPHO_ASSIGN_OR_RETURN(
      Kernels kernels, KernelsOf(schedule, device().target(),
                                 !device().is_simulated(), {needs.unaligned}));
  return Load(device(), std::move(kernels));
}

absl::StatusOr<std::span<const Loaded>> Executable::ModulesFor(
    Needs needs) const {
  return executor_.ModulesFor(needs, 1, [&](int) { return LoadFor(needs); });
}

absl::StatusOr<std::span<const Loaded>> Executable::ModulesFor(
    const Arguments& arguments) const {
  MORPHO_RETURN_IF_ERROR(CheckArguments(schedule(), arguments));
  return ModulesFor(Needs{!IsAlignedForPairs(schedule(), arguments),
                          arguments.hooks.input.function != nullptr,
                          arguments.hooks.output.function != nullptr});
}

absl::Status Executable::Enqueue(const Arguments& arguments,
                                 std::optional<int> only_kernel) const {
  MORPHO_ASSIGN_OR_RETURN(const auto modules, ModulesFor(arguments));
  PlanBuffers buffers;
  return executor_.Enqueue(
      modules, ExecutionOf(schedule_.problem, arguments, buffers), only_kernel);
}

}  // namespace morpho::runtime
