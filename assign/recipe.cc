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

std::string SweepWord(const Schedule& schedule) {
  if (std::ranges::any_of(schedule.sweeps, &Sweep::takes_strips))
    return "by-strips";
  const plan::PerSide<bool>& cached = schedule.passes.front().route.cached;
  const bool by_planes = schedule.sweeps.size() > 1;
  if (!by_planes && (cached.input || !cached.output)) return "whole";
  return absl::StrCat(
      std::ranges::count(schedule.sweeps, plan::Launching::kPipeline,
                         &Sweep::launching) > 0
          ? "pipelined-"
          : "by-",
      by_planes ? "planes" : "items");
}

std::vector<std::string> FirstWords(const Schedule& schedule) {
  return {absl::StrJoin(schedule.passes, "/",
                        [](std::string* out, const ScheduledPass& pass) {
                          out->append(LengthsWord(pass));
                        }),
          SweepWord(schedule)};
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

std::optional<Schedule> Search(std::span<const std::string> recipe,
                               const plan::Problem& problem,
                               plan::Target target, Strategy strategy) {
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
  for (Schedule& schedule : Placed(problem, target, strategy, wanted)) {
    if (recipe.size() != kWordsBeforeShapes + schedule.passes.size() ||
        !absl::c_equal(recipe.first(kWordsBeforeShapes), FirstWords(schedule)))
      continue;
    if (std::optional<Shaping> shaping = ShapingOf(
            schedule, target, /*rank=*/0, recipe.subspan(kWordsBeforeShapes)))
      return Shaped(std::move(schedule), *std::move(shaping), target);
  }
  const std::optional<plan::Problem> batched = WithLastLoopAsBatch(problem);
  return batched ? Search(recipe, *batched, target, strategy) : std::nullopt;
}

}  // namespace

std::string LengthsWord(const ScheduledPass& pass) {
  const std::vector<plan::Piece>& pieces = pass.route.pass.pieces;
  if (pieces.empty()) return "1";
  return absl::StrJoin(pieces, "x",
                       [](std::string* text, const plan::Piece& piece) {
                         absl::StrAppend(text, piece.length());
                       });
}

std::vector<std::string> RecipeOf(const Schedule& schedule) {
  std::vector<std::string> words = FirstWords(schedule);
  for (const ScheduledPass& pass : schedule.passes) {
    words.push_back(plan::ShapeWord(pass.kernel));
  }
  return words;
}

std::optional<Schedule> Follow(std::span<const std::string> recipe,
                               const plan::Problem& problem,
                               const plan::Target& target, Strategy strategy) {
  if (std::optional<Schedule> found = Search(recipe, problem, target, strategy))
    return found;
  // The usual schedule is its size class's, which a search may not come to.
  absl::StatusOr<Schedule> usual = Assign(problem, target, strategy);
  if (!usual.ok() ||
      !absl::c_equal(recipe, RecipeOf(*usual), absl::EqualsIgnoreCase))
    return std::nullopt;
  return *std::move(usual);
}

}  // namespace morpho::assign
