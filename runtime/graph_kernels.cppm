// Which of its shapings each pass of a graph runs.

module;

#include <memory>

#include "absl/status/statusor.h"

export module morpho.runtime.graph_kernels;

export import morpho.codegen.graph.pass;
export import morpho.graph.schedule;

export namespace morpho::runtime {

struct ChosenKernel {
  codegen::GraphKernel kernel;
  // While it is held, the kernel need not be compiled again.
  std::shared_ptr<const void> binary = {};
};

// The fastest kernel for `pass` that fits the LDS. If it `compiles` them, and
// `target` shuns scratch memory, it is the fastest of a few that needs none.
absl::StatusOr<ChosenKernel> ChooseKernel(const graph::Schedule& schedule,
                                          const graph::Pass& pass,
                                          const plan::Target& target,
                                          bool aligned, bool compiles);

}  // namespace morpho::runtime
