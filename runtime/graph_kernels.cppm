// Which of its shapings each sweep of a graph runs.

module;

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.runtime.graph_kernels;

export import morpho.codegen;
export import morpho.codegen.graph.pass;
export import morpho.graph.schedule;

export namespace morpho::runtime {

// The schedule of `graph` with the fewest passes, all of which have a kernel.
absl::StatusOr<graph::Schedule> ScheduleFor(const graph::Graph& graph,
                                            const plan::Target& target);

struct ChosenKernel {
  struct Pass {
    codegen::Numbers numbers;
    int64_t groups = 1;
    // Its shape, for people to read.
    std::string words;
  };

  codegen::Entry entry;
  std::vector<Pass> passes;
  // While it is held, the kernel need not be compiled again.
  std::shared_ptr<const void> binary = {};
};

// The fastest kernel for `sweep` that is within the target's limits. If it
// `compiles` them, it is the fastest of a few that does not spill.
absl::StatusOr<ChosenKernel> ChooseKernel(const graph::Schedule& schedule,
                                          const graph::Sweep& sweep,
                                          const plan::Target& target,
                                          bool aligned, bool compiles);

}  // namespace morpho::runtime
