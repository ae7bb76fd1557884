// The tasks of a pass, one after another, in the IR of its workgroups.

module;

#include <span>

export module morpho.codegen.graph.tasks;

import morpho.codegen.graph.workgroup;

export namespace morpho::codegen {

// It uses up the builder of `group`. `kernels` has one for each task that
// transforms.
Program WriteTasks(Workgroup& group, std::span<const plan::Kernel> kernels,
                   const plan::Target& target);

}  // namespace morpho::codegen
