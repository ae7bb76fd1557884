// The flags that say what to do with an array, as a command line or a case file
// has them.

module;

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

export module morpho.api.text.array_options;

export namespace morpho::api {

// In the order of the public enumerations.
inline constexpr std::string_view kPrecisions[] = {"f32", "f64", "f16", "bf16"};
inline constexpr std::string_view kStrategies[] = {"balance", "min_buffer",
                                                   "max_fusion"};

struct ArrayOptions {
  bool inverse = false;
  bool real = false;
  // Empty for all.
  std::vector<int> axes;
  // The direction that is divided by the length: "backward" or "forward"; or
  // "ortho" for both, by its root.
  std::string norm = "backward";
  // Of the signal along the last axis, for a real inverse.
  std::optional<int64_t> length;
  Strategy strategy = Strategy::kBalance;
  // Each of these is empty, or has an entry for each of `axes`: the length of
  // the transform, and the count and the first index of the outputs that are
  // kept.
  std::vector<int64_t> shape = {};
  std::vector<int64_t> keep = {};
  std::vector<int64_t> first = {};
  std::vector<Basis> bases = {};
  // A file with weights for the last of `axes`.
  std::string window = {};
  Measure measure = Measure::kNone;
  // If set, the last axis is cut into frames of this length that start `hop`
  // apart, and each is transformed.
  std::optional<int64_t> frame = {};
  std::optional<int64_t> hop = {};
  ConvolutionMode mode = ConvolutionMode::kFull;
  bool correlate = false;

  // The rest say what an array's file would, and what only the API has.
  std::vector<int64_t> array = {};
  std::vector<int64_t> filter = {};
  // The lengths of a group, and the transforms of each.
  std::vector<int64_t> group = {};
  std::optional<int64_t> batch = {};
  Precision precision = Precision::kF32;
  InputType input_type = InputType::kPrecision;
  bool in_place = false;
  bool may_destroy_input = false;
  // Each has an entry for each axis of the array, or none.
  Layout input = {};
  Layout output = {};
  // Files with the bodies of callbacks.
  std::string load_callback = {};
  std::string store_callback = {};
  // The flags that were given, as in "may-destroy-input".
  std::vector<std::string> names = {};
};

// From words such as "--axes", "0,2", "--real" and "--hop=160". An error names
// the flag.
absl::StatusOr<ArrayOptions> ParseArrayOptions(
    std::span<const std::string> words);

}  // namespace morpho::api
