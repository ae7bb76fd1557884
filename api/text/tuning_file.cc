module;

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.api.text.tuning_file;

import morpho.api.text.cases;
import morpho.api.text.text_lines;
import morpho.api.translation;

namespace morpho::api {
namespace {

// Some thirty thousand lines.
constexpr int64_t kMaxFileBytes = 4 << 20;

absl::StatusOr<Tuning> ParseTuning(std::span<const std::string_view> words) {
  // An option may have an equals sign of its own.
  const auto equals = std::ranges::adjacent_find(
      words, [](std::string_view word, std::string_view next) {
        return word == "=" && next.find_first_of("-0123456789") != 0;
      });
  if (words.end() - equals < 5) {
    return absl::InvalidArgumentError(
        "expected TARGET KIND PRECISION LENGTHS BATCH [OPTIONS] = STRATEGY "
        "PASSES SWEEP SHAPES, with spaces between");
  }
  MORPHO_ASSIGN_OR_RETURN(Case tuned, ParseCase({words.begin(), equals}));
  MORPHO_ASSIGN_OR_RETURN(tuned.problem.strategy, ParseStrategy(equals[1]));
  MORPHO_ASSIGN_OR_RETURN(plan::Problem problem, Canonical(tuned.problem));
  std::vector<std::string> recipe = Glued({equals + 2, words.end()}, ",=|/");
  for (std::string& word : recipe) absl::AsciiStrToLower(&word);
  return Tuning{
      absl::AsciiStrToLower(tuned.group.substr(0, tuned.group.find(':'))),
      {std::move(problem), StrategyOf(tuned.problem), std::move(recipe)}};
}

struct File {
  std::string text;
  std::vector<Tuning> tunings;
};

absl::StatusOr<File> Read(const std::string& path) {
  MORPHO_ASSIGN_OR_RETURN(std::string text,
                          runtime::ReadFile(path, kMaxFileBytes));
  absl::StatusOr<std::vector<Tuning>> tunings = ParseTunings(text);
  if (!tunings.ok()) return runtime::InFile(path, tunings.status());
  for (auto& [target, request] : *tunings) {
    request.origin = absl::StrCat(path, ": ", request.origin);
    if (!target.starts_with("gfx") && !target.starts_with("sm_"))
      PassOver(request, absl::StrCat("'", target,
                                     "' is no architecture such as gfx942"));
  }
  return File{std::move(text), *std::move(tunings)};
}

}  // namespace

absl::StatusOr<std::vector<Tuning>> ParseTunings(std::string_view text) {
  MORPHO_ASSIGN_OR_RETURN(const std::vector<TextLine> lines, TextLinesOf(text));
  const auto is_header = [](const TextLine& line) {
    return absl::EqualsIgnoreCase(line.words.front(), "morpho-tuning");
  };
  if (lines.empty() || !is_header(lines.front())) {
    return absl::InvalidArgumentError(
        "not a tuning file: it does not begin with 'morpho-tuning 1'");
  }
  std::vector<Tuning> tunings;
  for (const TextLine& line : lines) {
    // Files that were joined end to end have several headers.
    if (is_header(line)) {
      if (line.words.size() == 2 && line.words[1] == "1") continue;
      return line.Error(
          "this release reads version 1 of the tuning format, and no other");
    }
    absl::StatusOr<Tuning> tuning = ParseTuning(line.words);
    if (!tuning.ok()) return line.Error(tuning.status().message());
    tuning->request.origin = absl::StrCat("line ", line.number);
    tunings.push_back(*std::move(tuning));
  }
  return tunings;
}

absl::StatusOr<std::string> ReadTuningText(const std::string& path) {
  MORPHO_ASSIGN_OR_RETURN(File file, Read(path));
  return std::move(file.text);
}

absl::StatusOr<std::vector<Tuning>> TuningsFor(const Problem& problem) {
  const char* variable = std::getenv("MORPHO_TUNING_FILE");
  const std::string path = problem.tuning_file.empty() && variable != nullptr
                               ? variable
                               : problem.tuning_file;
  if (path.empty()) return std::vector<Tuning>();
  MORPHO_ASSIGN_OR_RETURN(File file, Read(path));
  return std::move(file.tunings);
}

void PassOver(const Request& request, std::string_view cause) {
  static std::mutex mutex;
  static absl::NoDestructor<std::set<std::string>> reported;
  const std::string text = absl::StrCat("morpho: ", request.origin,
                                        " is passed over: ", cause, "\n");
  const std::scoped_lock lock(mutex);
  if (reported->insert(text).second) absl::FPrintF(stderr, "%s", text);
}

}  // namespace morpho::api
