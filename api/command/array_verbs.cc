module;

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/command/flags.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

module morpho.command.array_verbs;

import morpho.api.text.cases;
import morpho.command.array_convolution;
import morpho.command.array_transform;

namespace morpho::command {
namespace {

template <typename Number>
absl::StatusOr<std::vector<Number>> Numbers(
    const absl::Flag<std::vector<std::string>>& flag) {
  std::vector<Number> numbers;
  for (const std::string& word : absl::GetFlag(flag)) {
    if (!absl::SimpleAtoi(word, &numbers.emplace_back())) {
      return Invalid("--", flag.Name(), " has '", word,
                     "', but takes whole numbers, as in --", flag.Name(),
                     " 1,2");
    }
  }
  return numbers;
}

// The value that `word` names, of those that `names` has in order.
template <typename Enumeration>
absl::StatusOr<Enumeration> Named(
    std::string_view flag, std::string_view word,
    std::initializer_list<std::string_view> names) {
  const auto* const found = std::ranges::find(names, word);
  if (found != names.end())
    return static_cast<Enumeration>(found - names.begin());
  return Invalid(flag, " is '", word, "', but must be one of ",
                 absl::StrJoin(names, ", "));
}

absl::StatusOr<std::vector<Basis>> Bases() {
  std::vector<std::string> words = absl::GetFlag(FLAGS_bases);
  for (const auto* flag : {&FLAGS_dct, &FLAGS_dst}) {
    const std::optional<int> type = absl::GetFlag(*flag);
    if (!type) continue;
    if (!words.empty())
      return Invalid("give only one of --dct, --dst and --bases");
    words = {absl::StrCat(flag->Name(), *type)};
  }
  std::vector<Basis> bases;
  for (const std::string& word : words) {
    MORPHO_ASSIGN_OR_RETURN(bases.emplace_back(),
                            Named<Basis>("the transform", word,
                                         {"dct1", "dct2", "dct3", "dct4",
                                          "dst1", "dst2", "dst3", "dst4"}));
  }
  return bases;
}

}  // namespace

absl::Status Fft(std::span<const std::string> operands) {
  ArrayOptions options = {.inverse = absl::GetFlag(FLAGS_inverse),
                          .real = absl::GetFlag(FLAGS_real),
                          .norm = absl::GetFlag(FLAGS_norm),
                          .length = absl::GetFlag(FLAGS_length),
                          .window = absl::GetFlag(FLAGS_window),
                          .frame = absl::GetFlag(FLAGS_frame),
                          .hop = absl::GetFlag(FLAGS_hop)};
  MORPHO_ASSIGN_OR_RETURN(options.axes, Numbers<int>(FLAGS_axes));
  MORPHO_ASSIGN_OR_RETURN(options.shape, Numbers<int64_t>(FLAGS_shape));
  MORPHO_ASSIGN_OR_RETURN(options.keep, Numbers<int64_t>(FLAGS_keep));
  MORPHO_ASSIGN_OR_RETURN(options.first, Numbers<int64_t>(FLAGS_first));
  MORPHO_ASSIGN_OR_RETURN(options.bases, Bases());
  MORPHO_ASSIGN_OR_RETURN(
      options.measure, Named<Measure>("--measure", absl::GetFlag(FLAGS_measure),
                                      {"none", "magnitude", "power"}));
  MORPHO_ASSIGN_OR_RETURN(options.strategy,
                          api::ParseStrategy(absl::GetFlag(FLAGS_strategy)));
  return TransformFile(operands[0], operands[1], options);
}

absl::Status Convolve(std::span<const std::string> operands) {
  ConvolutionProblem problem = {.correlate = absl::GetFlag(FLAGS_correlate)};
  MORPHO_ASSIGN_OR_RETURN(problem.axes, Numbers<int>(FLAGS_axes));
  MORPHO_ASSIGN_OR_RETURN(
      problem.mode,
      Named<ConvolutionMode>("--mode", absl::GetFlag(FLAGS_mode),
                             {"full", "same", "valid", "causal", "circular"}));
  MORPHO_ASSIGN_OR_RETURN(problem.strategy,
                          api::ParseStrategy(absl::GetFlag(FLAGS_strategy)));
  return ConvolveFiles(operands[0], operands[1], operands[2],
                       std::move(problem));
}

}  // namespace morpho::command
