module;

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"

module morpho.runtime.loading;

import morpho.plan;
import morpho.runtime.log;
import morpho.runtime.long_tables;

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

}  // namespace

void Kernels::BindTables(
    absl::FunctionRef<std::optional<Binding>(const twiddle::Table&)> find) {
  auto pass = launches.passes.begin();
  for (const codegen::Entry& entry : entries) {
    for (const codegen::Program& program : entry.passes) {
      for (int index = 0; index < std::ssize(program.tables); ++index) {
        if (const std::optional<Binding> binding = find(program.tables[index]))
          pass->bindings.emplace_back(*binding).space =
              codegen::kFirstTable + index;
      }
      pass++->slice_number = program.slice_number;
    }
  }
}

absl::Status Loaded::Enqueue(Device& device, const Execution& execution,
                             std::optional<int> only_kernel) const {
  return ForEachLaunch(
      launches, device.target(), execution,
      [&](const Launch& launch) -> absl::Status {
        if (only_kernel.value_or(launch.kernel) != launch.kernel)
          return absl::OkStatus();
        const auto enqueue = [&] {
          return module->Enqueue(launch, execution.stream);
        };
        if (!Logs(Topic::kProfile)) return enqueue();
        MORPHO_ASSIGN_OR_RETURN(const double seconds,
                                device.Time(execution.stream, enqueue));
        Log(Topic::kProfile,
            absl::StrFormat(
                "kernel %d: %d groups, %.1f us, %.1f GB/s in and out",
                launch.kernel + 1, launch.groups, 1e6 * seconds,
                BytesOf(launches, launch) / seconds / 1e9));
        return absl::OkStatus();
      });
}

absl::StatusOr<Loaded> Load(Device& device, Kernels kernels) {
  for (const codegen::Entry& entry : kernels.entries)
    MORPHO_RETURN_IF_ERROR(codegen::Verify(entry));
  Loaded loaded = {std::move(kernels.launches)};
  MORPHO_ASSIGN_OR_RETURN(loaded.tables,
                          UploadTables(device, kernels.entries, MakeLongTable));
  for (size_t pass = 0; pass < loaded.tables.regions.size(); ++pass)
    loaded.launches.passes[pass].tables = loaded.tables.regions[pass];
  MORPHO_ASSIGN_OR_RETURN(loaded.module,
                          device.Load(std::move(kernels.entries)));
  return loaded;
}

}  // namespace morpho::runtime
