// The morpho command.

#include <algorithm>
#include <iostream>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/flags/commandlineflag.h"
#include "absl/flags/parse.h"
#include "absl/flags/reflection.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "morpho/fft.h"

import morpho.base.text_lines;
import morpho.command.verbs;

namespace morpho::command {
namespace {

std::string Spelling(std::string_view flag) {
  return absl::StrCat("--", absl::StrReplaceAll(flag, {{"_", "-"}}));
}

// Abseil's own help goes by source file, which says nothing of verbs.
std::string Help(std::span<const Verb> verbs) {
  std::string text =
      "Morpho, a GPU FFT library. --version prints its version, and\n"
      "MORPHO_DEVICE=hip|cuda|sim|sim:TARGET picks "
      "a device.\n";
  for (const Verb& verb : verbs) {
    absl::StrAppendFormat(&text, "\nmorpho %s %s\n  %s\n", verb.name,
                          verb.synopsis, verb.summary);
    for (const std::string_view name : verb.flags) {
      const absl::CommandLineFlag& flag = *absl::FindCommandLineFlag(name);
      const std::string usual =
          flag.IsOfType<bool>() ? "" : flag.DefaultValue();
      absl::StrAppendFormat(
          &text, "    %-19s %s%s\n", Spelling(name), flag.Help(),
          usual.empty() ? "" : absl::StrCat(" [", usual, "]"));
    }
  }
  return text;
}

// Abseil's flags have underscores. People type hyphens, and paste dashes.
std::vector<std::string> AsAbseilSpells(std::span<char* const> arguments) {
  std::vector<std::string> words(arguments.begin(), arguments.end());
  for (std::string& word : words) {
    if (word == "--") break;
    const size_t equals = std::min(word.find('='), word.size());
    std::string name = WithHyphens(word.substr(0, equals));
    if (!name.starts_with("--")) continue;
    std::replace(name.begin() + 2, name.end(), '-', '_');
    word.replace(0, equals, name);
  }
  return words;
}

absl::Status Run(std::span<const Verb> verbs,
                 const std::vector<std::string>& words) {
  const auto verb = std::ranges::find(verbs, words.front(), &Verb::name);
  if (verb == verbs.end()) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", words.front(), "' is not a verb; see morpho --help"));
  }
  if (verb->operand_count && std::ssize(words) != 1 + *verb->operand_count) {
    return absl::InvalidArgumentError(
        absl::StrCat("usage: morpho ", verb->name, " ", verb->synopsis));
  }
  for (const Verb& other : verbs) {
    for (const std::string_view name : other.flags) {
      const absl::CommandLineFlag& flag = *absl::FindCommandLineFlag(name);
      if (flag.CurrentValue() != flag.DefaultValue() &&
          std::ranges::count(verb->flags, name) == 0) {
        return absl::InvalidArgumentError(absl::StrCat(
            Spelling(name), " does not apply to morpho ", verb->name));
      }
    }
  }
  try {
    return verb->run(std::span(words).subspan(1));
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  }
}

}  // namespace
}  // namespace morpho::command

int main(int count, char** arguments) {
  namespace command = morpho::command;
  const std::vector<command::Verb> verbs = command::Verbs();
  const std::span<char*> given(arguments + 1, count - 1);
  if (std::ranges::any_of(given,
                          [](std::string_view word) {
                            return word == "--help" || word == "-h";
                          }) ||
      (count == 2 && given[0] == std::string_view("help"))) {
    std::cout << command::Help(verbs);
    return 0;
  }
  if (count == 2 && given[0] == std::string_view("--version")) {
    std::cout << "morpho " << morpho::Version() << "\n";
    return 0;
  }
  std::vector<std::string> spelled = command::AsAbseilSpells(given);
  for (size_t index = 0; index < given.size(); ++index)
    given[index] = spelled[index].data();
  const std::vector<char*> words = absl::ParseCommandLine(count, arguments);
  if (words.size() < 2) {
    std::cerr << command::Help(verbs);
    return 2;
  }
  const absl::Status status =
      command::Run(verbs, {words.begin() + 1, words.end()});
  if (status.ok()) return 0;
  std::cerr << "morpho: " << status.message() << "\n";
  return 1;
}
