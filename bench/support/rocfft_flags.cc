module;

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "morpho/fft.h"
#include "rocfft/rocfft.h"

module morpho.bench.support.rocfft_flags;

import morpho.api.translation;

namespace morpho::bench {
namespace {

// By the long name of each flag.
using Flags = std::map<std::string, std::vector<std::string>>;

constexpr std::pair<std::string_view, std::string_view> kShortNames[] = {
    {"-t", "--transformType"},
    {"-o", "--notInPlace"},
    {"-b", "--batchSize"},
    {"-N", "--ntrial"},
    {"-g", "--inputGen"}};
// Those from --inputGen on change nothing here.
constexpr std::string_view kNames[] = {"--length",
                                       "--transformType",
                                       "--precision",
                                       "--double",
                                       "--notInPlace",
                                       "--batchSize",
                                       "--itype",
                                       "--otype",
                                       "--istride",
                                       "--ostride",
                                       "--idist",
                                       "--odist",
                                       "--ioffset",
                                       "--ooffset",
                                       "--token",
                                       "--scalefactor",
                                       "--ntrial",
                                       "--inputGen",
                                       "--isize",
                                       "--osize",
                                       "--verbose",
                                       "--ignore_runtime_failures",
                                       "--no-ignore_runtime_failures"};

bool IsValue(std::string_view word) {
  return !word.starts_with('-') ||
         (word.size() > 1 && absl::ascii_isdigit(word[1]));
}

Flags Take(std::vector<char*>& arguments) {
  Flags flags;
  std::vector<std::string>* values = nullptr;
  std::erase_if(arguments, [&](std::string_view word) {
    if (IsValue(word)) {
      if (values != nullptr) values->emplace_back(word);
      return values != nullptr;
    }
    auto [name, value] = std::pair<std::string, std::string>(
        absl::StrSplit(word, absl::MaxSplits('=', 1)));
    for (const auto& [brief, whole] : kShortNames) {
      if (name == brief) name = whole;
    }
    values = std::ranges::count(kNames, name) > 0 ? &flags[name] : nullptr;
    if (values != nullptr) values->assign(value.empty() ? 0 : 1, value);
    return values != nullptr;
  });
  return flags;
}

int IndexOf(std::span<const std::string_view> names, std::string_view word) {
  return static_cast<int>(std::ranges::find(names, word) - names.begin());
}

// A token's numbers belong to the word before them.
absl::Status AddToken(std::string_view token, Flags& flags) {
  const std::vector<std::string> words = absl::StrSplit(token, '_');
  const int type = IndexOf(rocfft::kTypeNames,
                           words.size() < 2 ? "" : words[0] + "_" + words[1]);
  if (type == std::size(rocfft::kTypeNames))
    return Invalid(
        "the token does not begin with a type such as complex_forward");
  flags["--transformType"] = {absl::StrCat(type)};
  std::string name;
  for (const std::string& word : std::span(words).subspan(2)) {
    const int array = IndexOf(rocfft::kArrayNames, word);
    if (!name.empty() && !word.empty() && absl::ascii_isdigit(word[0])) {
      flags[name].push_back(word);
    } else if (array < std::ssize(rocfft::kArrayNames) &&
               name.ends_with("stride")) {
      flags[name.substr(0, 3) + "type"] = {absl::StrCat(array)};
    } else if (std::ranges::count(rocfft::kPrecisionNames, word) > 0) {
      flags["--precision"] = {word};
    } else if (word == "op") {
      flags["--notInPlace"];
    } else if (word != "ip" && word != "scale") {
      name = word == "len"     ? "--length"
             : word == "batch" ? "--batchSize"
                               : "--" + word;
      if (std::ranges::count(kNames, name) == 0)
        return Invalid("the token's part '", word,
                       "' is not one that Morpho times");
    }
  }
  return absl::OkStatus();
}

// Slowest first, as they are written; `usual` if the flag is absent.
absl::StatusOr<std::vector<size_t>> Numbers(const Flags& flags,
                                            const std::string& name,
                                            size_t most,
                                            std::vector<size_t> usual) {
  const auto found = flags.find(name);
  if (found == flags.end()) return usual;
  std::vector<size_t> numbers;
  for (const std::string& word : found->second) {
    if (!absl::SimpleAtoi(word, &numbers.emplace_back()))
      return Invalid(name, " has '", word, "', but takes whole numbers");
  }
  if (numbers.empty() || numbers.size() > most)
    return Invalid(name, " takes 1 to ", most, " numbers");
  return numbers;
}

template <typename Integer>
absl::Status Set(const Flags& flags, const std::string& name, Integer& number) {
  MORPHO_ASSIGN_OR_RETURN(
      const std::vector<size_t> numbers,
      Numbers(flags, name, 1, {static_cast<size_t>(number)}));
  if (!std::in_range<Integer>(numbers[0]))
    return Invalid(name, " is too large");
  number = static_cast<Integer>(numbers[0]);
  return absl::OkStatus();
}

absl::Status SetArray(const Flags& flags, const std::string& prefix,
                      rocfft::Array& array) {
  MORPHO_ASSIGN_OR_RETURN(array.strides,
                          Numbers(flags, prefix + "stride", 3, {}));
  std::ranges::reverse(array.strides);
  MORPHO_ASSIGN_OR_RETURN(const std::vector<size_t> offsets,
                          Numbers(flags, prefix + "offset", 2, {}));
  std::ranges::copy(offsets, array.offsets.begin());
  MORPHO_RETURN_IF_ERROR(Set(flags, prefix + "type", array.type));
  return Set(flags, prefix + "dist", array.distance);
}

}  // namespace

absl::StatusOr<std::optional<RocfftRun>> TakeRocfftFlags(
    std::vector<char*>& arguments) {
  Flags flags = Take(arguments);
  if (flags.empty()) return std::nullopt;
  if (flags.contains("--token") == flags.contains("--length"))
    return Invalid("give either --length or --token");
  const auto text = [&](const char* name) {
    return absl::StrJoin(flags[name], " ");
  };
  if (flags.contains("--token"))
    MORPHO_RETURN_IF_ERROR(AddToken(text("--token"), flags));

  RocfftRun run;
  rocfft::Transform& transform = run.transform;
  MORPHO_ASSIGN_OR_RETURN(transform.lengths, Numbers(flags, "--length", 3, {}));
  std::ranges::reverse(transform.lengths);
  if (flags.contains("--notInPlace"))
    transform.placement = rocfft_placement_notinplace;
  if (flags.contains("--double")) transform.precision = rocfft_precision_double;
  if (flags.contains("--precision"))
    transform.precision = IndexOf(rocfft::kPrecisionNames, text("--precision"));
  if (flags.contains("--scalefactor") &&
      !absl::SimpleAtod(text("--scalefactor"), &transform.scale))
    return Invalid("--scalefactor takes one number");
  MORPHO_RETURN_IF_ERROR(Set(flags, "--transformType", transform.type));
  MORPHO_RETURN_IF_ERROR(Set(flags, "--batchSize", transform.batch));
  MORPHO_RETURN_IF_ERROR(Set(flags, "--ntrial", run.trials));
  MORPHO_RETURN_IF_ERROR(SetArray(flags, "--i", transform.input));
  MORPHO_RETURN_IF_ERROR(SetArray(flags, "--o", transform.output));
  if (run.trials == 0) return Invalid("--ntrial is 0");
  if (const rocfft::Fault fault = rocfft::FaultOf(transform);
      fault.status != rocfft_status_success)
    return Invalid(fault.cause);
  return run;
}

absl::StatusOr<api::Case> CaseOf(const rocfft::Transform& transform) {
  const Problem problem = rocfft::ProblemOf(transform);
  MORPHO_RETURN_IF_ERROR(api::Canonical(problem).status());
  MORPHO_ASSIGN_OR_RETURN(std::vector<api::Case> cases,
                          api::ParseCases("flags " + api::CaseWords(problem)));
  cases[0].problem.direction = problem.direction;
  cases[0].problem.scale = problem.scale;
  return cases[0];
}

}  // namespace morpho::bench
