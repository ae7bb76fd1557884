module;

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <iterator>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.command.array_files;

import morpho.plan;

namespace morpho::command {
namespace {

int64_t HostBytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

}  // namespace

absl::StatusOr<LoadedArray> LoadArray(const std::string& path) {
  MORPHO_ASSIGN_OR_RETURN(std::string bytes,
                          runtime::ReadFile(path, HostBytes(), CheckNpyStart));
  auto file = std::make_unique<const std::string>(std::move(bytes));
  absl::StatusOr<NpyArray> array = ParseNpy(*file);
  if (!array.ok()) return runtime::InFile(path, array.status());
  return LoadedArray{*std::move(array), std::move(file)};
}

std::vector<int64_t> StridesOf(const NpyArray& array) {
  const std::span<const int64_t> shape = array.shape;
  std::vector<int64_t> strides;
  strides.reserve(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    strides.push_back(plan::Product(
        array.fortran_order ? shape.first(axis) : shape.subspan(axis + 1)));
  }
  return strides;
}

absl::Status CheckResultSize(int64_t bytes) {
  if (bytes <= HostBytes()) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the result has ", bytes, " bytes, more than this machine's memory"));
}

absl::StatusOr<runtime::Device*> DeviceOrSimulator() {
  absl::StatusOr<runtime::Device*> device = runtime::DefaultDevice();
  const char* named = std::getenv(runtime::kDeviceVariable);
  if (!absl::IsUnavailable(device.status()) ||
      (named != nullptr && *named != '\0')) {
    return device;
  }
  std::cerr << "morpho: no GPU found, so the simulator runs this on the CPU; "
               "`morpho devices` says why\n";
  setenv(runtime::kDeviceVariable, "sim", /*replace=*/1);
  return runtime::DefaultDevice();
}

absl::StatusOr<runtime::Memory> ToDevice(runtime::Device& device,
                                         std::string_view numbers) {
  MORPHO_ASSIGN_OR_RETURN(runtime::Memory memory,
                          device.Allocate(std::ssize(numbers)));
  MORPHO_RETURN_IF_ERROR(
      device.Upload(memory.get(), numbers.data(), std::ssize(numbers)));
  return memory;
}

absl::StatusOr<std::string> ResultOf(
    runtime::Device& device, int64_t bytes,
    absl::FunctionRef<absl::Status(void*)> enqueue) {
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory memory, device.Allocate(bytes));
  MORPHO_RETURN_IF_ERROR(enqueue(memory.get()));
  MORPHO_RETURN_IF_ERROR(device.Synchronize(nullptr));
  std::string numbers(bytes, '\0');
  MORPHO_RETURN_IF_ERROR(device.Download(numbers.data(), memory.get(), bytes));
  return numbers;
}

}  // namespace morpho::command
