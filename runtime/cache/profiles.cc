module;

#include <cstdint>
#include <filesystem>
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
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "base/status_macros.h"

module morpho.runtime.cache.profiles;

import morpho.base.text_lines;
import morpho.runtime.cache.files;
import morpho.runtime.log;

namespace morpho::runtime {
namespace {

constexpr std::string_view kHeader = "morpho-profile 1";
constexpr int64_t kMostBytes = 64 << 10;
// No card is so many times above or below the numbers that are built in.
constexpr double kMostFactor = 1000;

std::string Variable(const char* name) {
  return std::string(absl::NullSafeStringView(std::getenv(name)));
}

// One word, which a path can have too.
std::string WordOf(std::string text) {
  for (char& each : text)
    each = absl::ascii_isalnum(each) ? absl::ascii_tolower(each) : '-';
  return text;
}

// A partition has its own.
std::string CardOf(std::string_view model, const plan::Target& target) {
  return WordOf(absl::StrCat(target.name, "-", target.units, "-", model));
}

}  // namespace

std::string ProfilePath(std::string_view model, const plan::Target& target) {
  if (const std::string named = Variable("MORPHO_PROFILE");
      !named.empty() || model.empty())
    return named == "off" ? "" : named;
  const auto folder = UserFolder("XDG_CONFIG_HOME", ".config");
  return folder ? *folder / (CardOf(model, target) + ".profile") : "";
}

std::string ProfileText(std::string_view model, plan::Target target) {
  std::string text =
      absl::StrCat(kHeader, "\ncard ", CardOf(model, target), "\n");
  for (const auto& [name, number] : plan::CalibratedNumbers(target))
    absl::StrAppendFormat(&text, "%s %.4g\n", name, *number);
  return text;
}

absl::StatusOr<plan::Target> ParseProfile(std::string_view text,
                                          std::string_view model,
                                          plan::Target target) {
  MORPHO_ASSIGN_OR_RETURN(const std::vector<TextLine> lines,
                          TextLinesOf(absl::AsciiStrToLower(text)));
  if (lines.size() < 2 || absl::StrJoin(lines[0].words, " ") != kHeader ||
      lines[1].words.size() != 2 || lines[1].words[0] != "card")
    return Invalid("it does not begin with '", kHeader, "' and its card");
  const std::string& card = lines[1].words[1];
  if (model.empty() ? !card.starts_with(WordOf(target.name + "-"))
                    : card != CardOf(model, target))
    return absl::FailedPreconditionError(absl::StrCat(
        "it is for ", Quoted(card), ", not for ", CardOf(model, target)));
  auto missing = plan::CalibratedNumbers(target);
  for (const TextLine& line : std::span(lines).subspan(2)) {
    const auto known = absl::c_find_if(
        missing, [&](const auto& each) { return each.first == line.words[0]; });
    if (known == missing.end())
      return line.Error(absl::StrCat(
          Quoted(line.words[0]), " is no number of the model, or comes twice"));
    double number = 0;
    if (line.words.size() != 2 || !absl::SimpleAtod(line.words[1], &number) ||
        std::isnan(number) || number < *known->second / kMostFactor ||
        number > *known->second * kMostFactor)
      return line.Error(
          absl::StrCat(known->first, " must be one number, within ",
                       kMostFactor, " times of ", *known->second));
    *known->second = number;
    missing.erase(known);
  }
  if (!missing.empty()) return Invalid("it lacks ", missing.front().first);
  return target;
}

plan::Target WithProfile(std::string_view model, const plan::Target& target) {
  const std::string path = ProfilePath(model, target);
  if (path.empty()) return target;
  const absl::StatusOr<std::string> text = ReadFile(path, kMostBytes);
  absl::StatusOr<plan::Target> fitted =
      text.ok() ? ParseProfile(*text, model, target) : text.status();
  if (fitted.ok()) {
    fitted->profile = path;
    return *std::move(fitted);
  }
  const bool is_expected =
      absl::IsNotFound(fitted.status())
          ? Variable("MORPHO_PROFILE").empty()
          : absl::IsFailedPrecondition(fitted.status()) && model.empty();
  if (!is_expected)
    PassOver(absl::StrCat("the profile ", path), fitted.status().message());
  return target;
}

}  // namespace morpho::runtime
