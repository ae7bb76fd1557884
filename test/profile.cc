module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <vector>

module morpho.test.profile;

import morpho.codegen;

namespace morpho::test {
namespace {

// The distinct `granule`-sized pieces that `count` lanes from `first` start in.
std::vector<int64_t> Touched(std::span<const int64_t> offsets, size_t first,
                             size_t count, int granule) {
  std::vector<int64_t> pieces;
  for (const int64_t offset :
       offsets.subspan(first, std::min(count, offsets.size() - first))) {
    if (offset != runtime::kIdleThread) pieces.push_back(offset / granule);
  }
  std::ranges::sort(pieces);
  pieces.erase(std::unique(pieces.begin(), pieces.end()), pieces.end());
  return pieces;
}

}  // namespace

void Profile::Add(const runtime::Access& access, const plan::Target& target) {
  const std::span<const int64_t> offsets = access.offsets;
  if (access.instruction.space < codegen::kLds) {
    for (size_t first = 0; first < offsets.size(); first += target.wave_size) {
      transactions += std::ssize(
          Touched(offsets, first, target.wave_size, target.cache_line_bytes));
    }
    useful_bytes +=
        access.bytes * (std::ssize(offsets) -
                        std::ranges::count(offsets, runtime::kIdleThread));
  } else if (access.instruction.space == codegen::kLds) {
    // One cycle serves as many lanes as fill the banks once.
    const int slots = target.bank_row_bytes() / access.bytes;
    const int lanes = std::min(slots, target.wave_size);
    for (size_t first = 0; first < offsets.size(); first += lanes) {
      std::vector<int> load(slots);
      for (const int64_t cell : Touched(offsets, first, lanes, access.bytes))
        ++load[cell % slots];
      const int cycles = std::ranges::max(load);
      lds_cycles += cycles;
      ideal_lds_cycles += std::min(cycles, 1);
    }
  }
}

}  // namespace morpho::test
