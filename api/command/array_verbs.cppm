// The verbs that go from .npy files to a .npy file, as their flags say.
module;

#include <span>
#include <string>

#include "absl/status/status.h"

export module morpho.command.array_verbs;

export namespace morpho::command {

// IN OUT.
absl::Status Fft(std::span<const std::string> operands);

// SIGNAL FILTER OUT.
absl::Status Convolve(std::span<const std::string> operands);

}  // namespace morpho::command
