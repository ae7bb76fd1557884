module;

#include <algorithm>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

module morpho.plan.kernel;

import morpho.plan.integers;

namespace morpho::plan {
namespace {

std::string ToString(const Kernel& kernel, const Step& step) {
  std::string text =
      absl::StrJoin(step.held, "x", [&](std::string* out, int digit) {
        absl::StrAppend(out, kernel.digits[digit].size);
      });
  for (const Stage& stage : step.stages) {
    if (const auto* filter = std::get_if<Filter>(&stage)) {
      absl::StrAppend(&text, filter->rader ? " Rader " : " Bluestein ",
                      filter->length);
    } else if (const auto* untangle = std::get_if<Untangle>(&stage)) {
      text = untangle->joined     ? "untangle filter tangle"
             : untangle->backward ? "tangle"
                                  : "untangle";
    } else if (std::holds_alternative<FilterProduct>(stage)) {
      text += text.empty() ? "filter" : " filter";
    }
  }
  return text.empty() ? "copy" : text;
}

}  // namespace

int64_t GroupCount(const Kernel& kernel, int64_t batch) {
  return DivideUp(kernel.Count(kernel.loops) * batch, kernel.lines());
}

int64_t SideElements(const Kernel& kernel) {
  int64_t elements = 0;
  for (const Step& step : kernel.steps) {
    for (const Stage& stage : step.stages) {
      const auto* filter = std::get_if<Filter>(&stage);
      if (filter == nullptr || !filter->rader) continue;
      elements =
          std::max(elements, kernel.Count(step.stored) / (filter->length - 1));
    }
  }
  return elements;
}

std::string StepsToString(const Kernel& kernel) {
  return absl::StrJoin(kernel.steps, " | ",
                       [&](std::string* out, const Step& step) {
                         out->append(ToString(kernel, step));
                       });
}

}  // namespace morpho::plan
