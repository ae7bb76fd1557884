// Kernels and their tables on a device, and the one way in which they run.

module;

#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.loading;

import morpho.codegen;
import morpho.runtime.device;
import morpho.runtime.launches;
import morpho.runtime.table_memory;
import morpho.twiddle;

export namespace morpho::runtime {

// Kernels, and how they are launched but for their constant tables.
struct Kernels {
  std::vector<codegen::Entry> entries = {};
  Launches launches = {};
  // While it is held, they need not be compiled again.
  std::shared_ptr<const void> binary = {};

  // Binds each table of each pass for which `find` has a binding.
  void BindTables(
      absl::FunctionRef<std::optional<Binding>(const twiddle::Table&)> find);
};

struct Loaded {
  Launches launches = {};
  std::shared_ptr<const Module> module = {};
  TableMemory tables = {};

  // Enqueues all launches, or those of `only_kernel`. If the profile is logged,
  // it waits for each.
  absl::Status Enqueue(Device& device, const Execution& execution,
                       std::optional<int> only_kernel = std::nullopt) const;
};

// Verifies, compiles and loads `kernels`.
absl::StatusOr<Loaded> Load(Device& device, Kernels kernels);

}  // namespace morpho::runtime
