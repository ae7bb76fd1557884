// Makes Bluestein's chirp and its spectrum on the device, where they are too
// long for the host. One kernel writes the chirp, a plan of Morpho's own
// transforms it, and another kernel puts the result in the table's order. For
// that time it takes about as much more memory as the table has.

module;

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.long_tables;

import morpho.assign;
import morpho.plan;
import morpho.runtime.device;
import morpho.twiddle;

export namespace morpho::runtime {

// What is compiled to make the long tables of a schedule.
struct TableSources {
  std::vector<std::string> sources;
  std::vector<assign::Schedule> transforms;
};

absl::StatusOr<TableSources> TableSourcesOf(const assign::Schedule& schedule,
                                            const plan::Target& target);

// A TableMaker.
absl::Status MakeLongTable(Device& device, const twiddle::Table& table,
                           std::byte* place);

}  // namespace morpho::runtime
