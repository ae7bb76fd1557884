// Makes Bluestein's chirp and its spectrum on the device, where they are too
// long for the host.

module;

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/status.h"

export module morpho.runtime.kernels.long_tables;

import morpho.assign;
import morpho.plan;
import morpho.runtime.device;
import morpho.twiddle;

export namespace morpho::runtime {

// A TableMaker. While it makes a spectrum, it takes 16 bytes of the device's
// memory for each element.
absl::Status MakeLongTable(Device& device, const twiddle::Table& table,
                           std::byte* place);

// What that compiles for the tables of `schedule`.
std::vector<std::string> TableSourcesOf(const assign::Schedule& schedule,
                                        const plan::Target& target);

}  // namespace morpho::runtime
