module;

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

module morpho.assign.recipe;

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

std::vector<std::string> FirstWords(const Plan& plan) {
  return {absl::StrJoin(plan.passes, "/",
                        [](std::string* out, const PlannedPass& pass) {
                          out->append(LengthsWord(pass));
                        }),
          SweepWord(plan)};
}

// Lines from version 0.1 take the slowest loop of the output as the batch, even
// where it is the input's fastest.
std::optional<plan::Problem> WithLastLoopAsBatch(plan::Problem problem) {
  if (problem.batch.length > 1 || problem.filters ||
      problem.rank == std::ssize(problem.dimensions))
    return std::nullopt;
  problem.batch = problem.dimensions.back();
  problem.dimensions.pop_back();
  const bool slowest =
      absl::c_all_of(problem.dimensions, [&](const plan::Dimension& other) {
        return std::abs(other.strides.output) <
               std::abs(problem.batch.strides.output);
      });
  return slowest ? std::optional(problem) : std::nullopt;
}

std::optional<Plan> Search(std::span<const std::string> recipe,
                           const plan::Problem& problem, plan::Target target,
                           Strategy strategy) {
  if (recipe.empty()) return std::nullopt;
  std::vector<int64_t> wanted;
  for (const std::string_view pass : absl::StrSplit(recipe.front(), '/')) {
    int64_t& product = wanted.emplace_back(1);
    for (const std::string_view word : absl::StrSplit(pass, 'x')) {
      int64_t length = 0;
      if (!absl::SimpleAtoi(word, &length) ||
          __builtin_mul_overflow(product, length, &product))
        return std::nullopt;
    }
  }
  // What was timed needs no margin.
  target.register_margin = 1;
  for (Plan& plan : Placed(problem, target, strategy, wanted)) {
    if (recipe.size() != kWordsBeforeShapes + plan.passes.size() ||
        !absl::c_equal(recipe.first(kWordsBeforeShapes), FirstWords(plan)))
      continue;
    if (std::optional<Shaping> shaping = ShapingOf(
            plan, target, /*rank=*/0, recipe.subspan(kWordsBeforeShapes)))
      return Shaped(std::move(plan), *std::move(shaping), target);
  }
  const std::optional<plan::Problem> batched = WithLastLoopAsBatch(problem);
  return batched ? Search(recipe, *batched, target, strategy) : std::nullopt;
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
  std::vector<std::string> words = FirstWords(plan);
  for (const PlannedPass& pass : plan.passes) {
    words.push_back(plan::ShapeWord(pass.kernel));
  }
  return words;
}

std::optional<Plan> Follow(std::span<const std::string> recipe,
                           const plan::Problem& problem,
                           const plan::Target& target, Strategy strategy) {
  if (std::optional<Plan> found = Search(recipe, problem, target, strategy))
    return found;
  // The usual plan is its size class's, which a search may not come to.
  absl::StatusOr<Plan> usual = Assign(problem, target, strategy);
  if (!usual.ok() ||
      !absl::c_equal(recipe, RecipeOf(*usual), absl::EqualsIgnoreCase))
    return std::nullopt;
  return *std::move(usual);
}

}  // namespace morpho::assign
