module;

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"

module morpho.assign.recipe;

import morpho.assign.cache_blocking;

namespace morpho::assign {
namespace {

// The passes and the sweep.
constexpr int kWordsBeforeShapes = 2;

std::string SweepWord(const Plan& plan) {
  if (std::ranges::any_of(plan.sweeps, &Sweep::takes_strips))
    return "by-strips";
  const plan::PerSide<bool>& cached = plan.passes.front().route.caching.cached;
  const bool by_planes = plan.sweeps.size() > 1;
  if (!by_planes && (cached.input || !cached.output)) return "whole";
  return absl::StrCat(
      std::ranges::count(plan.sweeps, plan::Launching::kPipeline,
                         &Sweep::launching) > 0
          ? "pipelined-"
          : "by-",
      by_planes ? "planes" : "items");
}

std::string PassesWord(const Plan& plan) {
  return absl::StrJoin(plan.passes, "/",
                       [](std::string* out, const PlannedPass& pass) {
                         out->append(LengthsWord(pass));
                       });
}

// The elements of a line of each pass, from a word like "128x4/256".
absl::StatusOr<std::vector<int64_t>> PassLengths(std::string_view word) {
  std::vector<int64_t> lengths;
  for (const std::string_view pass : absl::StrSplit(word, '/')) {
    int64_t& product = lengths.emplace_back(1);
    for (const std::string_view piece : absl::StrSplit(pass, 'x')) {
      int64_t length = 0;
      if (!absl::SimpleAtoi(piece, &length) ||
          __builtin_mul_overflow(product, length, &product))
        return Invalid("'", word, "' is not like 128x4/256");
    }
  }
  return lengths;
}

// `plain` with the sweep that has this `word`; nothing if it cannot take that.
std::optional<Plan> Swept(Plan plain, std::string_view word,
                          const plan::Target& target) {
  if (SweepWord(plain) == word) return plain;
  using enum plan::Launching;
  for (PlannedPass& pass : plain.passes) pass.route.caching.cached = {};
  for (Plan& swept : CacheBlocked(plain,
                                  word.starts_with("pipelined-") ? kPipeline
                                  : target.relays                ? kRelay
                                                                 : kSeparate,
                                  target)) {
    if (SweepWord(swept) == word) return std::move(swept);
  }
  return std::nullopt;
}

}  // namespace

std::string LengthsWord(const PlannedPass& pass) {
  const std::vector<plan::Piece>& pieces = pass.route.pass.pieces;
  if (pieces.empty()) return "1";
  return absl::StrJoin(pieces, "x",
                       [](std::string* text, const plan::Piece& piece) {
                         absl::StrAppend(text, piece.length());
                       });
}

std::vector<std::string> RecipeOf(const Plan& plan) {
  std::vector<std::string> words = {PassesWord(plan), SweepWord(plan)};
  for (const PlannedPass& pass : plan.passes) {
    words.push_back(plan::ShapeWord(pass.kernel));
  }
  return words;
}

absl::StatusOr<Plan> Follow(std::span<const std::string> recipe,
                            const plan::Problem& problem,
                            const plan::Target& target, Strategy strategy) {
  if (recipe.size() < kWordsBeforeShapes) return Invalid("it names no sweep");
  MORPHO_ASSIGN_OR_RETURN(const std::vector<int64_t> lengths,
                          PassLengths(recipe.front()));
  absl::StatusOr<Shaping> shaping =
      Invalid("the transform cannot go as ", recipe[0], " ", recipe[1]);
  // Equal lengths can be cut from the axes in several ways.
  for (Plan& plain : Placed(problem, target, strategy, lengths)) {
    if (PassesWord(plain) != recipe[0]) continue;
    std::optional<Plan> plan = Swept(std::move(plain), recipe[1], target);
    if (!plan || plan->work_bytes() > problem.work_limit) continue;
    shaping = ShapingNamed(recipe.subspan(kWordsBeforeShapes), *plan, target);
    if (shaping.ok())
      return Shaped(*std::move(plan), *std::move(shaping), target);
  }
  return shaping.status();
}

}  // namespace morpho::assign
