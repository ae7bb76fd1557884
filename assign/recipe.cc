module;

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

module morpho.assign.recipe;

import morpho.assign.kernels;

namespace morpho::assign {
namespace {

constexpr int kWordsBeforeShapes = 2;
constexpr int kSearchedShapes = 64;

std::string ShapeWord(const plan::Kernel& kernel) {
  return absl::StrCat(absl::StrReplaceAll(plan::StepsToString(kernel),
                                          {{" | ", "|"}, {" ", "-"}}),
                      ",lines=", kernel.lines(), ",threads=", kernel.threads,
                      kernel.split_exchange ? ",halves" : "",
                      kernel.keeps_factors ? ",keep" : "");
}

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

bool Shape(std::span<const std::string> words, const KernelPasses& kernel,
           const plan::Target& target, Schedule& schedule) {
  for (const plan::JointShape& joint :
       JointShapesFor(schedule, kernel, target, kSearchedShapes)) {
    Adopt(joint, kernel, target, schedule);
    const auto passes = std::span(schedule.passes)
                            .subspan(kernel.first_pass, kernel.pass_count);
    if (std::ranges::equal(
            words.subspan(kernel.first_pass, kernel.pass_count), passes,
            absl::EqualsIgnoreCase, {},
            [](const ScheduledPass& pass) { return ShapeWord(pass.kernel); })) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::vector<std::string> RecipeOf(const Schedule& schedule) {
  std::vector<std::string> words = {
      absl::StrJoin(schedule.passes, "/", AppendLengths), SweepWord(schedule)};
  for (const ScheduledPass& pass : schedule.passes) {
    words.push_back(ShapeWord(pass.kernel));
  }
  return words;
}

std::optional<Schedule> Follow(std::span<const std::string> recipe,
                               std::vector<Schedule> schedules,
                               const plan::Target& target) {
  for (Schedule& schedule : schedules) {
    const std::vector<std::string> words = RecipeOf(schedule);
    if (words.size() == recipe.size() &&
        std::ranges::equal(recipe.first(kWordsBeforeShapes),
                           std::span(words).first(kWordsBeforeShapes)) &&
        std::ranges::all_of(KernelsOf(schedule),
                            [&](const KernelPasses& kernel) {
                              return Shape(recipe.subspan(kWordsBeforeShapes),
                                           kernel, target, schedule);
                            })) {
      return std::move(schedule);
    }
  }
  return std::nullopt;
}

}  // namespace morpho::assign
