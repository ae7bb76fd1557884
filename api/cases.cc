module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "morpho/fft.h"
#include "tools/status_macros.h"

module morpho.api.cases;

import morpho.api.translation;
import morpho.plan;
import morpho.runtime;

namespace morpho::api {
namespace {

// Some hundred thousand cases.
constexpr int64_t kMaxFileBytes = 4 << 20;
constexpr size_t kMaxQuoted = 40;

constexpr std::string_view kKinds[] = {"c2c", "r2c", "c2r"};
// In the order of the public enumerations.
constexpr std::string_view kPrecisions[] = {"f32", "f64", "f16", "bf16"};
constexpr std::string_view kStrategies[] = {"balance", "min_buffer",
                                            "max_fusion"};
constexpr std::string_view kPlacements[] = {"in-place"};

absl::Status Unexpected(std::string_view what, std::string_view word,
                        std::string_view expected) {
  return absl::InvalidArgumentError(absl::StrCat(
      "the ", what, " is '", absl::CHexEscape(word.substr(0, kMaxQuoted)),
      "', but must be ", expected));
}

absl::StatusOr<int> IndexOf(std::string_view what, std::string_view word,
                            std::span<const std::string_view> names) {
  const auto found = std::ranges::find_if(names, [&](std::string_view name) {
    return absl::EqualsIgnoreCase(name, word);
  });
  if (found != names.end()) return static_cast<int>(found - names.begin());
  return Unexpected(what, word,
                    absl::StrCat("one of ", absl::StrJoin(names, ", ")));
}

}  // namespace

absl::StatusOr<Case> ParseCase(std::span<const std::string_view> words) {
  if (words.size() != 5 && words.size() != 6) {
    return absl::InvalidArgumentError(absl::StrCat(
        "expected GROUP KIND PRECISION LENGTHS BATCH [in-place] with spaces "
        "between, but found ",
        words.size(), " words"));
  }
  Case parsed = {
      .group = std::string(words[0]),
      .name = absl::AsciiStrToLower(absl::StrJoin(words.subspan(1), " "))};
  MORPHO_ASSIGN_OR_RETURN(parsed.problem,
                          ParseProblem(words[1], words[2], words[3], words[4]));
  if (words.size() == 6) {
    MORPHO_RETURN_IF_ERROR(
        IndexOf("placement", words[5], kPlacements).status());
    parsed.problem.in_place = true;
  }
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
  if (!append(batch))
    return Unexpected("batch", batch, "a positive whole number");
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

std::string BenchCommand(const Problem& problem) {
  const plan::Problem canonical = Canonical(problem).value_or(plan::Problem());
  std::vector<int64_t> lengths;
  int64_t batch = canonical.batch.length;
  for (auto index = std::ssize(canonical.dimensions); index-- > 0;) {
    if (index < canonical.rank) {
      lengths.push_back(canonical.dimensions[index].length);
    } else {
      batch *= canonical.dimensions[index].length;
    }
  }
  if (lengths.empty()) lengths = {1};
  const std::string line =
      absl::StrCat("logged ", kKinds[static_cast<int>(canonical.kind)], " ",
                   kPrecisions[static_cast<int>(problem.precision)], " ",
                   absl::StrJoin(lengths, "x"), " ", batch,
                   problem.in_place ? " in-place" : "");
  const absl::StatusOr<std::vector<Case>> packed = ParseCases(line);
  const bool same = packed.ok() && Canonical(packed->front().problem) ==
                                       absl::StatusOr<plan::Problem>(canonical);
  return absl::StrCat("echo ", line,
                      " | morpho-bench --cases /dev/stdin --strategy ",
                      kStrategies[static_cast<int>(problem.strategy)],
                      same ? "" : "  # but packed, unlike the plan");
}

absl::StatusOr<std::vector<Case>> ParseCases(std::string_view text) {
  MORPHO_ASSIGN_OR_RETURN(const std::vector<runtime::Line> lines,
                          runtime::LinesOf(text));
  std::vector<Case> cases;
  for (const runtime::Line& line : lines) {
    absl::StatusOr<Case> parsed = ParseCase(line.words);
    if (!parsed.ok()) return line.Error(parsed.status().message());
    cases.push_back(*std::move(parsed));
  }
  if (cases.empty()) return absl::InvalidArgumentError("there are no cases");
  return cases;
}

absl::StatusOr<std::vector<Case>> ReadCases(const std::string& path) {
  MORPHO_ASSIGN_OR_RETURN(const std::string text,
                          runtime::ReadFile(path, kMaxFileBytes));
  absl::StatusOr<std::vector<Case>> cases = ParseCases(text);
  if (!cases.ok()) return runtime::InFile(path, cases.status());
  return cases;
}

}  // namespace morpho::api
