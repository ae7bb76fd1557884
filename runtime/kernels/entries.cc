module;

#include <optional>
#include <string>
#include <vector>

module morpho.runtime.kernels.entries;

namespace morpho::runtime {

codegen::Entry GenerateEntry(const assign::Schedule& schedule,
                             const assign::KernelPasses& kernel,
                             const plan::Target& target,
                             const PassGenerator& generate) {
  codegen::Entry entry;
  std::vector<codegen::DispatchedPass> dispatched;
  for (const assign::ScheduledPass& pass : kernel.in(schedule)) {
    entry.passes.push_back(
        generate ? generate(schedule,
                            static_cast<int>(&pass - schedule.passes.data()))
                 : codegen::Generate(pass.kernel, schedule.problem, target));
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

std::vector<codegen::Entry> GenerateEntries(const assign::Schedule& schedule,
                                            const plan::Target& target,
                                            const PassGenerator& generate) {
  std::vector<codegen::Entry> entries;
  for (const assign::KernelPasses& kernel : assign::KernelsOf(schedule))
    entries.push_back(GenerateEntry(schedule, kernel, target, generate));
  return entries;
}

std::string SourceOf(const assign::Schedule& schedule,
                     const plan::Target& target) {
  return codegen::Print(GenerateEntries(schedule, target));
}

}  // namespace morpho::runtime
