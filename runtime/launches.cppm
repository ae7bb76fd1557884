// From a schedule and the arguments of one execution to its launches.

module;

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

export module morpho.runtime.launches;

import morpho.assign;
import morpho.plan;
import morpho.runtime.device;

export namespace morpho::runtime {

// What may change from one execution of a plan to the next.
struct Arguments {
  // Element zero of each side; the second pointer is for a planar side.
  std::array<const void*, 2> input = {};
  std::array<void*, 2> output = {};
  // Only a complex transform has a choice.
  bool backward = false;
  double scale = 1;
  Stream stream = nullptr;
  void* work = nullptr;
  int64_t work_bytes = 0;
  // Of the input and the output; their origins are not read.
  plan::PerSide<Hook> hooks = {};
  // What a convolution multiplies by.
  const void* spectrum = nullptr;
  // Whether a complex input stands for its conjugate, and whether a complex
  // result is stored as its own.
  bool conjugates_input = false;
  bool conjugates_output = false;
};

// The real arguments of the kernels of `problem` in such an execution.
decltype(PassArguments::reals) FactorsOf(const plan::Problem& problem,
                                         const Arguments& arguments);

// Calls `visit` with the launches of `kernel`, a single pass that is `given`
// all but its first workgroup. It takes several if `target` limits their size.
absl::Status ForEachPart(int kernel, int64_t groups, int threads,
                         const plan::Target& target, PassArguments given,
                         absl::FunctionRef<absl::Status(const Launch&)> visit);

// Calls `visit` with each launch in order, until one call fails. Kernels are
// numbered as by assign::KernelsOf(). `tables` has those of each pass, or is
// empty.
absl::Status ForEachLaunch(
    const assign::Schedule& schedule, const plan::Target& target,
    std::span<const std::vector<Region>> tables, const Arguments& arguments,
    absl::FunctionRef<absl::Status(const Launch&)> visit);

// Calls `visit` with the launches of `kernel`, which runs the joint `sweep`.
// Each of `passes` has so many `groups` in a slice.
absl::Status ForEachRun(int kernel, const assign::Sweep& sweep,
                        std::span<const int64_t> groups,
                        std::span<PassArguments> passes,
                        absl::FunctionRef<absl::Status(const Launch&)> visit);

}  // namespace morpho::runtime
