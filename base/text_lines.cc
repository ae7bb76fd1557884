module;

#include <algorithm>
#include <cstddef>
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
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

module morpho.base.text_lines;

namespace morpho {

absl::Status TextLine::Error(std::string_view message) const {
  return absl::InvalidArgumentError(
      absl::StrCat("line ", number, ": ", message));
}

std::string Quoted(std::string_view word) {
  constexpr size_t kMaxQuoted = 40;
  return absl::CHexEscape(word.substr(0, kMaxQuoted));
}

absl::Status Unexpected(std::string_view what, std::string_view word,
                        std::string_view expected) {
  return absl::InvalidArgumentError(absl::StrCat(
      "the ", what, " is '", Quoted(word), "', but must be ", expected));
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

std::vector<std::string> Glued(std::span<const std::string> words,
                               std::string_view marks) {
  std::vector<std::string> glued;
  for (const std::string_view word : words) {
    if (glued.empty() || (!absl::StrContains(marks, glued.back().back()) &&
                          !absl::StrContains(marks, word.front())))
      glued.emplace_back();
    glued.back() += word;
  }
  return glued;
}

std::string WithHyphens(std::string_view word) {
  // Two hyphens, the en and em dashes, and the minus sign.
  std::string plain = absl::StrReplaceAll(word, {{"\u2010", "-"},
                                                 {"\u2011", "-"},
                                                 {"\u2013", "-"},
                                                 {"\u2014", "-"},
                                                 {"\u2212", "-"}});
  if (!word.starts_with('-') && plain.size() > 1 && plain[0] == '-' &&
      absl::ascii_isalpha(plain[1]))
    plain.insert(0, "-");
  // In the name of a file they are meant.
  return word.find_first_of("./") == std::string_view::npos ? plain
                                                            : std::string(word);
}

absl::StatusOr<std::vector<TextLine>> TextLinesOf(std::string_view text) {
  if (absl::StrContains(text, '\0')) {
    return absl::InvalidArgumentError(
        "the file has zero bytes in it, as UTF-16 does; save it as UTF-8");
  }
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  const std::string plain = absl::StrReplaceAll(text, {{"\r\n", "\n"},
                                                       {"\r", "\n"},
                                                       {"\u00A0", " "},
                                                       {"\u2009", " "},
                                                       {"\u202F", " "}});
  std::vector<TextLine> lines;
  int number = 0;
  for (const std::string_view line : absl::StrSplit(plain, '\n')) {
    ++number;
    // A mark begins a file, which may be joined to one with no last line end.
    for (const std::string_view part : absl::StrSplit(line, kByteOrderMark)) {
      TextLine parsed = {.number = number};
      for (const std::string_view word :
           absl::StrSplit(part.substr(0, part.find('#')),
                          absl::ByAsciiWhitespace(), absl::SkipEmpty()))
        parsed.words.push_back(WithHyphens(word));
      if (!parsed.words.empty()) lines.push_back(std::move(parsed));
    }
  }
  return lines;
}

}  // namespace morpho
