// A kernel's load and store.

module;

#include <vector>

export module morpho.codegen.generate.global_memory;

import morpho.codegen.generate.tile;

export namespace morpho::codegen {

// Gives every element of `rounds` its value from the input.
void LoadRounds(Tile& tile, std::vector<Round>& rounds);

// Writes every element of `rounds` to the output.
void StoreRounds(Tile& tile, std::vector<Round>& rounds);

// The same two for a kernel that has ports in the place of memory.
void SupplyRounds(Tile& tile, std::vector<Round>& rounds, Supplier supply);
std::vector<Port> YieldRounds(Tile& tile, std::vector<Round>& rounds);

}  // namespace morpho::codegen
