module;

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

module morpho.assign.recipe;

import morpho.assign.kernels;

namespace morpho::assign {
namespace {

constexpr int kWordsBeforeShapes = 2;

void AppendLengths(std::string* out, const ScheduledPass& pass) {
  const std::vector<plan::Piece>& pieces = pass.route.pass.pieces;
  out->append(
      pieces.empty()
          ? "1"
          : absl::StrJoin(pieces, "x",
                          [](std::string* text, const plan::Piece& piece) {
                            absl::StrAppend(text, piece.length());
                          }));
}

std::string SweepWord(const Schedule& schedule) {
  if (schedule.sweeps.size() > 1) return "by-planes";
  return schedule.passes.front().kernel.accesses.input.streaming ? "by-items"
                                                                 : "whole";
}

}  // namespace

std::vector<std::string> RecipeOf(const Schedule& schedule) {
  std::vector<std::string> words = {
      absl::StrJoin(schedule.passes, "/", AppendLengths), SweepWord(schedule)};
  for (const ScheduledPass& pass : schedule.passes) {
    words.push_back(plan::ShapeWord(pass.kernel));
  }
  return words;
}

std::optional<Schedule> Follow(std::span<const std::string> recipe,
                               std::vector<Schedule> schedules,
                               const plan::Target& target) {
  for (Schedule& schedule : schedules) {
    const std::vector<std::string> words = RecipeOf(schedule);
    if (words.size() != recipe.size() ||
        !std::ranges::equal(recipe.first(kWordsBeforeShapes),
                            std::span(words).first(kWordsBeforeShapes)))
      continue;
    if (std::optional<Shaping> shaping = ShapingOf(
            schedule, target, /*rank=*/0, recipe.subspan(kWordsBeforeShapes)))
      return Shaped(std::move(schedule), *std::move(shaping), target);
  }
  return std::nullopt;
}

}  // namespace morpho::assign
