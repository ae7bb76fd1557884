module;

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <memory>
#include <mutex>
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
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

module morpho.api.text.tuning_file;

import morpho.api.text.cases;
import morpho.api.translation;
import morpho.base.forks;
import morpho.base.recent;
import morpho.base.text_lines;
import morpho.runtime.log;

namespace morpho::api {
namespace {

// Some thirty thousand lines.
constexpr int64_t kMaxFileBytes = 4 << 20;

constexpr int kRememberedFiles = 4;

// Gives `tuning` the convolution `problem`, at the padding that its recipe
// begins with.
absl::Status ParsePadding(const ConvolutionProblem& problem, Tuning& tuning) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Convolution convolution,
                          ConvolutionOf(problem));
  std::vector<std::string>& recipe = tuning.request.recipe;
  std::string_view word = recipe.front();
  plan::Padding& padding = tuning.padding;
  bool read = absl::ConsumePrefix(&word, "padded=");
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(word, absl::MaxSplits(",hop=", 1));
  for (const std::string_view length : absl::StrSplit(parts.first, 'x'))
    read &= absl::SimpleAtoi(length, &padding.lengths.emplace_back());
  if (!read ||
      (!parts.second.empty() &&
       !absl::SimpleAtoi(parts.second, &padding.hop)) ||
      !plan::Suits(convolution, padding))
    return Unexpected(
        "padding", recipe.front(),
        absl::StrCat("one that suits the convolution, such as ",
                     PaddingWord(plan::FirstPadding(convolution))));
  recipe.erase(recipe.begin());
  tuning.convolution = convolution;
  MORPHO_ASSIGN_OR_RETURN(
      tuning.request.problem,
      plan::MakeProblem(plan::TransformsOf(convolution, padding).signal));
  return absl::OkStatus();
}

// The words before and after the equals sign that precedes the strategy.
// Options may have signs of their own. With no strategy it is the first sign
// that stands alone and before no number, so that the message names the word.
std::pair<std::vector<std::string>, std::vector<std::string>> SidesOf(
    std::span<const std::string> words) {
  const std::string line = absl::StrJoin(words, " ");
  const std::string_view text = line;
  size_t parting = text.size();
  for (size_t place = text.find('='); place != std::string_view::npos;
       place = text.find('=', place + 1)) {
    const std::string_view rest =
        absl::StripLeadingAsciiWhitespace(text.substr(place + 1));
    if (ParseStrategy(rest.substr(0, rest.find(' '))).ok()) {
      parting = place;
      break;
    }
    if (text.substr(0, place).ends_with(' ') &&
        rest.find_first_of("-0123456789") != 0)
      parting = std::min(parting, place);
  }
  return {absl::StrSplit(text.substr(0, parting), ' ', absl::SkipEmpty()),
          absl::StrSplit(absl::ClippedSubstr(text, parting + 1), ' ',
                         absl::SkipEmpty())};
}

// Version 0.1 took the output's slowest loop as the batch even where that is
// the input's fastest, and could sweep it. Such a problem is now one item.
void MigrateSweep(Request& request) {
  const plan::Problem& problem = request.problem;
  std::string& sweep = request.recipe[1];
  if (problem.batch.length == 1 &&
      problem.rank < std::ssize(problem.dimensions) &&
      (sweep == "by-items" || sweep == "by-planes"))
    sweep = "whole";
}

// A line whose second word is "fused".
absl::StatusOr<Tuning> ParseFused(std::span<const std::string> words) {
  const std::string line = absl::AsciiStrToLower(absl::StrJoin(words, " "));
  const std::pair<std::string_view, std::string_view> sides =
      absl::StrSplit(line, absl::MaxSplits('=', 1));
  const std::vector<std::string> left =
      absl::StrSplit(sides.first, ' ', absl::SkipEmpty());
  const std::vector<std::string> right =
      absl::StrSplit(sides.second, ' ', absl::SkipEmpty());
  if (left.size() != 6 || right.empty())
    return Invalid(
        "expected TARGET fused TASKS PRECISION LINES rows|columns = SHAPES, "
        "with spaces between");
  return Tuning{.target = left.front().substr(0, left.front().find(':')),
                .request = {.recipe = Glued(right, ",=|")},
                .fused = absl::StrJoin(std::span(left).subspan(2), " ")};
}

absl::StatusOr<Tuning> ParseTuning(std::span<const std::string> words,
                                   int64_t& bulk) {
  if (words.size() > 1 && absl::EqualsIgnoreCase(words[1], "fused"))
    return ParseFused(words);
  const auto [left, right] = SidesOf(words);
  if (right.size() < 4) {
    return absl::InvalidArgumentError(
        "expected TARGET KIND PRECISION LENGTHS BATCH [OPTIONS] = STRATEGY "
        "PASSES SWEEP SHAPES, with spaces between");
  }
  MORPHO_ASSIGN_OR_RETURN(Case tuned, ParseCase(left));
  MORPHO_ASSIGN_OR_RETURN(tuned.problem.strategy, ParseStrategy(right.front()));
  MORPHO_RETURN_IF_ERROR(CountBulk(tuned, bulk));
  if (tuned.members || !tuned.load_callback.empty() ||
      !tuned.store_callback.empty())
    return absl::InvalidArgumentError("groups and callbacks have no tuning");
  Tuning tuning = {
      absl::AsciiStrToLower(tuned.group.substr(0, tuned.group.find(':'))),
      {{},
       StrategyOf(tuned.problem),
       Glued(std::span(right).subspan(1), ",=|/")}};
  for (std::string& word : tuning.request.recipe) absl::AsciiStrToLower(&word);
  if (tuned.convolution) {
    MORPHO_RETURN_IF_ERROR(ParsePadding(*tuned.convolution, tuning));
  } else {
    MORPHO_ASSIGN_OR_RETURN(tuning.request.problem, Canonical(tuned.problem));
    tuning.request.problem.window = std::vector<double>();
    if (tuning.request.recipe.size() > 1) MigrateSweep(tuning.request);
  }
  return tuning;
}

absl::StatusOr<std::vector<Tuning>> ParseFile(const std::string& path,
                                              std::string_view text) {
  absl::StatusOr<std::vector<Tuning>> tunings = ParseTunings(text);
  if (!tunings.ok()) return runtime::InFile(path, tunings.status());
  for (Tuning& tuning : *tunings) {
    tuning.request.origin = absl::StrCat(path, ": ", tuning.request.origin);
    if (!tuning.target.starts_with("gfx") && !tuning.target.starts_with("sm_"))
      PassOver(tuning.request,
               absl::StrCat("'", tuning.target,
                            "' is no architecture such as gfx942"));
  }
  return tunings;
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
  int64_t bulk = 0;
  for (const TextLine& line : lines) {
    // Files that were joined end to end have several headers.
    if (is_header(line)) {
      if (line.words.size() == 2 && line.words[1] == "1") continue;
      return line.Error(
          "this release reads version 1 of the tuning format, and no other");
    }
    absl::StatusOr<Tuning> tuning = ParseTuning(line.words, bulk);
    if (!tuning.ok()) return line.Error(tuning.status().message());
    tuning->request.origin = absl::StrCat("line ", line.number);
    tunings.push_back(*std::move(tuning));
  }
  return tunings;
}

absl::StatusOr<std::string> TuningTextSoFar(const std::string& path) {
  if (runtime::IsStream(path)) return std::string(kTuningHeader);
  absl::StatusOr<std::string> text = runtime::ReadFile(path, kMaxFileBytes);
  if (absl::IsNotFound(text.status())) return std::string(kTuningHeader);
  MORPHO_RETURN_IF_ERROR(text.status());
  MORPHO_RETURN_IF_ERROR(ParseFile(path, *text).status());
  if (!text->ends_with('\n')) *text += '\n';
  return text;
}

std::string TimesComment(double seconds, double usual_seconds) {
  return absl::StrFormat("%.1f us, untuned %.1f us\n", 1e6 * seconds,
                         1e6 * usual_seconds);
}

std::string PaddingWord(const plan::Padding& padding) {
  return absl::StrCat(
      "padded=", absl::StrJoin(padding.lengths, "x"),
      padding.hop != 0 ? absl::StrCat(",hop=", padding.hop) : "");
}

absl::StatusOr<std::shared_ptr<const std::vector<Tuning>>> TuningsFor(
    const Problem& problem) {
  using Tunings = std::vector<Tuning>;
  const char* variable = std::getenv("MORPHO_TUNING_FILE");
  const std::string path = problem.tuning_file.empty() && variable != nullptr
                               ? variable
                               : problem.tuning_file;
  if (path.empty()) return std::make_shared<const Tunings>();
  // Reading is cheap beside parsing, and unlike a file's times its text cannot
  // miss a change.
  MORPHO_ASSIGN_OR_RETURN(std::string text,
                          runtime::ReadFile(path, kMaxFileBytes));
  using File = std::pair<std::string, std::string>;
  static absl::NoDestructor<Recent<File, absl::StatusOr<Tunings>>> files(
      kRememberedFiles);
  const File file(path, std::move(text));
  const auto parsed =
      files->Get(file, [&] { return ParseFile(path, file.second); });
  if (!parsed->ok()) return parsed->status();
  return std::shared_ptr<const Tunings>(parsed, &**parsed);
}

void PassOver(const Request& request, std::string_view cause) {
  runtime::PassOver(request.origin, cause);
}

}  // namespace morpho::api
