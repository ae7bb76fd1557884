module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.command.array_transform;

import morpho.api.translation;
import morpho.command.array_files;
import morpho.command.norms;
import morpho.command.npy;
import morpho.plan;
import morpho.runtime;

namespace morpho::command {
namespace {

using plan::Side;

// In --shape and --keep, the whole of an axis.
constexpr int64_t kWhole = -1;

// Puts `values`, those of `flag`, in the places of `axes`.
absl::Status Spread(std::string_view flag, std::span<const int64_t> values,
                    std::span<const int> axes, std::vector<int64_t>& all) {
  if (!values.empty() && values.size() != axes.size())
    return Invalid(flag, " has ", values.size(), " numbers for ", axes.size(),
                   " transformed axes");
  for (size_t index = 0; index < values.size(); ++index)
    all[axes[index]] = values[index];
  return absl::OkStatus();
}

void FillWhole(std::span<const int64_t> whole, std::vector<int64_t>& lengths) {
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    if (lengths[axis] == kWhole) lengths[axis] = whole[axis];
  }
}

// As in NumPy, a shape without axes stands for the last ones.
std::vector<int> NamedAxes(const NpyArray& array, const ArrayOptions& options) {
  if (options.frame) return {-1};
  if (!options.axes.empty() || options.shape.size() > array.shape.size())
    return options.axes;
  std::vector<int> axes(options.shape.size());
  std::iota(axes.begin(), axes.end(), -static_cast<int>(axes.size()));
  return axes;
}

// Turns the last axis of the input into two, and transforms only the second.
absl::Status Frame(const ArrayOptions& options, Problem& problem) {
  if (!options.frame)
    return options.hop ? Invalid("--hop goes with --frame") : absl::OkStatus();
  if (!options.axes.empty())
    return Invalid("--frame cuts the last axis, so it takes no --axes");
  if (!options.bases.empty() && options.norm == "ortho")
    return Invalid(
        "--frame takes cosines and sines with --norm backward or forward only");
  std::vector<int64_t>& shape = problem.input.shape;
  std::vector<int64_t>& strides = problem.input.strides;
  const int64_t frame = *options.frame;
  const int64_t hop = options.hop.value_or(frame);
  if (frame < 1 || frame > shape.back() || hop < 1)
    return Invalid("--frame must be from 1 to the last axis's length ",
                   shape.back(), ", and --hop at least 1");
  strides.push_back(strides.back());
  strides.end()[-2] *= std::min(hop, shape.back());
  shape.back() = (shape.back() - frame) / hop + 1;
  problem.axes = {static_cast<int>(shape.size())};
  shape.push_back(frame);
  return absl::OkStatus();
}

// Gives `problem`, which has its input, the shapes of the transform and the
// output.
absl::Status Reshape(const ArrayOptions& options, Problem& problem) {
  const bool halves = options.real && options.bases.empty();
  const int halved = problem.axes.back();
  problem.shape = problem.input.shape;
  if (options.length && (!halves || !options.inverse || !options.shape.empty()))
    return Invalid(
        "--length goes with --real --inverse, and in the place of --shape");
  if (halves && options.inverse)
    problem.shape[halved] =
        options.length.value_or(2 * (problem.shape[halved] - 1));
  MORPHO_RETURN_IF_ERROR(
      Spread("--shape", options.shape, problem.axes, problem.shape));
  FillWhole(problem.input.shape, problem.shape);
  if (problem.shape[halved] < 1 || problem.shape[halved] > plan::kMaxLength) {
    return Invalid("the signal would have length ", problem.shape[halved],
                   "; give ", options.shape.empty() ? "--length" : "--shape",
                   " from 1 to 2^40");
  }
  problem.output.shape = problem.shape;
  if (halves && !options.inverse)
    problem.output.shape[halved] = problem.shape[halved] / 2 + 1;
  problem.output.first.resize(problem.shape.size());
  MORPHO_RETURN_IF_ERROR(
      Spread("--first", options.first, problem.axes, problem.output.first));
  const std::vector<int64_t> whole = problem.output.shape;
  MORPHO_RETURN_IF_ERROR(
      Spread("--keep", options.keep, problem.axes, problem.output.shape));
  FillWhole(whole, problem.output.shape);
  return absl::OkStatus();
}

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

absl::StatusOr<Problem> ProblemOf(const NpyArray& array,
                                  const ArrayOptions& options) {
  const bool trigonometric = !options.bases.empty();
  if (options.real && !options.inverse && array.kind == 'c')
    return Invalid("--real needs a real array, and this one is complex");
  Problem problem = {
      .precision = array.is_single() ? Precision::kF32 : Precision::kF64,
      .domain =
          options.real || trigonometric ? Domain::kReal : Domain::kComplex,
      .direction = options.inverse ? Direction::kInverse : Direction::kForward,
      .input = {.strides = StridesOf(array), .shape = array.shape},
      .may_destroy_input = true,
      .strategy = options.strategy,
      .bases = options.bases,
      .measure = options.measure};
  MORPHO_ASSIGN_OR_RETURN(problem.axes,
                          AxesOf(array, NamedAxes(array, options)));
  MORPHO_RETURN_IF_ERROR(Frame(options, problem));
  if (trigonometric && array.kind == 'c') {
    // The two parts are transformed alike, as one more axis of the batch.
    for (int64_t& stride : problem.input.strides) stride *= 2;
    problem.input.strides.push_back(1);
    problem.input.shape.push_back(2);
  }
  MORPHO_RETURN_IF_ERROR(Reshape(options, problem));
  MORPHO_ASSIGN_OR_RETURN(problem.window, LoadWindow(options.window));
  problem.window_axis = problem.axes.back();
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
  MORPHO_ASSIGN_OR_RETURN(const Problem problem, ProblemOf(array, options));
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
