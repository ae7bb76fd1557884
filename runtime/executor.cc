module;

#include <cstdint>
#include <iterator>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"

module morpho.runtime.executor;

import morpho.base.parallel;
import morpho.codegen;
import morpho.plan;
import morpho.runtime.log;

namespace morpho::runtime {
namespace {

// What `launch` reads at its start and writes at its end. A pipeline's launches
// are credited with equal shares.
double BytesOf(const Launches& launches, const Launch& launch) {
  const auto& integers = launch.passes.front().integers;
  const auto bytes = [&](const PassArguments& given, plan::Side side) {
    const PassLaunches& pass = launches.passes[given.pass];
    if (launch.passes.size() == 1)
      return pass.bytes[side] * static_cast<double>(launch.groups);
    const int64_t rounds =
        integers[codegen::kSlices] +
        (std::ssize(launch.passes) - 1) * integers[codegen::kLag];
    return pass.bytes[side] *
           static_cast<double>(
               plan::DivideUp(pass.slice_lines, pass.tile_lines) *
               integers[codegen::kSlices]) /
           static_cast<double>(
               plan::DivideUp(rounds, launch.groups / launch.numbers.back()));
  };
  return bytes(launch.passes.front(), plan::Side::kInput) +
         bytes(launch.passes.back(), plan::Side::kOutput);
}

absl::Status Profile(Device& device, const Loaded& loaded, const Launch& launch,
                     Stream stream, int first_kernel) {
  MORPHO_ASSIGN_OR_RETURN(const double seconds, device.Time(stream, [&] {
    return loaded.module->Enqueue(launch, stream);
  }));
  Log(Topic::kProfile,
      absl::StrFormat("kernel %d: %d groups, %.1f us, %.1f GB/s in and out",
                      first_kernel + launch.kernel + 1, launch.groups,
                      1e6 * seconds,
                      BytesOf(loaded.launches, launch) / seconds / 1e9));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::span<const Loaded>> Executor::ModulesFor(
    Needs needs, int count,
    absl::FunctionRef<absl::StatusOr<Loaded>(int)> load) const {
  const int variant =
      needs.unaligned + 2 * needs.load_function + 4 * needs.store_function;
  if (loaded_[variant]) return variants_[variant];
  const std::scoped_lock lock(loading_);
  if (loaded_[variant]) return variants_[variant];
  std::vector<absl::StatusOr<Loaded>> modules(count);
  ParallelFor(count, 1, [&](int64_t index) {
    modules[index] = load(static_cast<int>(index));
  });
  for (const absl::StatusOr<Loaded>& each : modules)
    MORPHO_RETURN_IF_ERROR(each.status());
  for (absl::StatusOr<Loaded>& each : modules)
    variants_[variant].push_back(*std::move(each));
  loaded_[variant] = true;
  return variants_[variant];
}

absl::Status Executor::Enqueue(std::span<const Loaded> modules,
                               const Execution& execution,
                               std::optional<int> only_kernel) const {
  Memory work;
  if (execution.buffers.back() == nullptr && work_bytes_ > 0) {
    absl::StatusOr<Memory> lent = work_.Borrow(execution.stream);
    if (absl::IsResourceExhausted(lent.status())) {
      absl::Status status = absl::ResourceExhaustedError(
          absl::StrCat("no work memory: ", lent.status().message()));
      status.SetPayload(kNoWorkMemory, {});
      return status;
    }
    MORPHO_ASSIGN_OR_RETURN(work, std::move(lent));
    execution.buffers.back() = work.get();
  }
  int kernels = 0;
  for (const Loaded& loaded : modules) {
    const int first = kernels;
    MORPHO_RETURN_IF_ERROR(ForEachLaunch(
        loaded.launches, device_.target(), execution,
        [&](const Launch& launch) {
          kernels = first + launch.kernel + 1;
          if (only_kernel.value_or(launch.kernel) != launch.kernel)
            return absl::OkStatus();
          return Logs(Topic::kProfile)
                     ? Profile(device_, loaded, launch, execution.stream, first)
                     : loaded.module->Enqueue(launch, execution.stream);
        }));
  }
  return absl::OkStatus();
}

}  // namespace morpho::runtime
