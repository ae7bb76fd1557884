module;

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "morpho/fft.h"
#include "tools/status_macros.h"

module morpho.command.array_transform;

import morpho.api.translation;
import morpho.command.npy;
import morpho.plan;
import morpho.runtime;

namespace morpho::command {
namespace {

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

absl::StatusOr<std::vector<int>> AxesOf(const NpyArray& array,
                                        std::vector<int> axes) {
  const int rank = static_cast<int>(array.shape.size());
  if (rank == 0) {
    return absl::InvalidArgumentError(
        "the array is a single number, with no axis");
  }
  if (axes.empty()) {
    axes.resize(rank);
    std::iota(axes.begin(), axes.end(), 0);
  }
  for (int& axis : axes) {
    if (axis < -rank || axis >= rank) {
      return absl::InvalidArgumentError(absl::StrCat(
          "axis ", axis, " is out of range: the array has ", rank, " axes"));
    }
    axis = (axis + rank) % rank;
    if (array.shape[axis] == 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "axis ", axis, " has length 0, so it cannot be transformed"));
    }
  }
  return axes;
}

absl::StatusOr<double> ScaleOf(const Problem& problem,
                               const ArrayOptions& options) {
  double count = 1;
  for (const int axis : problem.axes)
    count *= static_cast<double>(problem.shape[axis]);
  if (options.norm == "ortho") return 1 / std::sqrt(count);
  if (options.norm != "backward" && options.norm != "forward") {
    return absl::InvalidArgumentError(
        absl::StrCat("--norm is '", options.norm,
                     "', but must be backward, ortho or forward"));
  }
  return options.inverse == (options.norm == "backward") ? 1 / count : 1;
}

// Everything but the input's strides.
absl::StatusOr<Problem> ProblemOf(const NpyArray& array,
                                  const ArrayOptions& options) {
  Problem problem = {
      .shape = array.shape,
      .precision = array.is_single() ? Precision::kF32 : Precision::kF64,
      .domain = options.real ? Domain::kReal : Domain::kComplex,
      .direction = options.inverse ? Direction::kInverse : Direction::kForward,
      .may_destroy_input = true,
      .strategy = options.strategy};
  MORPHO_ASSIGN_OR_RETURN(problem.axes, AxesOf(array, options.axes));
  if (options.real && options.inverse) {
    int64_t& length = problem.shape[problem.axes.back()];
    length = options.length.value_or(2 * (length - 1));
    if (length < 1 || length > plan::kMaxLength) {
      return absl::InvalidArgumentError(
          absl::StrCat("the signal would have length ", length,
                       "; give --length from 1 to 2^40"));
    }
  } else if (options.length) {
    return absl::InvalidArgumentError("--length goes with --real --inverse");
  } else if (options.real && array.kind == 'c') {
    return absl::InvalidArgumentError(
        "--real needs a real array, and this one is complex");
  }
  MORPHO_ASSIGN_OR_RETURN(problem.scale, ScaleOf(problem, options));
  return problem;
}

std::vector<int64_t> PackedStrides(const NpyArray& array) {
  const std::span<const int64_t> shape = array.shape;
  std::vector<int64_t> strides;
  strides.reserve(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    strides.push_back(plan::Product(
        array.fortran_order ? shape.first(axis) : shape.subspan(axis + 1)));
  }
  return strides;
}

// Extends `numbers`, the elements of `array`, with zeros along `axis`.
void PadAxis(int axis, int64_t length, NpyArray& array, std::string& numbers) {
  if (length <= array.shape[axis]) return;
  const int64_t element_bytes =
      std::ssize(numbers) / plan::Product(array.shape);
  const int64_t step = PackedStrides(array)[axis] * element_bytes;
  const int64_t block = step * array.shape[axis];
  std::string padded;
  for (int64_t at = 0; at < std::ssize(numbers); at += block) {
    padded.append(numbers, at, block).append(step * length - block, '\0');
  }
  numbers.swap(padded);
  array.shape[axis] = length;
}

// Replaces `numbers` with the `output_bytes` of their transform.
absl::Status Run(const Problem& problem, int64_t output_bytes,
                 std::string& numbers) {
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, DeviceOrSimulator());
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory input,
                          device->Allocate(std::ssize(numbers)));
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory output,
                          device->Allocate(output_bytes));
  MORPHO_ASSIGN_OR_RETURN(const Plan plan, Plan::Create(problem));
  MORPHO_RETURN_IF_ERROR(
      device->Upload(input.get(), numbers.data(), std::ssize(numbers)));
  MORPHO_RETURN_IF_ERROR(plan.Execute(input.get(), output.get()));
  MORPHO_RETURN_IF_ERROR(device->Synchronize(nullptr));
  numbers.resize(output_bytes);
  return device->Download(numbers.data(), output.get(), output_bytes);
}

}  // namespace

absl::Status TransformFile(const std::string& input, const std::string& output,
                           const ArrayOptions& options) {
  const int64_t host_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  MORPHO_ASSIGN_OR_RETURN(const std::string file,
                          runtime::ReadFile(input, host_bytes));
  absl::StatusOr<NpyArray> array = ParseNpy(file);
  if (!array.ok()) return runtime::InFile(input, array.status());
  MORPHO_ASSIGN_OR_RETURN(Problem problem, ProblemOf(*array, options));

  const bool to_real = options.real && options.inverse;
  const bool from_real = options.real && !options.inverse;
  const int halved = problem.axes.back();
  const int64_t half = problem.shape[halved] / 2 + 1;
  std::vector<int64_t> shape = problem.shape;
  if (from_real) shape[halved] = half;

  std::string numbers;
  if (std::ranges::count(shape, 0) == 0) {
    MORPHO_RETURN_IF_ERROR(api::Canonical(problem).status());
    const int64_t output_bytes =
        plan::Product(shape) * api::ElementBytes(problem, plan::Side::kOutput);
    if (output_bytes > host_bytes) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the result has ", output_bytes,
                       " bytes, more than this machine's memory"));
    }
    numbers = ToFloatingPoint(*array, /*complex=*/!from_real);
    if (to_real) PadAxis(halved, half, *array, numbers);
    problem.input.strides = PackedStrides(*array);
    MORPHO_RETURN_IF_ERROR(Run(problem, output_bytes, numbers));
  }
  return runtime::ReplaceFile(
      output,
      {NpyHeader(shape, array->is_single(), /*complex=*/!to_real), numbers});
}

}  // namespace morpho::command
