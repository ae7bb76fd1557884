module;

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"
#include "morpho/group.h"

module morpho.api.text.array_problems;

import morpho.api.translation;
import morpho.plan;

namespace morpho::api {
namespace {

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
std::vector<int> NamedAxes(std::span<const int64_t> shape,
                           const ArrayOptions& options) {
  if (options.frame) return {-1};
  if (!options.axes.empty() || options.shape.size() > shape.size())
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

constexpr int64_t kMaxWindow = 1 << 24;

// An error unless each flag of `options` is `among` `names`, or each is not.
absl::Status CheckFlags(const ArrayOptions& options, std::string_view kind,
                        std::initializer_list<std::string_view> names,
                        bool among = true) {
  for (const std::string& name : options.names) {
    if (absl::c_linear_search(names, name) != among)
      return Invalid("--", name, " does not go with ", kind);
  }
  return absl::OkStatus();
}

absl::StatusOr<Job> GroupJob(const ArrayOptions& options) {
  MORPHO_RETURN_IF_ERROR(CheckFlags(
      options, "--group",
      {"group", "batch", "precision", "real", "inverse", "norm", "in-place"}));
  GroupProblem group = {
      .precision = options.precision,
      .domain = options.real ? Domain::kReal : Domain::kComplex,
      .direction = options.inverse ? Direction::kInverse : Direction::kForward,
      .in_place = options.in_place};
  for (const int64_t length : options.group)
    group.members.push_back({length, options.batch.value_or(1)});
  MORPHO_RETURN_IF_ERROR(GroupOf(group).status());
  return Job{.members = std::move(group)};
}

absl::StatusOr<Job> ConvolutionJob(const ArrayOptions& options) {
  MORPHO_RETURN_IF_ERROR(CheckFlags(
      options, "--filter",
      {"array", "filter", "axes", "mode", "correlate", "real", "precision",
       "shape", "in-place", "input-type", "input-strides", "output-strides"}));
  ConvolutionProblem problem = {
      .shape = options.array,
      .filter_shape = options.filter,
      .mode = options.mode,
      .correlate = options.correlate,
      .precision = options.precision,
      .domain = options.real ? Domain::kReal : Domain::kComplex,
      .in_place = options.in_place,
      .input_strides = options.input.strides,
      .output_strides = options.output.strides,
      .input_type = options.input_type};
  MORPHO_ASSIGN_OR_RETURN(
      problem.axes, AxesOf(options.array, NamedAxes(options.array, options)));
  if (!options.shape.empty()) {
    problem.period = options.array;
    MORPHO_RETURN_IF_ERROR(
        Spread("--shape", options.shape, problem.axes, problem.period));
    FillWhole(options.array, problem.period);
  }
  MORPHO_ASSIGN_OR_RETURN(const plan::Convolution convolution,
                          ConvolutionOf(problem));
  MORPHO_RETURN_IF_ERROR(
      plan::MakeProblem(
          plan::TransformsOf(convolution, plan::FirstPadding(convolution))
              .signal)
          .status());
  return Job{.convolution = std::move(problem)};
}

absl::StatusOr<Job> TransformJob(const ArrayOptions& options) {
  MORPHO_RETURN_IF_ERROR(CheckFlags(options, "--array alone",
                                    {"mode", "correlate", "batch"},
                                    /*among=*/false));
  const std::vector<int64_t>& strides = options.input.strides;
  MORPHO_RETURN_IF_ERROR(
      plan::MakeProblem(
          {.shape = options.array, .axes = {0}, .strides = {.input = strides}})
          .status());
  MORPHO_ASSIGN_OR_RETURN(
      Problem problem,
      ProblemOf(
          options, options.array,
          strides.empty() ? plan::PackedStrides(options.array) : strides));
  // In place, rows of reals are padded.
  if (strides.empty() && !options.frame) problem.input.strides.clear();
  problem.precision = options.precision;
  problem.input_type = options.input_type;
  problem.in_place = options.in_place;
  problem.may_destroy_input = options.may_destroy_input;
  problem.input.planar = options.input.planar;
  problem.input.first = options.input.first;
  problem.output.planar = options.output.planar;
  problem.output.strides = options.output.strides;
  MORPHO_ASSIGN_OR_RETURN(const plan::Description description,
                          DescriptionOf(problem));
  MORPHO_ASSIGN_OR_RETURN(const plan::Problem canonical,
                          plan::MakeProblem(description));
  if (!options.window.empty()) {
    const int axis = problem.window_axis;
    const int64_t length = description.kind == plan::Kind::kComplexToReal
                               ? problem.shape[axis] / 2 + 1
                               : problem.shape[axis];
    const int64_t weights = std::min(length, problem.input.shape[axis]);
    if (weights > kMaxWindow)
      return Invalid("--window is limited to ", kMaxWindow, " weights here");
    problem.window.assign(weights, 1);
  }
  if (!plan::IsFused(canonical)) {
    // A plain transform does not spell out its arrays, as a field must not.
    if (options.shape.empty() && !options.length) problem.input.shape.clear();
    problem.output.shape.clear();
    problem.output.first.clear();
  }
  return Job{.problem = std::move(problem),
             .load_callback = options.load_callback,
             .store_callback = options.store_callback};
}

}  // namespace

absl::StatusOr<std::vector<int>> AxesOf(std::span<const int64_t> shape,
                                        std::vector<int> named) {
  std::vector<int> axes = std::move(named);
  const int rank = static_cast<int>(shape.size());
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
    if (shape[axis] == 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "axis ", axis, " has length 0, so it cannot be transformed"));
    }
  }
  return axes;
}

absl::StatusOr<Problem> ProblemOf(const ArrayOptions& options,
                                  std::vector<int64_t> shape,
                                  std::vector<int64_t> strides, bool parts) {
  Problem problem = {
      .domain = options.real || !options.bases.empty() ? Domain::kReal
                                                       : Domain::kComplex,
      .direction = options.inverse ? Direction::kInverse : Direction::kForward,
      .strategy = options.strategy,
      .bases = options.bases,
      .measure = options.measure};
  MORPHO_ASSIGN_OR_RETURN(problem.axes,
                          AxesOf(shape, NamedAxes(shape, options)));
  problem.input = {.strides = std::move(strides), .shape = std::move(shape)};
  MORPHO_RETURN_IF_ERROR(Frame(options, problem));
  if (parts) {
    for (int64_t& stride : problem.input.strides) stride *= 2;
    problem.input.strides.push_back(1);
    problem.input.shape.push_back(2);
  }
  MORPHO_RETURN_IF_ERROR(Reshape(options, problem));
  problem.window_axis = problem.axes.back();
  return problem;
}

absl::StatusOr<Job> JobOf(const ArrayOptions& options) {
  if (!options.group.empty()) return GroupJob(options);
  if (options.array.empty())
    return Invalid("give --array or --group, as in --array 8x256x77");
  return options.filter.empty() ? TransformJob(options)
                                : ConvolutionJob(options);
}

}  // namespace morpho::api
