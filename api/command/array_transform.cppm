// `morpho fft`: NumPy's fftn, ifftn, rfftn and irfftn, and SciPy's dctn and
// dstn, from file to file.

module;

#include <cstdint>
#include <string>

#include "absl/status/status.h"

export module morpho.command.array_transform;

import morpho.api.text.array_options;

export namespace morpho::command {

// Transforms the .npy file `input` into `output`, which a failure leaves as it
// was. With no GPU and no MORPHO_DEVICE it uses the simulator, and says so.
absl::Status TransformFile(const std::string& input, const std::string& output,
                           const api::ArrayOptions& options);

}  // namespace morpho::command
