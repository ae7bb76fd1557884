module;

#include <optional>
#include <string>
#include <vector>

module morpho.runtime.entries;

namespace morpho::runtime {

std::vector<codegen::Entry> GenerateEntries(const assign::Schedule& schedule,
                                            const plan::Target& target) {
  std::vector<codegen::Entry> entries;
  for (const assign::KernelPasses& kernel : assign::KernelsOf(schedule)) {
    codegen::Entry& entry = entries.emplace_back();
    std::vector<codegen::DispatchedPass> dispatched;
    for (const assign::ScheduledPass& pass : kernel.in(schedule)) {
      entry.passes.push_back(
          codegen::Generate(pass.kernel, schedule.problem, target));
      dispatched.push_back(
          {pass.kernel.has_given_loop()
               ? std::nullopt
               : std::optional(plan::GroupCount(pass.kernel, 1)),
           {assign::IsTemporary(pass.buffers.input),
            assign::IsTemporary(pass.buffers.output)}});
    }
    if (dispatched.size() > 1)
      entry.dispatcher = codegen::GenerateDispatcher(kernel.sweep.launching,
                                                     dispatched, entry.passes);
  }
  return entries;
}

std::string SourceOf(const assign::Schedule& schedule,
                     const plan::Target& target) {
  return codegen::Print(GenerateEntries(schedule, target));
}

}  // namespace morpho::runtime
