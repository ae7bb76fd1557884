// The verbs that go from .npy files to a .npy file, as their flags say.
module;

#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.command.array_verbs;

import morpho.api.text.array_options;

export namespace morpho::command {

// The flags of each, besides --strategy.
inline constexpr std::string_view kFftFlags[] = {
    "inverse", "axes", "norm",  "real",   "length",  "shape", "keep", "first",
    "dct",     "dst",  "bases", "window", "measure", "frame", "hop"};
inline constexpr std::string_view kConvolveFlags[] = {"mode", "correlate",
                                                      "axes"};

// What --strategy and the flags called `names` say.
absl::StatusOr<api::ArrayOptions> OptionsOfFlags(
    std::span<const std::string_view> names);

// IN OUT.
absl::Status Fft(std::span<const std::string> operands);

// SIGNAL FILTER OUT.
absl::Status Convolve(std::span<const std::string> operands);

}  // namespace morpho::command
