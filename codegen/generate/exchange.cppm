// Moves the tile from one step's threads to the next one's, through LDS.

module;

#include <vector>

export module morpho.codegen.generate.exchange;

import morpho.codegen.generate.tile;

export namespace morpho::codegen {

// Gives the elements of `to` their values from `from`, the result of `step`.
void Exchange(Tile& tile, int step, const std::vector<Round>& from,
              std::vector<Round>& to);

}  // namespace morpho::codegen
