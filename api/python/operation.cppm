// Something planned, from some arrays to others, on the device or the host.

module;

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.api.python.operation;

import morpho.api.python.arrays;
import morpho.runtime;

export namespace morpho::python {

// Where arrays are.
struct Place {
  // "hip" or "cuda"; empty for the host.
  std::string kind;
  int ordinal = 0;
};

// What computes for `place`. For the host it is the default device, or with no
// GPU the simulator.
absl::StatusOr<runtime::Device*> DeviceFor(const Place& place);

// It never changes, so any number of threads may run it.
struct Operation : std::enable_shared_from_this<Operation> {
  // What it does: run `executable`, or else leave one of these to the caller.
  enum class Effect { kRuns, kZeros, kIdentity };

  std::vector<Array> inputs = {};
  std::vector<Array> outputs = {};
  Effect effect = Effect::kZeros;
  std::shared_ptr<const runtime::Executable> executable = {};
  // The direction, the scale and the conjugations of each execution.
  runtime::Arguments fixed = {};
  // The bytes of the last input that come before the executable's.
  int64_t skipped = 0;
  // What it was made of, if of a graph.
  graph::Graph graph = {};
  // The nodes of that which are its last outputs, for its gradient; and the
  // gradient that is likely to be asked for.
  std::vector<int> saved = {};
  std::shared_ptr<const Operation> adjoint = {};

  // Makes it run `made`, which is compiled.
  absl::Status Take(
      absl::StatusOr<std::shared_ptr<const runtime::Executable>> made);
};

// Enqueues `operation` on arrays of its device. `arguments` are its fixed ones,
// with the addresses and the scalars of this call.
absl::Status Enqueue(const Operation& operation, runtime::Arguments& arguments);

// The same on arrays of the host, whose outputs are packed. It waits.
absl::Status RunOnHost(const Operation& operation,
                       runtime::Arguments& arguments);

}  // namespace morpho::python
