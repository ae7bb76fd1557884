module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.long_tables;

import morpho.codegen;
import morpho.runtime.entries;
import morpho.runtime.launches;
import morpho.runtime.loading;
import morpho.runtime.table_memory;

namespace morpho::runtime {
namespace {

// The transform runs once, so short kernels save more time in the compiler than
// they lose on the device. Their length is given this many times its weight.
constexpr double kCodeWeight = 100;

// What makes one table.
struct TableKernels {
  // The chirp's, and for a spectrum the one that reorders it.
  std::vector<codegen::Entry> entries;
  std::optional<assign::Schedule> transform = {};
};

absl::StatusOr<TableKernels> KernelsFor(const twiddle::Table& table,
                                        const plan::Target& target) {
  TableKernels kernels = {{{{codegen::GenerateChirp(table)}}}};
  if (table.content == twiddle::Content::kChirp) return kernels;
  kernels.entries.push_back({{codegen::GenerateReordering(table)}});
  MORPHO_ASSIGN_OR_RETURN(const plan::Problem problem,
                          plan::MakeProblem({.scalar = table.precision,
                                             .shape = {table.count},
                                             .may_destroy_input = true}));
  plan::Target small = target;
  small.weights.code *= kCodeWeight;
  MORPHO_ASSIGN_OR_RETURN(
      kernels.transform,
      assign::Assign(problem, small, assign::Strategy::kMinBuffer));
  return kernels;
}

// The kernels of a TableKernels, loaded.
class Elementwise {
 public:
  Elementwise(Device& device, const twiddle::Table& table)
      : device_(device), table_(table) {}

  absl::Status Load(std::vector<codegen::Entry> entries) {
    for (const codegen::Entry& entry : entries)
      MORPHO_RETURN_IF_ERROR(codegen::Verify(entry));
    threads_ = entries.front().threads();
    MORPHO_ASSIGN_OR_RETURN(tables_, UploadTables(device_, entries));
    MORPHO_ASSIGN_OR_RETURN(module_, device_.Load(std::move(entries)));
    return absl::OkStatus();
  }

  absl::Status Enqueue(int kernel, std::byte* from, std::byte* to,
                       Stream stream) const {
    PassArguments given = {.tables = tables_.regions[kernel]};
    given.arrays[codegen::kInput] = {from, 0, twiddle::Bytes(table_)};
    given.arrays[codegen::kOutput] = {to, 0, twiddle::Bytes(table_)};
    return ForEachPart(kernel, plan::DivideUp(table_.count, threads_), threads_,
                       device_.target(), given, [&](const Launch& launch) {
                         return module_->Enqueue(launch, stream);
                       });
  }

 private:
  Device& device_;
  const twiddle::Table& table_;
  int threads_ = 1;
  TableMemory tables_;
  std::shared_ptr<const Module> module_;
};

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

absl::StatusOr<TableSources> TableSourcesOf(const assign::Schedule& schedule,
                                            const plan::Target& target) {
  TableSources all;
  for (const codegen::Entry& entry : GenerateEntries(schedule, target)) {
    for (const codegen::Program& pass : entry.passes) {
      for (const twiddle::Table& table : pass.tables) {
        if (!IsLong(table)) continue;
        MORPHO_ASSIGN_OR_RETURN(const TableKernels kernels,
                                KernelsFor(table, target));
        all.sources.push_back(codegen::Print(kernels.entries));
        if (kernels.transform) all.transforms.push_back(*kernels.transform);
      }
    }
  }
  return all;
}

absl::Status MakeLongTable(Device& device, const twiddle::Table& table,
                           std::byte* place) {
  MORPHO_ASSIGN_OR_RETURN(TableKernels kernels,
                          KernelsFor(table, device.target()));
  Elementwise elementwise(device, table);
  MORPHO_RETURN_IF_ERROR(elementwise.Load(std::move(kernels.entries)));
  MORPHO_ASSIGN_OR_RETURN(const Handle stream, device.CreateStream());
  MORPHO_RETURN_IF_ERROR(elementwise.Enqueue(0, nullptr, place, stream.get()));
  if (!kernels.transform) return Finish(device, stream.get());

  MORPHO_ASSIGN_OR_RETURN(const Loaded transform,
                          Load(device, *std::move(kernels.transform)));
  const int64_t bytes = twiddle::Bytes(table);
  MORPHO_ASSIGN_OR_RETURN(
      const Memory spectrum,
      device.Allocate(bytes + transform.schedule.work_bytes()));
  MORPHO_RETURN_IF_ERROR(ForEachLaunch(
      transform.schedule, device.target(), transform.tables.regions,
      {.input = {place},
       .output = {spectrum.get()},
       .work = spectrum.get() + bytes},
      [&](const Launch& launch) {
        return transform.kernels->Enqueue(launch, stream.get());
      }));
  MORPHO_RETURN_IF_ERROR(
      elementwise.Enqueue(1, spectrum.get(), place, stream.get()));
  return Finish(device, stream.get());
}

}  // namespace morpho::runtime
