// Picks the threads and the steps of a header's transform.

module;

#include "absl/status/statusor.h"

export module morpho.codegen.header.choice;

export import morpho.codegen.header.functions;
import morpho.plan;

export namespace morpho::codegen {

// The functions that the cost model likes best. If `request` is too large, the
// error names the largest that fits.
absl::StatusOr<HeaderFunctions> ChooseFunctions(const HeaderRequest& request,
                                                const plan::Target& target);

// How many transforms of so many `threads` a workgroup is planned to run.
constexpr int SideBySide(int threads) {
  constexpr int kLeastGroupThreads = 128;
  return threads < kLeastGroupThreads ? kLeastGroupThreads / threads : 1;
}

}  // namespace morpho::codegen
