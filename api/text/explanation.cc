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

absl::StatusOr<std::string> Explain(const assign::Schedule& schedule,
                                    const plan::Target& target) {
  std::string text;
  const auto add = [&](std::string_view heading, std::string_view body) {
    absl::StrAppend(&text, "== ", heading, "\n", body, "\n");
  };
  add("problem", plan::ToString(schedule.problem));
  add("tree", plan::ToString(schedule.tree));
  const std::vector<codegen::Entry> entries =
      runtime::GenerateEntries(schedule, target);
  int passes = 0;
  for (const codegen::Entry& entry : entries) {
    MORPHO_RETURN_IF_ERROR(codegen::Verify(entry));
    for (const codegen::Program& program : entry.passes) {
      const assign::ScheduledPass& pass = schedule.passes[passes++];
      MORPHO_RETURN_IF_ERROR(plan::Verify(pass.kernel, target));
      add(absl::StrCat("pass ", passes, ": route"), plan::ToString(pass.route));
      add(absl::StrCat("pass ", passes, ": kernel"),
          plan::ToString(pass.kernel));
      add(absl::StrCat("pass ", passes, ": IR"), codegen::ToString(program));
    }
    if (const std::optional<codegen::Program>& dispatcher = entry.dispatcher)
      add("the dispatcher of those passes: IR", codegen::ToString(*dispatcher));
  }
  add("source", codegen::Print(entries));
  return text;
}

}  // namespace morpho::api
