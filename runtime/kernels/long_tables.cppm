// Makes Bluestein's chirp and its spectrum on the device, where they are too
// long for the host.

module;

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"

export module morpho.runtime.kernels.long_tables;

import morpho.codegen;
import morpho.runtime.device;
import morpho.twiddle;

export namespace morpho::runtime {

// A TableMaker. While it makes a spectrum, it takes 16 bytes of the device's
// memory for each element.
absl::Status MakeLongTable(Device& device, const twiddle::Table& table,
                           std::byte* place);

// What that compiles for the tables of `entries`.
std::vector<std::string> TableSourcesOf(
    std::span<const codegen::Entry> entries);

}  // namespace morpho::runtime
