module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <ranges>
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
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.api.text.cases;

import morpho.api.text.array_options;
import morpho.api.translation;
import morpho.base.text_lines;
import morpho.plan;
import morpho.runtime;

namespace morpho::api {
namespace {

// Some hundred thousand cases.
constexpr int64_t kMaxFileBytes = 4 << 20;
// The weights of windows and the members of groups, in all lines together.
constexpr int64_t kMaxBulk = 1 << 24;

constexpr std::string_view kKinds[] = {"c2c", "r2c", "c2r"};

// One of the words that may follow a case's batch.
absl::Status ParseOption(std::string_view word, Problem& problem) {
  if (word == "in-place") {
    problem.in_place = true;
    return absl::OkStatus();
  }
  for (const auto& [name, layout] : {std::pair("input", &problem.input),
                                     std::pair("output", &problem.output)}) {
    if (word == absl::StrCat("planar-", name)) {
      layout->planar = true;
      return absl::OkStatus();
    }
    if (!absl::ConsumePrefix(&word, absl::StrCat(name, "="))) continue;
    layout->strides.clear();
    for (const std::string_view stride : absl::StrSplit(word, ',')) {
      if (!absl::SimpleAtoi(stride, &layout->strides.emplace_back()))
        return Unexpected("list of strides", word,
                          "whole numbers joined by commas");
    }
    return absl::OkStatus();
  }
  return Unexpected(
      "option", word,
      "in-place, planar-input, planar-output, input=STRIDES or output=STRIDES");
}

// The options that give one side of a case the layout that it has in `problem`.
std::string LayoutWords(const plan::Problem& problem, plan::Side side,
                        std::span<const plan::Dimension> axes) {
  const bool input = side == plan::Side::kInput;
  const bool planar = problem.planar[side];
  const std::string_view name = input ? "input" : "output";
  std::vector<int64_t> strides;
  for (const plan::Dimension& axis : axes) {
    strides.push_back((axis.strides[side]) /
                      (planar || plan::IsReal(problem.kind, side) ? 1 : 2));
  }
  return absl::StrCat(" ", name, "=", absl::StrJoin(strides, ","),
                      planar ? " planar-" : "", planar ? name : "");
}

// The strides of a packed output whose transformed axes are the fastest.
std::vector<int64_t> RowStrides(const Problem& problem) {
  std::vector<int64_t> shape = problem.shape;
  if (problem.domain == Domain::kReal &&
      problem.direction == Direction::kForward)
    shape[problem.axes.back()] = shape[problem.axes.back()] / 2 + 1;
  std::vector<int> order;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (!absl::c_linear_search(problem.axes, axis)) order.push_back(axis);
  }
  absl::c_copy(problem.axes, std::back_inserter(order));
  std::vector<int64_t> strides(shape.size());
  int64_t stride = 1;
  for (const int axis : std::views::reverse(order))
    strides[axis] = std::exchange(stride, stride * shape[axis]);
  return strides;
}

bool HasFlags(std::span<const std::string> words) {
  return absl::c_any_of(
      words.first(std::min<size_t>(words.size(), 2)),
      [](std::string_view word) { return word.starts_with("--"); });
}

absl::StatusOr<Case> ParseFlagCase(std::span<const std::string> words) {
  const size_t start = words.front().starts_with("--") ? 0 : 1;
  const std::vector<std::string> flags = Glued(words.subspan(start), ",=:");
  MORPHO_ASSIGN_OR_RETURN(const ArrayOptions options, ParseArrayOptions(flags));
  MORPHO_ASSIGN_OR_RETURN(Job job, JobOf(options));
  return Case{std::move(job), std::string(start == 0 ? "" : words.front()),
              absl::StrJoin(flags, " ")};
}

absl::StatusOr<Case> ParseArrayCase(std::span<const std::string> words) {
  const std::vector<std::string> glued = Glued(words, ",=");
  if (glued.size() < 5) {
    return Invalid(
        "expected GROUP KIND PRECISION SHAPE AXES [OPTIONS] with spaces "
        "between, but found ",
        glued.size(), " words");
  }
  Case parsed = {
      {},
      glued[0],
      absl::AsciiStrToLower(absl::StrJoin(std::span(glued).subspan(1), " "))};
  Problem& problem = parsed.problem;
  MORPHO_ASSIGN_OR_RETURN(problem,
                          ParseProblem(glued[1], glued[2], glued[3], "1"));
  problem.shape.erase(problem.shape.begin());
  problem.axes.clear();
  for (const std::string_view axis : absl::StrSplit(glued[4], ',')) {
    if (!absl::SimpleAtoi(axis, &problem.axes.emplace_back()) ||
        problem.axes.back() < 0)
      return Unexpected("list of axes", glued[4],
                        "whole numbers from 0, joined by commas");
  }
  MORPHO_RETURN_IF_ERROR(Canonical(problem).status());
  for (const std::string& word : std::span(glued).subspan(5)) {
    if (absl::EqualsIgnoreCase(word, "to-rows")) {
      problem.output.strides = RowStrides(problem);
    } else {
      MORPHO_RETURN_IF_ERROR(ParseOption(absl::AsciiStrToLower(word), problem));
    }
  }
  MORPHO_RETURN_IF_ERROR(Canonical(problem).status());
  return parsed;
}

}  // namespace

absl::StatusOr<Case> ParseCase(std::span<const std::string> words) {
  if (HasFlags(words)) return ParseFlagCase(words);
  if (words.size() < 5) {
    return absl::InvalidArgumentError(absl::StrCat(
        "expected GROUP KIND PRECISION LENGTHS BATCH [OPTIONS] with spaces "
        "between, but found ",
        words.size(), " words"));
  }
  Case parsed = {{},
                 std::string(words[0]),
                 absl::AsciiStrToLower(absl::StrJoin(words.subspan(1), " "))};
  MORPHO_ASSIGN_OR_RETURN(parsed.problem,
                          ParseProblem(words[1], words[2], words[3], words[4]));
  for (const std::string& word : Glued(words.subspan(5), ",="))
    MORPHO_RETURN_IF_ERROR(
        ParseOption(absl::AsciiStrToLower(word), parsed.problem));
  MORPHO_RETURN_IF_ERROR(Canonical(parsed.problem).status());
  return parsed;
}

absl::StatusOr<Problem> ParseProblem(std::string_view kind,
                                     std::string_view precision,
                                     std::string_view lengths,
                                     std::string_view batch) {
  MORPHO_ASSIGN_OR_RETURN(const int kind_index, IndexOf("kind", kind, kKinds));
  MORPHO_ASSIGN_OR_RETURN(const int precision_index,
                          IndexOf("precision", precision, kPrecisions));
  Problem problem = {
      .precision = static_cast<Precision>(precision_index),
      .domain = kind_index == 0 ? Domain::kComplex : Domain::kReal,
      .direction = kind_index == 2 ? Direction::kInverse : Direction::kForward};
  const auto append = [&](std::string_view word) {
    int64_t& length = problem.shape.emplace_back();
    return absl::SimpleAtoi(word, &length) && length > 0;
  };
  for (const std::string_view word :
       absl::StrSplit(batch, absl::ByAnyChar("xX"))) {
    if (!append(word))
      return Unexpected("batch", batch,
                        "a positive whole number, or several joined by x");
  }
  for (const std::string_view word :
       absl::StrSplit(lengths, absl::ByAnyChar("xX"))) {
    problem.axes.push_back(static_cast<int>(problem.shape.size()));
    if (!append(word)) {
      return Unexpected("list of lengths", lengths,
                        "positive whole numbers joined by x, such as 256x256");
    }
  }
  return problem;
}

absl::StatusOr<Strategy> ParseStrategy(std::string_view name) {
  MORPHO_ASSIGN_OR_RETURN(const int index,
                          IndexOf("strategy", name, kStrategies));
  return static_cast<Strategy>(index);
}

std::string CaseWords(const Problem& problem) {
  const plan::Problem canonical = Canonical(problem).value_or(plan::Problem());
  std::vector<plan::Dimension> axes(canonical.dimensions.rbegin(),
                                    canonical.dimensions.rend());
  if (canonical.batch.length > 1 || std::ssize(axes) == canonical.rank)
    axes.insert(axes.begin(), canonical.batch);
  if (canonical.rank == 0) axes.emplace_back();
  const auto first_length = axes.end() - std::max(1, canonical.rank);
  const auto length = [](std::string* out, const plan::Dimension& axis) {
    absl::StrAppend(out, axis.length);
  };
  std::string words =
      absl::StrCat(kKinds[static_cast<int>(canonical.kind)], " ",
                   kPrecisions[static_cast<int>(problem.precision)], " ",
                   absl::StrJoin(first_length, axes.end(), "x", length), " ",
                   absl::StrJoin(axes.begin(), first_length, "x", length),
                   problem.in_place ? " in-place" : "");
  const absl::StatusOr<std::vector<Case>> packed = ParseCases("any " + words);
  if (packed.ok() && Canonical(packed->front().problem) == Canonical(problem))
    return words;
  return absl::StrCat(words, LayoutWords(canonical, plan::Side::kInput, axes),
                      LayoutWords(canonical, plan::Side::kOutput, axes));
}

std::string BenchCommand(const Problem& problem) {
  return absl::StrCat("echo logged ", CaseWords(problem),
                      " | morpho-bench --cases /dev/stdin --strategy ",
                      kStrategies[static_cast<int>(problem.strategy)]);
}

absl::Status CountBulk(const Case& one, int64_t& total) {
  total += std::ssize(one.problem.window) +
           (one.members ? std::ssize(one.members->members) : 0);
  if (total <= kMaxBulk) return absl::OkStatus();
  return Invalid("the file's windows and groups have over ", kMaxBulk,
                 " weights and members in all");
}

absl::StatusOr<std::vector<Case>> ParseCases(std::string_view text,
                                             CaseForm form) {
  MORPHO_ASSIGN_OR_RETURN(const std::vector<TextLine> lines, TextLinesOf(text));
  std::vector<Case> cases;
  int64_t bulk = 0;
  for (const TextLine& line : lines) {
    absl::StatusOr<Case> parsed =
        form == CaseForm::kArray && !HasFlags(line.words)
            ? ParseArrayCase(line.words)
            : ParseCase(line.words);
    if (!parsed.ok()) return line.Error(parsed.status().message());
    MORPHO_RETURN_IF_ERROR(CountBulk(*parsed, bulk));
    cases.push_back(*std::move(parsed));
  }
  if (cases.empty()) return absl::InvalidArgumentError("there are no cases");
  return cases;
}

absl::StatusOr<std::vector<Case>> ReadCases(const std::string& path,
                                            CaseForm form) {
  MORPHO_ASSIGN_OR_RETURN(const std::string text,
                          runtime::ReadFile(path, kMaxFileBytes));
  absl::StatusOr<std::vector<Case>> cases = ParseCases(text, form);
  if (!cases.ok()) return runtime::InFile(path, cases.status());
  return cases;
}

}  // namespace morpho::api
