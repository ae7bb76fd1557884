module;

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.api.text.explanation;

import morpho.codegen;

namespace morpho::api {

absl::StatusOr<std::string> Explain(const graph::Schedule& schedule,
                                    const plan::Target& target, bool compiles) {
  std::string text;
  const auto add = [&](std::string_view heading, std::string_view body) {
    absl::StrAppend(&text, "== ", heading, "\n", body, "\n");
  };
  std::vector<codegen::Entry> entries;
  int passes = 0;
  for (const graph::Sweep& sweep : schedule.sweeps) {
    MORPHO_ASSIGN_OR_RETURN(
        const runtime::Kernels kernels,
        runtime::KernelsOf(schedule, sweep, target, compiles));
    if (kernels.plan) {
      add("problem", plan::ToString(kernels.plan->problem));
      add("tree", plan::ToString(kernels.plan->tree));
    }
    size_t index = 0;
    for (const codegen::Entry& entry : kernels.entries) {
      MORPHO_RETURN_IF_ERROR(codegen::Verify(entry));
      for (const codegen::Program& program : entry.passes) {
        const std::string pass = absl::StrCat("pass ", ++passes);
        if (kernels.plan)
          add(pass + ": route",
              plan::ToString(kernels.plan->passes[index].route));
        for (const plan::Kernel& kernel : kernels.transforms[index++])
          add(pass + ": kernel", plan::ToString(kernel));
        add(pass + ": IR", codegen::ToString(program));
      }
      if (const auto& dispatcher = entry.dispatcher; dispatcher.has_value())
        add("the dispatcher of those passes: IR",
            codegen::ToString(dispatcher.value()));
      entries.push_back(entry);
    }
  }
  add("source", codegen::Print(entries));
  return text;
}

}  // namespace morpho::api
