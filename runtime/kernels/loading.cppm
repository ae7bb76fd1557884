// Kernels and their tables on a device.

module;

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

export module morpho.runtime.kernels.loading;

import morpho.assign;
import morpho.codegen;
import morpho.plan;
import morpho.runtime.device;
import morpho.runtime.kernels.launches;
import morpho.runtime.kernels.table_memory;
import morpho.twiddle;

export namespace morpho::runtime {

// What an execution can need other kernels for: arrays that are aligned only as
// their real numbers are, and a callback function on either side.
struct Needs {
  bool unaligned = false;
  plan::PerSide<bool> functions = {};
};

// Kernels, and how they are launched but for their constant tables.
struct Kernels {
  std::vector<codegen::Entry> entries = {};
  Launches launches = {};
  // While it is held, they need not be compiled again.
  std::shared_ptr<const void> binary = {};
  // The shape of each of a graph's passes, for people to read.
  std::vector<std::string> words = {};
  // What they were made from: their plan, if any, and the transforms of each
  // pass.
  std::optional<assign::Plan> plan = {};
  std::vector<std::vector<plan::Kernel>> transforms = {};

  // Binds each table of each pass for which `find` has a binding.
  void BindTables(
      absl::FunctionRef<std::optional<Binding>(const twiddle::Table&)> find);
};

struct Loaded {
  Launches launches = {};
  std::shared_ptr<const Module> module = {};
  TableMemory tables = {};
  std::vector<std::string> words = {};
  // Of a kernel that serves a group.
  Memory roster = {};
  // That of its Kernels, for as long as equal ones may follow.
  std::shared_ptr<const void> binary = {};
};

// Verifies, compiles and loads `kernels`.
absl::StatusOr<Loaded> Load(Device& device, Kernels kernels);

}  // namespace morpho::runtime
