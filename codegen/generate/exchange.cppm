// Moves the tile from one step's threads to the next one's, through LDS.

module;

#include <cstdint>
#include <vector>

export module morpho.codegen.generate.exchange;

import morpho.codegen.generate.tile;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.plan.kernel;
import morpho.plan.kernel.lds_layout;

export namespace morpho::codegen {

// The LDS of one kernel.
class Exchanger {
 public:
  // `tile` must outlive the exchanger.
  Exchanger(Tile& tile, const plan::Target& target);

  int lds_bytes() const { return static_cast<int>(side_offset_ + side_bytes_); }

  // Gives the elements of `to` their values from `from`, the result of `step`.
  void Exchange(int step, const std::vector<Round>& from,
                std::vector<Round>& to);

  // Complex element `index` of those that wait beside the tile.
  Address SideAddress(const Index& index);

 private:
  Tile& tile_;
  int64_t side_bytes_;
  std::vector<plan::ExchangeLayout> layouts_;
  int64_t side_offset_ = 0;
};

}  // namespace morpho::codegen
