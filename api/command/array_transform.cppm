// `morpho fft`: NumPy's fftn, ifftn, rfftn and irfftn, and SciPy's dctn and
// dstn, from file to file.

module;

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "morpho/fft.h"

export module morpho.command.array_transform;

export namespace morpho::command {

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
};

// Transforms the .npy file `input` into `output`, which a failure leaves as it
// was. With no GPU and no MORPHO_DEVICE it uses the simulator, and says so.
absl::Status TransformFile(const std::string& input, const std::string& output,
                           const ArrayOptions& options);

}  // namespace morpho::command
