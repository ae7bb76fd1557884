// The arrays of the command on their way from a file to the device, and back.
module;

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.command.array_files;

import morpho.command.npy;
import morpho.runtime;

export namespace morpho::command {

// An array with the bytes of its file, which it refers to.
struct LoadedArray : NpyArray {
  std::unique_ptr<const std::string> file;
};

// An error names `path`.
absl::StatusOr<LoadedArray> LoadArray(const std::string& path);

// The strides of `array` in its file, in elements.
std::vector<int64_t> StridesOf(const NpyArray& array);

// An error if a result of `bytes` could not be held on this machine.
absl::Status CheckResultSize(int64_t bytes);

// The default device; with no GPU and no MORPHO_DEVICE the simulator, which it
// says.
absl::StatusOr<runtime::Device*> DeviceOrSimulator();

// A copy of `numbers` on `device`.
absl::StatusOr<runtime::Memory> ToDevice(runtime::Device& device,
                                         std::string_view numbers);

// The `bytes` that `enqueue` writes to the device memory that it is given.
absl::StatusOr<std::string> ResultOf(
    runtime::Device& device, int64_t bytes,
    absl::FunctionRef<absl::Status(void*)> enqueue);

}  // namespace morpho::command
