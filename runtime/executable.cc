module;

#include <cstddef>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"

module morpho.runtime.executable;

import morpho.runtime.argument_checks;
import morpho.runtime.log;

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
  return Load(device_, std::move(schedule), needs.unaligned);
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
  std::vector<std::vector<Region>> with_spectrum;
  if (schedule().problem.filters) {
    with_spectrum = variant->tables.With(
        {static_cast<std::byte*>(const_cast<void*>(arguments.spectrum)), 0,
         plan::SpectrumBytes(schedule().problem)});
  }
  return ForEachLaunch(
      variant->schedule, device_.target(),
      with_spectrum.empty() ? variant->tables.regions : with_spectrum,
      arguments, [&](const Launch& launch) {
        if (only_kernel.value_or(launch.kernel) != launch.kernel)
          return absl::OkStatus();
        return Logs(Topic::kProfile)
                   ? Profile(*variant, launch, arguments.stream)
                   : variant->kernels->Enqueue(launch, arguments.stream);
      });
}

absl::Status Executable::Profile(const Loaded& variant, const Launch& launch,
                                 Stream stream) const {
  MORPHO_ASSIGN_OR_RETURN(const double seconds, device_.Time(stream, [&] {
    return variant.kernels->Enqueue(launch, stream);
  }));
  const plan::Counts& first =
      variant.schedule.passes[launch.passes.front().pass].shape.counts;
  const plan::Counts& last =
      variant.schedule.passes[launch.passes.back().pass].shape.counts;
  // A pipeline's launches are credited with equal shares.
  const auto groups = [&](const plan::Counts& counts) {
    return counts.joint()
               ? counts.groups / (counts.launches *
                                  static_cast<double>(launch.passes.size()))
               : static_cast<double>(launch.groups);
  };
  const double bytes = first.transfers.input.useful_bytes * groups(first) +
                       last.transfers.output.useful_bytes * groups(last);
  Log(Topic::kProfile,
      absl::StrFormat("kernel %d: %d groups, %.1f us, %.1f GB/s in and out",
                      launch.kernel + 1, launch.groups, 1e6 * seconds,
                      bytes / seconds / 1e9));
  return absl::OkStatus();
}

}  // namespace morpho::runtime
