// Which of its shapings each pass of a graph runs.

module;

#include <memory>
#include <string>

#include "absl/status/statusor.h"

export module morpho.runtime.graph_kernels;

export import morpho.codegen.graph.pass;
export import morpho.graph.schedule;

export namespace morpho::runtime {

// The schedule of `graph` with the fewest passes, all of which have a kernel.
absl::StatusOr<graph::Schedule> ScheduleFor(const graph::Graph& graph,
                                            const plan::Target& target);

struct ChosenKernel {
  codegen::GraphKernel kernel;
  // Its shape, for people to read.
  std::string words;
  // While it is held, the kernel need not be compiled again.
  std::shared_ptr<const void> binary = {};
};

// The fastest kernel for `pass` that fits the LDS. If it `compiles` them, it is
// the fastest of a few that does not spill.
absl::StatusOr<ChosenKernel> ChooseKernel(const graph::Schedule& schedule,
                                          const graph::Pass& pass,
                                          const plan::Target& target,
                                          bool aligned, bool compiles);

}  // namespace morpho::runtime
