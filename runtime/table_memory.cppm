// The constant tables of a plan's kernels, on a device.

module;

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.runtime.table_memory;

import morpho.codegen;
import morpho.runtime.device;

export namespace morpho::runtime {

struct TableMemory {
  // Null if there are no tables.
  std::shared_ptr<const Memory> memory;
  // For each pass of each entry, its tables in order. Equal tables are stored
  // once.
  std::vector<std::vector<Region>> regions;

  // `regions` with `spectrum` in the place that a convolution leaves for it.
  std::vector<std::vector<Region>> With(const Region& spectrum) const;
};

// Computes the tables of `entries` and puts them in one allocation, unless that
// of a plan with the same tables is still there.
absl::StatusOr<TableMemory> UploadTables(
    Device& device, std::span<const codegen::Entry> entries);

}  // namespace morpho::runtime
