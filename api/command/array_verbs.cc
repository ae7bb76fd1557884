module;

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/flags/commandlineflag.h"
#include "absl/flags/flag.h"
#include "absl/flags/reflection.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "api/command/flags.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

module morpho.command.array_verbs;

import morpho.api.text.cases;
import morpho.command.array_convolution;
import morpho.command.array_transform;

namespace morpho::command {

absl::StatusOr<api::ArrayOptions> OptionsOfFlags(
    std::span<const std::string_view> names) {
  std::vector<std::string> words;
  for (const std::string_view name : names) {
    const absl::CommandLineFlag& flag = *absl::FindCommandLineFlag(name);
    if (flag.CurrentValue() != flag.DefaultValue())
      words.push_back(absl::StrCat("--", name, "=", flag.CurrentValue()));
  }
  MORPHO_ASSIGN_OR_RETURN(api::ArrayOptions options,
                          api::ParseArrayOptions(words));
  MORPHO_ASSIGN_OR_RETURN(options.strategy,
                          api::ParseStrategy(absl::GetFlag(FLAGS_strategy)));
  return options;
}

absl::Status Fft(std::span<const std::string> operands) {
  MORPHO_ASSIGN_OR_RETURN(const api::ArrayOptions options,
                          OptionsOfFlags(kFftFlags));
  return TransformFile(operands[0], operands[1], options);
}

absl::Status Convolve(std::span<const std::string> operands) {
  MORPHO_ASSIGN_OR_RETURN(const api::ArrayOptions options,
                          OptionsOfFlags(kConvolveFlags));
  return ConvolveFiles(operands[0], operands[1], operands[2],
                       {.axes = options.axes,
                        .mode = options.mode,
                        .correlate = options.correlate,
                        .strategy = options.strategy});
}

}  // namespace morpho::command
