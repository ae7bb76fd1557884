// From the passes of a plan or a graph, and the buffers of one execution, to
// its launches. Nothing is allocated for a plan's.

module;

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

export module morpho.runtime.kernels.launches;

import morpho.assign;
import morpho.codegen;
import morpho.plan;
import morpho.runtime.device;

export namespace morpho::runtime {

// The direction and the scale, as kernels are given them.
using Factors = decltype(PassArguments::reals);

// Where one of a kernel's pointers is, within a buffer of each execution.
struct Binding {
  int buffer = -1;
  int64_t offset = 0;
  // As in a Region.
  int64_t begin = 0;
  int64_t end = 0;
  // It advances by this for each slice, or by this for each slot of a ring.
  int64_t slice_bytes = 0;
  int64_t slot_bytes = 0;
  int space = 0;
};

// What is the same in every launch of a pass.
struct PassLaunches {
  int threads = 1;
  // The lines of a workgroup, and of a slice.
  int64_t tile_lines = 1;
  int64_t slice_lines = 1;
  std::vector<Binding> bindings = {};
  plan::PerSide<int64_t> distances = {};
  codegen::Numbers numbers = {};
  // As in its Program.
  std::optional<int> slice_number = {};
  plan::PerSide<bool> has_callback = {};
  // Null where a binding has the table's space.
  std::vector<Region> tables = {};
  // What a workgroup usefully reads and writes, for the profile.
  plan::PerSide<double> bytes = {};
};

// All the launches of some kernels, which are numbered in order.
struct Launches {
  std::vector<assign::Sweep> sweeps = {};
  std::vector<PassLaunches> passes = {};
  // If set, they have the place of an execution's.
  std::optional<Factors> factors = {};
};

// What may change from one execution to the next.
struct Execution {
  // The last is the work buffer.
  std::span<const void*> buffers = {};
  Stream stream = nullptr;
  Factors factors = {};
  std::span<const double> scalars = {};
  plan::PerSide<Hook> hooks = {};
};

using LaunchVisitor = absl::FunctionRef<absl::Status(const Launch&)>;

// Calls `visit` with each launch in order, until one call fails.
absl::Status ForEachLaunch(const Launches& launches, const plan::Target& target,
                           const Execution& execution, LaunchVisitor visit);

// The same for `kernel`, a single pass that is `given` all but its first
// workgroup. It takes several launches if `target` limits their size.
absl::Status ForEachPart(int kernel, int64_t groups, int threads,
                         const plan::Target& target, PassArguments given,
                         LaunchVisitor visit);

}  // namespace morpho::runtime
