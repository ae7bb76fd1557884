// Lays a kernel's tile out in LDS, padded or swizzled by counting bank
// conflicts.

module;

#include <cstdint>
#include <vector>

export module morpho.plan.kernel.lds_layout;

import morpho.plan.kernel;

export namespace morpho::plan {

// Where the tile lies during one exchange. A cell holds a complex number, or
// half of one if the exchange is split.
struct ExchangeLayout {
  // The cell of an element.
  Form cell;
  int64_t cells = 0;
  // If `period` is not 0, cell c moves to c ^ (c / `period` % `slots`), which
  // spreads a tile over the banks where there is no room to pad it.
  int64_t period = 0;
  int slots = 1;
  // Whether the step before it writes each element where it read one, so that
  // no barrier need part its reads from its writes.
  bool in_place = false;
};

// The size of a cell.
int CellBytes(const Kernel& kernel);

// The layout after each step but the last, in at most `most_cells`.
std::vector<ExchangeLayout> LayOutExchanges(const Kernel& kernel,
                                            int64_t most_cells,
                                            const Target& target);

}  // namespace morpho::plan
