#include "api/command/flags.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/flags/flag.h"

ABSL_FLAG(bool, inverse, false, "Transform from spectrum to signal.");
ABSL_FLAG(std::vector<std::string>, axes, {},
          "The axes to transform, such as 0,2 or -1. All by default.");
ABSL_FLAG(
    std::string, norm, "backward",
    "Which direction is divided by the length: backward, forward or ortho.");
ABSL_FLAG(
    bool, real, false,
    "The signal is real, and its spectrum is halved along the last axis.");
ABSL_FLAG(std::optional<int64_t>, length, std::nullopt,
          "With --real --inverse: the signal's length along the last axis.");
ABSL_FLAG(std::string, strategy, "balance",
          "Work memory against speed: balance, min_buffer or max_fusion.");
ABSL_FLAG(std::string, kind, "c2c", "c2c, r2c or c2r.");
ABSL_FLAG(std::string, precision, "f32", "f32, f64, f16 or bf16.");
ABSL_FLAG(std::string, lengths, "", "Slowest first, such as 1080x1920.");
ABSL_FLAG(std::string, batch, "1", "The number of transforms.");
ABSL_FLAG(bool, in_place, false, "The output replaces the input.");
ABSL_FLAG(
    std::string, target, "",
    "An architecture, such as gfx942. By default that of the device in use.");
ABSL_FLAG(int, devices, 0,
          "Split the array evenly over this many devices, and show the steps "
          "and exchanges.");
ABSL_FLAG(bool, transposed, false,
          "With --devices: leave the output cut along its second axis, which "
          "saves an exchange.");
ABSL_FLAG(bool, source, false, "Print the kernels' source too.");
ABSL_FLAG(bool, json, false, "Print a JSON object.");
ABSL_FLAG(
    bool, compile, false,
    "Compile each kernel, and show its registers, scratch and compile time.");
