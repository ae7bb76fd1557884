module;

#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.executable;

import morpho.runtime.argument_checks;
import morpho.runtime.plan_kernels;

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
    const plan::Target target = plan::ForCalls(device_.target());
    std::optional<assign::Shaping> shaping =
        assign::ShapingOf(schedule, target);
    if (!shaping)
      return absl::ResourceExhaustedError(
          "with a callback, this plan's kernels do not fit the device");
    schedule = assign::Shaped(std::move(schedule), *std::move(shaping), target);
  }
  MORPHO_ASSIGN_OR_RETURN(
      Kernels kernels, KernelsOf(schedule, device_.target(),
                                 !device_.is_simulated(), {needs.unaligned}));
  return Load(device_, std::move(kernels));
}

absl::StatusOr<const Loaded*> Executable::VariantFor(Needs needs) const {
  const int index = needs.index();
  if (!loaded_[index]) {
    const std::scoped_lock lock(loading_);
    if (!loaded_[index]) {
      MORPHO_ASSIGN_OR_RETURN(variants_[index], LoadFor(needs));
      loaded_[index] = true;
    }
  }
  return &variants_[index];
}

absl::StatusOr<const Loaded*> Executable::VariantFor(
    const Arguments& arguments) const {
  MORPHO_RETURN_IF_ERROR(CheckArguments(schedule(), arguments));
  return VariantFor(Needs{!IsAlignedForPairs(schedule(), arguments),
                          arguments.hooks.input.function != nullptr,
                          arguments.hooks.output.function != nullptr});
}

absl::Status Executable::Enqueue(Arguments arguments,
                                 std::optional<int> only_kernel) const {
  MORPHO_ASSIGN_OR_RETURN(const Loaded* variant, VariantFor(arguments));
  Memory work;
  if (arguments.work == nullptr && schedule().work_bytes() > 0) {
    absl::StatusOr<Memory> lent = work_.Borrow(arguments.stream);
    // The rocFFT front end knows this failure by its first words.
    if (absl::IsResourceExhausted(lent.status()))
      return absl::ResourceExhaustedError(
          absl::StrCat("no work memory: ", lent.status().message()));
    MORPHO_ASSIGN_OR_RETURN(work, std::move(lent));
    arguments.work = work.get();
  }
  PlanBuffers buffers;
  return variant->Enqueue(
      device_, ExecutionOf(schedule_.problem, arguments, buffers), only_kernel);
}

}  // namespace morpho::runtime
