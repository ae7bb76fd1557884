// The steps of a kernel, between its load and its store.

module;

#include <vector>

#include "absl/functional/function_ref.h"

export module morpho.codegen.generate.steps;

import morpho.codegen.generate.tile;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.plan.kernel;

export namespace morpho::codegen {

// Generates the steps of `tile`, of which `load` fills the first. It returns
// the rounds of the last.
std::vector<Round> GenerateSteps(
    Tile& tile, absl::FunctionRef<void(std::vector<Round>&)> load);

// Generates `kernel`, whose strides are all given, within a larger one.
// It uses the LDS from its start. It returns the ports that leave it.
std::vector<Port> Embed(const plan::Kernel& kernel, Embedding embedding,
                        Builder& builder, Indexer& indexer, Supplier supply);

}  // namespace morpho::codegen
