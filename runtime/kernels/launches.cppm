// From passes, and the arguments of one execution, to its launches. Nothing is
// allocated for a plan's.

module;

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

export module morpho.runtime.kernels.launches;

import morpho.assign;
import morpho.codegen;
import morpho.graph.planning.schedule;
import morpho.plan;
import morpho.runtime.device;

export namespace morpho::runtime {

// What may change from one execution to the next.
struct Arguments {
  // Element zero of each of a schedule's arrays. Null ones may follow.
  absl::InlinedVector<const void*, 4> input = {};
  absl::InlinedVector<void*, 4> output = {};
  // These are for schedules with no graph. Only a complex transform has a
  // choice of direction.
  bool backward = false;
  double scale = 1;
  Stream stream = nullptr;
  void* work = nullptr;
  int64_t work_bytes = 0;
  // Of the first input and the first output; their origins are not read.
  plan::PerSide<Hook> hooks = {};
  // Whether a complex input stands for its conjugate, and whether a complex
  // result is stored as its own.
  bool conjugates_input = false;
  bool conjugates_output = false;
  std::span<const double> scalars = {};
  // For Schedule::report: 8 bytes of zeros, which the caller will check.
  void* report = nullptr;
};

// Where one of a kernel's pointers is, within an array or the work buffer.
struct Binding {
  graph::Buffer::Role role = graph::Buffer::Role::kTemporary;
  int number = 0;
  int64_t offset = 0;
  // As in a Region.
  int64_t begin = 0;
  int64_t end = 0;
  // It advances by this for each slice, or by this for each slot of a ring.
  int64_t slice_bytes = 0;
  int64_t slot_bytes = 0;
  int space = 0;
};

// That of all of the buffer of `origin`, from there.
Binding BindingOf(const graph::Schedule& schedule, graph::Origin origin);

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
  // For the forward direction and a scale of 1.
  graph::Factors factors = {1, 1, 1};
  bool has_direction = false;
};

using LaunchVisitor = absl::FunctionRef<absl::Status(const Launch&)>;

// Calls `visit` with each launch in order, until one call fails.
absl::Status ForEachLaunch(const Launches& launches, const plan::Target& target,
                           const Arguments& arguments, LaunchVisitor visit);

// The same for `kernel`, a single pass that is `given` all but its first
// workgroup. It takes several launches if `target` limits their size.
absl::Status ForEachPart(int kernel, int64_t groups, int threads,
                         const plan::Target& target, PassArguments given,
                         LaunchVisitor visit);

}  // namespace morpho::runtime
