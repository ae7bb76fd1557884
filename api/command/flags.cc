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
ABSL_FLAG(std::vector<std::string>, shape, {},
          "The transform's length along each of the axes, to which the input "
          "is padded with zeros or cropped; -1 keeps it. Without --axes, those "
          "are the last ones.");
ABSL_FLAG(std::vector<std::string>, keep, {},
          "How many outputs to keep along each of the axes.");
ABSL_FLAG(
    std::vector<std::string>, first, {},
    "The first output to keep along each of the axes; negative from the end.");
ABSL_FLAG(std::optional<int>, dct, std::nullopt,
          "The cosine transform of this type, 1 to 4.");
ABSL_FLAG(std::optional<int>, dst, std::nullopt,
          "The sine transform of this type, 1 to 4.");
ABSL_FLAG(
    std::vector<std::string>, bases, {},
    "A cosine or sine transform for each of the axes, such as dct2,dst1.");
ABSL_FLAG(std::string, window, "",
          "A .npy file of weights for the last of the axes.");
ABSL_FLAG(std::string, measure, "none",
          "Write the magnitude or the power of the result instead.");
ABSL_FLAG(std::optional<int64_t>, frame, std::nullopt,
          "Cut the last axis into frames of this length, and transform each.");
ABSL_FLAG(std::optional<int64_t>, hop, std::nullopt,
          "With --frame: how far apart frames start. By default their length.");
ABSL_FLAG(std::string, mode, "full",
          "Which outputs: full, same, valid, causal or circular.");
ABSL_FLAG(bool, correlate, false, "Reverse and conjugate the second array.");
ABSL_FLAG(std::string, strategy, "balance",
          "Work memory against speed: balance, min_buffer or max_fusion.");
ABSL_FLAG(std::string, array, "",
          "The shape of an input for the flags of fft, such as 8x256x77.");
ABSL_FLAG(
    std::string, filter, "",
    "The shape of a filter to convolve it with; --shape is then the period.");
ABSL_FLAG(
    std::string, group, "",
    "The lengths of a group, such as 7,20:1296:4 for 7 and 20, 24, ... 1296.");
ABSL_FLAG(std::string, input_type, "",
          "int8 or int16, for an input of integers.");
ABSL_FLAG(std::string, input_strides, "",
          "One for each axis of the array, in elements.");
ABSL_FLAG(std::string, output_strides, "", "The same for the output.");
ABSL_FLAG(std::string, input_first, "",
          "For each axis, the index at which the array starts.");
ABSL_FLAG(bool, planar_input, false,
          "Real and imaginary parts are in two arrays.");
ABSL_FLAG(bool, planar_output, false, "The same for the output.");
ABSL_FLAG(bool, may_destroy_input, false,
          "The input may hold intermediate results.");
ABSL_FLAG(std::string, load_callback, "",
          "A file with the body of a load callback.");
ABSL_FLAG(std::string, store_callback, "", "The same for a store callback.");
ABSL_FLAG(std::string, kind, "c2c", "c2c, r2c or c2r.");
ABSL_FLAG(std::string, precision, "f32", "f32, f64, f16 or bf16.");
ABSL_FLAG(std::string, lengths, "", "Slowest first, such as 1080x1920.");
ABSL_FLAG(std::string, batch, "1", "The number of transforms.");
ABSL_FLAG(std::optional<uint64_t>, work_limit, std::nullopt,
          "The most work memory that the plan may need, in bytes.");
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
ABSL_FLAG(bool, explain, false,
          "Print the plan at every level, from problem to source.");
ABSL_FLAG(bool, source, false, "Print the kernels' source too.");
ABSL_FLAG(bool, json, false, "Print a JSON object.");
ABSL_FLAG(
    bool, compile, false,
    "Compile each kernel, and show its registers, scratch and compile time.");
ABSL_FLAG(bool, quick, false, "Use small arrays and few repeats.");
ABSL_FLAG(int, seconds, 240, "About how long it may take.");
ABSL_FLAG(std::string, name, "Fft", "The name of the struct.");
ABSL_FLAG(bool, natural, false,
          "Leave the spectrum in the signal's order among the threads.");
ABSL_FLAG(int, threads, 0,
          "The threads of one transform; 0 leaves it to the planner.");
ABSL_FLAG(int, elements, 0, "The same for the most elements that each holds.");
