// The cost model only estimates what registers a kernel needs. The code object
// tells, so a kernel that has spilled is replaced before it ever runs.

module;

#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

export module morpho.runtime.kernels.unspilling;

import morpho.codegen;
import morpho.plan;

export namespace morpho::runtime {

// A kernel in its shape of this `rank`, from the fastest on; nothing if it has
// none.
using Reshaper =
    absl::FunctionRef<std::optional<codegen::Entry>(int kernel, int rank)>;

struct Unspilled {
  std::vector<codegen::Entry> entries;
  std::vector<int> ranks;
  // They need not be compiled again while it is held. Null if one still spills.
  std::shared_ptr<const void> binary = {};
};

// Compiles `entries`, which are of rank 0. Each that spills is given fewer
// waves and then other shapes; if all of those spill, the one that does least.
absl::StatusOr<Unspilled> Unspill(std::vector<codegen::Entry> entries,
                                  Reshaper reshape, const plan::Target& target);

}  // namespace morpho::runtime
