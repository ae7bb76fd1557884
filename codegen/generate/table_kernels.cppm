// Kernels that make the long tables of Bluestein's algorithm on the device.
// Each thread writes one element of the output, and its workgroup is counted
// from the argument kFirstGroup.

module;

export module morpho.codegen.generate.table_kernels;

import morpho.codegen.ir;
import morpho.twiddle;

export namespace morpho::codegen {

// Writes `table`, if it is a chirp. For a filter, it writes the sequence that
// the table is the spectrum of.
Program GenerateChirp(const twiddle::Table& table);

// Writes the filter `table`, given the forward transform of that sequence.
Program GenerateReordering(const twiddle::Table& table);

}  // namespace morpho::codegen
