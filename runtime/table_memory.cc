module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/status_macros.h"

module morpho.runtime.table_memory;

import morpho.plan;
import morpho.twiddle;

namespace morpho::runtime {

absl::StatusOr<TableMemory> UploadTables(
    Device& device, std::span<const codegen::Entry> entries) {
  std::vector<const codegen::Program*> programs;
  for (const codegen::Entry& entry : entries) {
    for (const codegen::Leg& leg : entry.legs) programs.push_back(&leg.program);
  }
  std::vector<twiddle::Table> tables;
  std::vector<int64_t> offsets = {0};
  for (const codegen::Program* program : programs) {
    for (twiddle::Table table : program->tables) {
      table.alias = 0;
      if (std::ranges::find(tables, table) != tables.end()) continue;
      tables.push_back(table);
      offsets.push_back(offsets.back() + plan::RoundUp(twiddle::Bytes(table),
                                                       plan::kSegmentBytes));
    }
  }

  TableMemory result;
  if (!tables.empty()) {
    // The device is asked first, so that a hopeless size fails at once.
    MORPHO_ASSIGN_OR_RETURN(result.memory, device.Allocate(offsets.back()));
    std::vector<std::byte> bytes(offsets.back());
    for (size_t index = 0; index < tables.size(); ++index) {
      twiddle::Fill(tables[index],
                    std::span(bytes).subspan(offsets[index],
                                             twiddle::Bytes(tables[index])));
    }
    MORPHO_RETURN_IF_ERROR(
        device.Upload(result.memory.get(), bytes.data(), offsets.back()));
  }
  for (const codegen::Program* program : programs) {
    std::vector<Region>& regions = result.regions.emplace_back();
    for (twiddle::Table table : program->tables) {
      table.alias = 0;
      const auto index = std::ranges::find(tables, table) - tables.begin();
      regions.push_back(
          {result.memory.get() + offsets[index], 0, twiddle::Bytes(table)});
    }
  }
  return result;
}

}  // namespace morpho::runtime
