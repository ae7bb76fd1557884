// Kernels that make the long tables of Bluestein's algorithm on the device.
// They run once, so they are short, for the compiler's sake, and they compute
// in double precision whatever the table's. A spectrum is taken by decimation
// in frequency, in place, with a launch for each radix.

module;

#include <cstdint>
#include <vector>

export module morpho.codegen.generate.table_kernels;

import morpho.codegen.ir;
import morpho.twiddle;

export namespace morpho::codegen {

// One launch, whose workgroups are counted from the argument kFirstGroup.
struct TableStep {
  int program = 0;
  int64_t threads = 1;
  std::vector<int64_t> numbers = {};
};

// The steps share an array of `scratch_bytes`, which is their input. It is
// their output too, but for the last, which writes the table.
struct TableKernels {
  std::vector<Entry> entries;
  std::vector<TableStep> steps;
  int64_t scratch_bytes = 0;
};

// `table` is a chirp or a Bluestein filter.
TableKernels GenerateTableKernels(const twiddle::Table& table);

}  // namespace morpho::codegen
