module;

#include <cstddef>
#include <iterator>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "base/status_macros.h"

module morpho.runtime.kernels.long_tables;

import morpho.codegen;
import morpho.plan;
import morpho.runtime.kernels.launches;
import morpho.runtime.kernels.table_memory;

namespace morpho::runtime {
namespace {

// It polls, because ROCm 6.0 refuses every wait while any stream is captured.
absl::Status Finish(Device& device, Stream stream) {
  MORPHO_ASSIGN_OR_RETURN(const Handle event, device.CreateEvent());
  MORPHO_RETURN_IF_ERROR(device.Record(event.get(), stream));
  for (bool done = false; !done; std::this_thread::yield()) {
    MORPHO_ASSIGN_OR_RETURN(done, device.IsDone(event.get()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status MakeLongTable(Device& device, const twiddle::Table& table,
                           std::byte* place) {
  const auto [entries, steps, scratch_bytes] =
      codegen::GenerateTableKernels(table);
  Memory scratch;
  if (scratch_bytes > 0) {
    MORPHO_ASSIGN_OR_RETURN(scratch, device.Allocate(scratch_bytes));
  }
  for (const codegen::Entry& entry : entries)
    MORPHO_RETURN_IF_ERROR(codegen::Verify(entry));
  MORPHO_ASSIGN_OR_RETURN(const TableMemory roots,
                          UploadTables(device, entries));
  MORPHO_ASSIGN_OR_RETURN(const auto kernels, device.Load(entries));
  MORPHO_ASSIGN_OR_RETURN(const Handle stream, device.CreateStream());
  for (const codegen::TableStep& step : steps) {
    PassArguments given = {.tables = roots.regions[step.program],
                           .numbers = step.numbers};
    given.arrays[codegen::kInput] = {scratch.get(), 0, scratch_bytes};
    given.arrays[codegen::kOutput] =
        &step == &steps.back() ? Region{place, 0, twiddle::Bytes(table)}
                               : given.arrays[codegen::kInput];
    const int threads = entries[step.program].threads();
    MORPHO_RETURN_IF_ERROR(
        ForEachPart(step.program, plan::DivideUp(step.threads, threads),
                    threads, device.target(), given, [&](const Launch& launch) {
                      return kernels->Enqueue(launch, stream.get());
                    }));
  }
  return Finish(device, stream.get());
}

std::vector<std::string> TableSourcesOf(
    std::span<const codegen::Entry> entries) {
  std::vector<std::string> sources;
  for (const codegen::Entry& entry : entries) {
    for (const codegen::Program& pass : entry.passes) {
      for (const twiddle::Table& table : pass.tables) {
        if (IsLong(table))
          absl::c_move(
              codegen::PrintEach(codegen::GenerateTableKernels(table).entries),
              std::back_inserter(sources));
      }
    }
  }
  return sources;
}

}  // namespace morpho::runtime
