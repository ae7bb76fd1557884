// The constant tables of a plan's kernels, on a device.

module;

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.kernels.table_memory;

import morpho.codegen;
import morpho.runtime.device;
import morpho.twiddle;

export namespace morpho::runtime {

struct TableMemory {
  // Null if there are no tables.
  std::shared_ptr<const Memory> memory;
  // For each pass of each entry, its tables in order. Equal tables are stored
  // once.
  std::vector<std::vector<Region>> regions;

  // The tables that are not constant, whose regions are null, in that order.
  std::vector<twiddle::Table> missing;
};

// Whether `table` is quicker to make on a device than on the host.
bool IsLong(const twiddle::Table& table);

// Writes such a table to memory of the device, and waits for that.
using TableMaker = absl::Status (*)(Device&, const twiddle::Table&, std::byte*);

// Computes the tables of `entries` and puts them in one allocation, unless that
// of a plan with the same tables is still there. The long ones are left to
// `maker`, if there is one.
absl::StatusOr<TableMemory> UploadTables(
    Device& device, std::span<const codegen::Entry> entries,
    TableMaker maker = nullptr);

}  // namespace morpho::runtime
