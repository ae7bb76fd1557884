module;

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"

module morpho.runtime.kernels.entries;

import morpho.assign.recipe;
import morpho.graph;

namespace morpho::runtime {
namespace {

// As in "r2c_float32_128x4_64", for two passes.
std::string TitleOf(const assign::Plan& plan,
                    const assign::KernelPasses& kernel) {
  constexpr const char* kKinds[] = {"c2c", "r2c", "c2r", "r2r"};
  const plan::Problem& problem = plan.problem;
  std::string title = absl::StrCat(
      problem.filters ? "convolve" : kKinds[static_cast<int>(problem.kind)],
      "_", graph::NameOf(problem.scalar));
  for (const assign::PlannedPass& pass : kernel.in(plan))
    absl::StrAppend(&title, "_", assign::LengthsWord(pass));
  return title;
}

}  // namespace

codegen::Entry GenerateEntry(const assign::Plan& plan,
                             const assign::KernelPasses& kernel,
                             const plan::Target& target,
                             const PassGenerator& generate) {
  codegen::Entry entry;
  entry.title = TitleOf(plan, kernel);
  std::vector<codegen::DispatchedPass> dispatched;
  for (const assign::PlannedPass& pass : kernel.in(plan)) {
    entry.passes.push_back(
        generate ? generate(plan, static_cast<int>(&pass - plan.passes.data()))
                 : codegen::Generate(pass.kernel, plan.problem, target));
    dispatched.push_back({pass.kernel.has_given_loop()
                              ? std::nullopt
                              : std::optional(plan::GroupCount(pass.kernel, 1)),
                          {assign::IsTemporary(pass.buffers.input),
                           assign::IsTemporary(pass.buffers.output)}});
  }
  if (dispatched.size() > 1)
    entry.dispatcher = codegen::GenerateDispatcher(kernel.sweep.launching,
                                                   dispatched, entry.passes);
  return entry;
}

std::vector<codegen::Entry> GenerateEntries(const assign::Plan& plan,
                                            const plan::Target& target,
                                            const PassGenerator& generate) {
  std::vector<codegen::Entry> entries;
  for (const assign::KernelPasses& kernel : assign::KernelsOf(plan))
    entries.push_back(GenerateEntry(plan, kernel, target, generate));
  return entries;
}

std::string SourceOf(const assign::Plan& plan, const plan::Target& target) {
  return codegen::Print(GenerateEntries(plan, target));
}

}  // namespace morpho::runtime
