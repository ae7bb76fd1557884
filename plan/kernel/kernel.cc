module;

#include <algorithm>
#include <cstdint>
#include <string>
#include <variant>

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
    if (const auto* rader = As<RaderSpectrum>(stage)) {
      absl::StrAppend(&text, " Rader ", rader->prime);
    } else if (const auto* chirp = As<ChirpSpectrum>(stage)) {
      absl::StrAppend(&text, " Bluestein ", chirp->length);
    } else if (const auto* untangle = std::get_if<Untangle>(&stage)) {
      text = untangle->joined     ? "untangle filter tangle"
             : untangle->backward ? "tangle"
                                  : "untangle";
    } else if (As<FilterProduct>(stage) != nullptr) {
      text += text.empty() ? "filter" : " filter";
    }
  }
  return text.empty() ? "copy" : text;
}

}  // namespace

int64_t GroupCount(const Kernel& kernel, int64_t batch) {
  return DivideUp(kernel.Count(kernel.loops) * batch, kernel.lines());
}

int64_t SideBytes(const Kernel& kernel) {
  int64_t elements = 0;
  for (const Step& step : kernel.steps) {
    if (const auto* rader = step.Find<RaderSpectrum>())
      elements =
          std::max(elements, kernel.Count(step.stored) / (rader->prime - 1));
  }
  return elements * kernel.element_bytes();
}

std::string StepsToString(const Kernel& kernel) {
  return absl::StrJoin(kernel.steps, " | ",
                       [&](std::string* out, const Step& step) {
                         out->append(ToString(kernel, step));
                       });
}

}  // namespace morpho::plan
