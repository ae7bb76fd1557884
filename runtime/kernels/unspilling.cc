module;

#include <algorithm>
#include <climits>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.kernels.unspilling;

import morpho.runtime.gpu.compiler;
import morpho.runtime.log;

namespace morpho::runtime {
namespace {

// The last shape that is tried. Near ranks are much alike, so they double.
constexpr int kLastRank = 32;
// Where scratch memory is cheap: how much is let be, which is about what a sine
// keeps there for huge arguments, and how many compiles it is worth.
constexpr int kHarmlessScratchBytes = 48;
constexpr int kMostCompiles = 8;

// Leaves each thread of `entry` more registers; false if it has all it can.
bool GiveRegisters(codegen::Entry& entry, const plan::Target& target) {
  codegen::Program& program =
      entry.dispatcher ? *entry.dispatcher : entry.passes.front();
  const auto waves = [&](int occupancy) {
    return plan::SimdWaves(program.threads, occupancy, target);
  };
  int occupancy = program.occupancy;
  if (waves(occupancy) * target.simds * target.wave_size *
          target.thread_registers <=
      target.unit_registers)
    return false;
  while (occupancy > 0 && waves(occupancy) == waves(program.occupancy))
    --occupancy;
  if (occupancy == 0) return false;
  program.occupancy = occupancy;
  program.simd_waves = waves(occupancy);
  return true;
}

}  // namespace

absl::StatusOr<Unspilled> Unspill(std::vector<codegen::Entry> entries,
                                  Reshaper reshape,
                                  const plan::Target& target) {
  std::vector<int> ranks(entries.size());
  std::vector<int> least(entries.size(), INT_MAX);
  Unspilled best = {entries, ranks};
  Binaries held;
  for (int compiles = 1;; ++compiles) {
    MORPHO_ASSIGN_OR_RETURN(
        held, CompileAndHold(codegen::PrintEach(entries), target.name));
    bool spills = false;
    for (int index = 0; index < std::ssize(entries); ++index) {
      // A damaged code object is noticed when it is loaded.
      const int bytes = ResourcesOf(*held[index], 0, target.name)
                            .value_or(Resources())
                            .scratch_bytes;
      if (bytes < std::exchange(least[index], std::min(least[index], bytes))) {
        best.entries[index] = entries[index];
        best.ranks[index] = ranks[index];
      }
      if (bytes <= (target.shuns_scratch ? 0 : kHarmlessScratchBytes)) continue;
      spills = true;
      Log(Topic::kCompile, absl::StrCat("kernel ", index + 1, " spills ", bytes,
                                        " bytes, and is replaced"));
      if (!target.shuns_scratch && compiles == kMostCompiles) return best;
      if (GiveRegisters(entries[index], target)) continue;
      ranks[index] = std::max(1, 2 * ranks[index]);
      std::optional<codegen::Entry> other = ranks[index] <= kLastRank
                                                ? reshape(index, ranks[index])
                                                : std::nullopt;
      if (!other) return best;
      entries[index] = *std::move(other);
    }
    if (!spills)
      return Unspilled{std::move(entries), std::move(ranks),
                       std::make_shared<Binaries>(std::move(held))};
  }
}

}  // namespace morpho::runtime
