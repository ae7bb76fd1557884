module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"

module morpho.plan.shaping.shape_words;

import morpho.plan.cost;
import morpho.plan.integers;
import morpho.plan.kernel.listing;
import morpho.plan.kernel.lowering;
import morpho.plan.tree;
import morpho.plan.tree.factoring;

namespace morpho::plan {
namespace {

// One step, as in "4x5" or "10-Rader-131".
struct NamedStep {
  std::vector<int64_t> held = {};
  // The convolution whose spectrum it multiplies by, with no radices yet.
  std::optional<Factor> convolution = {};
};

std::string StepsWord(const Kernel& kernel) {
  return absl::StrReplaceAll(StepsToString(kernel), {{" | ", "|"}, {" ", "-"}});
}

// That which follows `prefix` in `text`.
absl::StatusOr<int64_t> NumberOf(std::string_view text, std::string_view prefix,
                                 int64_t least, int64_t most) {
  int64_t number = 0;
  if (!text.starts_with(prefix) ||
      !absl::SimpleAtoi(text.substr(prefix.size()), &number) ||
      number < least || number > most)
    return Invalid("'", text, "' is not ", prefix, least, " to ", most);
  return number;
}

absl::StatusOr<NamedStep> StepNamed(std::string_view text, int64_t capacity) {
  const std::vector<std::string_view> parts = absl::StrSplit(text, '-');
  NamedStep step;
  if (text.empty() || !absl::ascii_isdigit(text.front())) return step;
  for (const std::string_view radix : absl::StrSplit(parts.front(), 'x')) {
    MORPHO_ASSIGN_OR_RETURN(
        const int64_t size,
        NumberOf(radix, "", 2, kMaxRadix / Product(step.held)));
    step.held.push_back(size);
  }
  if (parts.size() < 3) return step;
  MORPHO_ASSIGN_OR_RETURN(const int64_t size,
                          NumberOf(parts[2], "", 3, capacity));
  step.convolution = {
      size, parts[1] == "rader" ? Method::kRader : Method::kBluestein};
  return step;
}

// Gives `convolution` its radices, which are the last of `factors`. Of those,
// up to `repeats` are already on the way back.
absl::Status TakeRadices(Factor& convolution, size_t repeats,
                         Factoring& factors) {
  const bool pads = convolution.method == Method::kBluestein;
  const int64_t least = (pads ? 2 : 1) * (convolution.size - 1);
  std::vector<int64_t>& radices = convolution.radices;
  for (size_t skipped = 0; skipped <= repeats; ++skipped) {
    auto first = factors.end() - static_cast<ptrdiff_t>(skipped);
    for (radices.clear(); Product(radices) < least &&
                          first != factors.begin() &&
                          first[-1].method == Method::kButterfly;)
      radices.insert(radices.begin(), (--first)->size);
    if (pads ? Product(radices) >= least
             : Product(radices) == least &&
                   LargestPrimeFactor(convolution.size) == convolution.size) {
      factors.erase(first, factors.end());
      return absl::OkStatus();
    }
  }
  return Invalid("its radices make no convolution for ", convolution.size);
}

// What `steps` transform, in their order.
absl::StatusOr<Factoring> FactorsOf(std::span<const NamedStep> steps) {
  Factoring factors;
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    for (const int64_t radix : step->held) factors.push_back({radix});
    std::optional<Factor> convolution = step->convolution;
    if (!convolution) continue;
    MORPHO_RETURN_IF_ERROR(
        TakeRadices(*convolution, step->held.size() - 1, factors));
    for (int64_t back = Product(step->held);
         back < Product(convolution->radices) && step + 1 != steps.end();)
      back *= Product((++step)->held);
    factors.push_back(*std::move(convolution));
  }
  return factors;
}

absl::StatusOr<Outline> OutlineNamed(std::string_view text, const Pass& pass,
                                     int64_t capacity) {
  Outline outline = {
      .copies = {text.starts_with("copy|"), text.ends_with("|copy")}};
  std::vector<NamedStep> steps;
  // In the middle of a long convolution, the spectrum is that of the whole
  // axis.
  const bool is_middle =
      std::ranges::count(pass.pieces, Action::kConvolve, &Piece::action) > 0;
  for (std::string_view each : absl::StrSplit(text, '|')) {
    if (is_middle) each = each.substr(0, each.find('-'));
    MORPHO_ASSIGN_OR_RETURN(steps.emplace_back(), StepNamed(each, capacity));
    if (const std::vector<int64_t>& held = steps.back().held; held.size() > 1)
      outline.merge_limit =
          std::max(outline.merge_limit, static_cast<int>(Product(held)));
  }
  MORPHO_ASSIGN_OR_RETURN(const Factoring factors, FactorsOf(steps));
  auto next = factors.begin();
  for (const Piece& piece : pass.pieces) {
    Factoring& own = outline.factorings.emplace_back();
    for (int64_t rest = piece.length(); rest > 1; rest /= own.back().size) {
      if (next == factors.end() || rest % next->size != 0)
        return Invalid("its radices do not make ", piece.length());
      own.push_back(*next++);
    }
    if (piece.action == Action::kReturn || piece.action == Action::kBackward)
      absl::c_reverse(own);
  }
  return outline;
}

}  // namespace

std::string ShapeWord(const Kernel& kernel) {
  return absl::StrCat(StepsWord(kernel), ",lines=", kernel.lines(),
                      ",threads=", kernel.threads,
                      kernel.split_exchange ? ",halves" : "",
                      kernel.keeps_factors ? ",keep" : "");
}

absl::StatusOr<Shape> ShapeNamed(std::string_view word, const Route& route,
                                 const Target& target) {
  const std::string lower = absl::AsciiStrToLower(word);
  std::string_view text = lower;
  Shape shape;
  shape.keeps_factors = absl::ConsumeSuffix(&text, ",keep");
  shape.split_exchange = absl::ConsumeSuffix(&text, ",halves");
  const std::vector<std::string_view> parts = absl::StrSplit(text, ',');
  if (parts.size() != 3)
    return Invalid("'", word, "' is not like 16|16,lines=8,threads=128");
  const int64_t capacity =
      TileCapacity(Arithmetic(route.layouts.output.encoding.scalar), target);
  MORPHO_ASSIGN_OR_RETURN(shape.outline,
                          OutlineNamed(parts[0], route.pass, capacity));
  if (const std::string steps = StepsWord(Lower(route, shape.outline));
      !absl::EqualsIgnoreCase(steps, parts[0]))
    return Invalid("those radices make the steps ", steps);
  MORPHO_ASSIGN_OR_RETURN(const int64_t lines,
                          NumberOf(parts[1], "lines=", 1, capacity));
  MORPHO_ASSIGN_OR_RETURN(
      const int64_t threads,
      NumberOf(parts[2], "threads=", target.wave_size, target.max_threads));
  if (threads % target.wave_size != 0)
    return Invalid(threads, " threads are no whole waves");
  shape = Resized(std::move(shape), route, lines, static_cast<int>(threads),
                  target);
  if (std::isinf(shape.cycles))
    return Invalid("'", word, "' does not fit the LDS and registers of ",
                   target.name);
  return shape;
}

}  // namespace morpho::plan
