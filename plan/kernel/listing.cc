module;

#include <cstddef>
#include <cstring>
#include <iterator>
#include <optional>
#include <string>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

module morpho.plan.kernel.listing;

import morpho.plan.tree.listing;

namespace morpho::plan {
namespace {

std::string Summary(const Kernel& kernel, const Step& step) {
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

std::string Names(const Digits& digits) {
  return digits.empty() ? "none"
                        : absl::StrCat("d", absl::StrJoin(digits, " d"));
}

std::string Listing(const Kernel& kernel, Side side) {
  const Access& access = kernel.accesses[side];
  Form offset;
  for (const int digit : access.digits) {
    if (digit != kLinesDigit)
      offset.push_back({digit, kernel.digits[digit].strides[side]});
  }
  std::string text = absl::StrCat(
      side == Side::kInput ? "  load" : "  store", " at ", ToString(offset),
      " + ", access.packed ? absl::StrCat(access.distance) : "distance",
      " item", access.streaming ? ", streaming" : "", "\n");
  for (size_t index = 0; index < access.strides.size(); ++index) {
    if (const Given& stride = access.strides[index])
      absl::StrAppend(&text, "    the stride of axis ", index, " is given as n",
                      *stride, "\n");
  }
  if (access.lookahead.groups > 0)
    absl::StrAppend(&text, "    prefetch ", access.lookahead.groups,
                    " workgroups ahead\n");
  for (const Guard& guard : access.guards)
    absl::StrAppend(&text, "    if ", ToString(guard.index), " < ",
                    guard.extent, "\n");
  if (const std::optional<HermitianHalf>& half = access.hermitian_half)
    absl::StrAppend(&text, "    the Hermitian half of ", half->length, " at ",
                    ToString(half->index), "\n");
  for (const EdgeAxis& axis : access.edge_axes)
    absl::StrAppend(&text, "    edge at ", ToString(axis.index), ": ",
                    ToString(axis.edge), "\n");
  for (const ProductStage& product : access.products)
    absl::StrAppend(&text, "    ", ToString(Stage(product)), "\n");
  return text;
}

}  // namespace

std::string StepsToString(const Kernel& kernel) {
  return absl::StrJoin(kernel.steps, " | ",
                       [&](std::string* out, const Step& step) {
                         out->append(Summary(kernel, step));
                       });
}

std::string ToString(const Form& form) {
  return form.empty()
             ? "0"
             : absl::StrJoin(
                   form, " + ", [](std::string* out, const Term& term) {
                     absl::StrAppend(
                         out,
                         term.weight != 1 ? absl::StrCat(term.weight, " ") : "",
                         "d", term.digit);
                   });
}

std::string ToString(const Stage& stage) {
  auto [text, forms] = FormulaOf(stage);
  for (const Form& form : forms) {
    const std::string sum = ToString(form);
    text.replace(text.find('%'), 1,
                 form.size() > 1 ? absl::StrCat("(", sum, ")") : sum);
  }
  return text;
}

std::string ToString(const Kernel& kernel) {
  std::string text = "  digits:";
  for (int digit = 0; digit < std::ssize(kernel.digits); ++digit) {
    const Digit& each = kernel.digits[digit];
    absl::StrAppend(&text, " d", digit, "<", each.given_size ? "n" : "",
                    each.given_size ? *each.given_size : each.size);
  }
  if (!kernel.numbers.empty())
    absl::StrAppend(
        &text, "\n  given from n0 on: ", absl::StrJoin(kernel.numbers, " "));
  absl::StrAppend(&text, "\n  lines: d0 counts a workgroup's; loops ",
                  Names(kernel.loops), "\n", Listing(kernel, Side::kInput));
  for (size_t index = 0; index < kernel.steps.size(); ++index) {
    const Step& step = kernel.steps[index];
    absl::StrAppend(&text, "  step ", index + 1, ": threads count ",
                    Names(step.threaded),
                    TakesNeighbours(kernel, step) ? " in twos" : "",
                    ", each holds ", Names(step.held), "\n");
    for (const Stage& stage : step.stages)
      absl::StrAppend(&text, "    ", ToString(stage), "\n");
    if (index >= kernel.lds.exchanges.size()) continue;
    const ExchangeLayout& layout = kernel.lds.exchanges[index];
    absl::StrAppend(&text, "  exchange at cell ", ToString(layout.cell),
                    layout.period != 0 ? ", swizzled" : "",
                    layout.in_place ? ", in place" : "",
                    kernel.split_exchange ? ", in halves" : "", "\n");
  }
  return text + Listing(kernel, Side::kOutput);
}

}  // namespace morpho::plan
