module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.command.array_transform;

import morpho.api.text.array_problems;
import morpho.api.translation;
import morpho.command.array_files;
import morpho.command.norms;
import morpho.command.npy;
import morpho.plan;
import morpho.runtime;

namespace morpho::command {
namespace {

using api::ArrayOptions;
using plan::Side;

absl::StatusOr<std::vector<double>> LoadWindow(const std::string& path) {
  if (path.empty()) return std::vector<double>();
  MORPHO_ASSIGN_OR_RETURN(const LoadedArray array, LoadArray(path));
  if (array.shape.size() != 1 || array.shape[0] == 0 || array.kind == 'c')
    return runtime::InFile(path,
                           Invalid("a window is one axis of real numbers"));
  std::vector<double> weights(array.shape[0]);
  ToFloatingPoint(array, /*single=*/false, /*complex=*/false)
      .copy(reinterpret_cast<char*>(weights.data()),
            weights.size() * sizeof(double));
  return weights;
}

absl::StatusOr<Problem> ProblemOfFile(const NpyArray& array,
                                      const ArrayOptions& options) {
  const bool trigonometric = !options.bases.empty();
  if (options.real && !options.inverse && array.kind == 'c')
    return Invalid("--real needs a real array, and this one is complex");
  MORPHO_ASSIGN_OR_RETURN(Problem problem,
                          api::ProblemOf(options, array.shape, StridesOf(array),
                                         trigonometric && array.kind == 'c'));
  problem.precision = array.is_single() ? Precision::kF32 : Precision::kF64;
  problem.may_destroy_input = true;
  MORPHO_ASSIGN_OR_RETURN(problem.window, LoadWindow(options.window));
  // Short integers go to the device as they are.
  const bool real_input = trigonometric ? options.norm != "ortho"
                                        : options.real && !options.inverse;
  if (real_input && array.kind == 'i' && array.scalar_bytes <= 2 &&
      !array.big_endian) {
    problem.input_type =
        array.scalar_bytes == 1 ? InputType::kInt8 : InputType::kInt16;
  }
  return problem;
}

// The numbers of the result.
absl::StatusOr<std::string> Transform(const NpyArray& array, Problem problem,
                                      const ArrayOptions& options) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Problem canonical,
                          api::Canonical(problem));
  MORPHO_ASSIGN_OR_RETURN(problem.scale, ScaleOf(problem, options.norm));
  const int64_t bytes = plan::Product(problem.output.shape) *
                        api::ElementBytes(problem, Side::kOutput);
  MORPHO_RETURN_IF_ERROR(CheckResultSize(bytes));
  problem.output.strides = plan::PackedStrides(problem.output.shape);

  std::string numbers =
      problem.input_type != InputType::kPrecision
          ? std::string(array.data)
          : ToFloatingPoint(array, array.is_single(),
                            array.kind == 'c' ||
                                !plan::StoresReals(canonical, Side::kInput));
  if (options.norm == "ortho") Orthogonalise(problem, Side::kInput, numbers);
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, DeviceOrSimulator());
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory input,
                          ToDevice(*device, std::exchange(numbers, {})));
  MORPHO_ASSIGN_OR_RETURN(const Plan plan, Plan::Create(problem));
  MORPHO_ASSIGN_OR_RETURN(numbers, ResultOf(*device, bytes, [&](void* output) {
                            return plan.Execute(input.get(), output);
                          }));
  if (options.norm == "ortho") Orthogonalise(problem, Side::kOutput, numbers);
  return numbers;
}

}  // namespace

absl::Status TransformFile(const std::string& input, const std::string& output,
                           const ArrayOptions& options) {
  MORPHO_ASSIGN_OR_RETURN(const LoadedArray array, LoadArray(input));
  MORPHO_ASSIGN_OR_RETURN(const Problem problem, ProblemOfFile(array, options));
  std::string numbers;
  // An empty batch has an empty result, and needs no device.
  if (std::ranges::count(array.shape, 0) == 0) {
    MORPHO_ASSIGN_OR_RETURN(numbers, Transform(array, problem, options));
  } else {
    MORPHO_RETURN_IF_ERROR(api::Canonical(api::WithOneItem(problem)).status());
    MORPHO_RETURN_IF_ERROR(ScaleOf(problem, options.norm).status());
  }
  std::vector<int64_t> shape = problem.output.shape;
  const bool in_parts = !options.bases.empty() && array.kind == 'c';
  if (in_parts) shape.pop_back();
  const bool real = !options.bases.empty() ||
                    (options.real && options.inverse) ||
                    options.measure != Measure::kNone;
  return runtime::ReplaceFile(
      output,
      {NpyHeader(shape, array.is_single(), in_parts || !real), numbers});
}

}  // namespace morpho::command
