// From a schedule to its kernels and tables on a device.

module;

#include <memory>

#include "absl/status/statusor.h"

export module morpho.runtime.loading;

import morpho.assign;
import morpho.runtime.device;
import morpho.runtime.table_memory;

export namespace morpho::runtime {

struct Loaded {
  // What runs. It may differ from what was asked for, if that needed scratch
  // memory.
  assign::Schedule schedule;
  std::shared_ptr<const Module> kernels = {};
  TableMemory tables = {};
};

// Verifies, compiles and loads `schedule`. If `unaligned`, its kernels fit
// arrays that are aligned only as their real numbers are.
absl::StatusOr<Loaded> Load(Device& device, assign::Schedule schedule,
                            bool unaligned = false);

}  // namespace morpho::runtime
