// `morpho fft`: NumPy's fftn, ifftn, rfftn and irfftn, from file to file.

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
};

// Transforms the .npy file `input` into `output`, which a failure leaves as it
// was. With no GPU and no MORPHO_DEVICE it uses the simulator, and says so.
absl::Status TransformFile(const std::string& input, const std::string& output,
                           const ArrayOptions& options);

}  // namespace morpho::command
