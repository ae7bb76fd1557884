// From a plan to the IR and the source of its kernels.

module;

#include <functional>
#include <string>
#include <vector>

export module morpho.runtime.kernels.entries;

import morpho.assign;
import morpho.codegen;
import morpho.plan;

export namespace morpho::runtime {

// Makes the IR of a plan's pass of that number.
using PassGenerator = std::function<codegen::Program(const assign::Plan&, int)>;

// The IR of `kernel`, one of `plan`. By default its passes are a plan's.
codegen::Entry GenerateEntry(const assign::Plan& plan,
                             const assign::KernelPasses& kernel,
                             const plan::Target& target,
                             const PassGenerator& generate = nullptr);

// That of each kernel.
std::vector<codegen::Entry> GenerateEntries(
    const assign::Plan& plan, const plan::Target& target,
    const PassGenerator& generate = nullptr);

// All of them as one translation unit.
std::string SourceOf(const assign::Plan& plan, const plan::Target& target);

}  // namespace morpho::runtime
