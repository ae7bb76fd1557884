module;

#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.loading;

import morpho.codegen;
import morpho.plan;
import morpho.runtime.entries;
import morpho.runtime.long_tables;
import morpho.runtime.unspilling;

namespace morpho::runtime {
namespace {

void AccessNumbersSingly(assign::Schedule& schedule) {
  for (assign::ScheduledPass& pass : schedule.passes) {
    for (const plan::Side side : plan::kSides) {
      plan::Access& access = pass.kernel.accesses[side];
      if (!assign::IsTemporary(pass.buffers[side]) &&
          access.callback == plan::Callback::kNone)
        access.paired = false;
    }
  }
}

}  // namespace

absl::StatusOr<Loaded> Load(Device& device, assign::Schedule schedule,
                            bool unaligned) {
  const auto adapt = [&](assign::Schedule& shaped) {
    if (unaligned) AccessNumbersSingly(shaped);
  };
  adapt(schedule);
  std::shared_ptr<const void> held;
  if (device.kind() != "sim") {
    MORPHO_ASSIGN_OR_RETURN(held, Unspill(schedule, device.target(), adapt));
  }
  std::vector<codegen::Entry> entries =
      GenerateEntries(schedule, device.target());
  for (const assign::ScheduledPass& pass : schedule.passes)
    MORPHO_RETURN_IF_ERROR(plan::Verify(pass.kernel, device.target()));
  for (const codegen::Entry& entry : entries)
    MORPHO_RETURN_IF_ERROR(codegen::Verify(entry));
  Loaded loaded = {.schedule = std::move(schedule)};
  MORPHO_ASSIGN_OR_RETURN(loaded.tables,
                          UploadTables(device, entries, MakeLongTable));
  MORPHO_ASSIGN_OR_RETURN(loaded.kernels, device.Load(std::move(entries)));
  return loaded;
}

}  // namespace morpho::runtime
