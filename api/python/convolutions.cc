module;

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

module morpho.api.python.convolutions;

import morpho.api.cpp.planning;
import morpho.api.cpp.shared_plans;
import morpho.api.translation;
import morpho.graph.convolution;
import morpho.graph.views;
import morpho.plan;
import morpho.runtime;

namespace morpho::python {
namespace {

constexpr std::string_view kModes[] = {"full", "same", "valid", "causal",
                                       "circular"};
// In the order of plan::Scalar.
constexpr Precision kPrecisions[] = {Precision::kF16, Precision::kBf16,
                                     Precision::kF32, Precision::kF64};

absl::StatusOr<int> ModeOf(const Filtering& filtering) {
  const auto* const mode = absl::c_find(kModes, filtering.mode);
  if (mode == std::end(kModes))
    return Invalid("the mode is '", filtering.mode, "', but must be one of ",
                   absl::StrJoin(kModes, ", "));
  return static_cast<int>(mode - kModes);
}

absl::StatusOr<ConvolutionProblem> ProblemOf(const Filtering& filtering,
                                             const Array& signal,
                                             const Array& filter) {
  MORPHO_ASSIGN_OR_RETURN(const int mode, ModeOf(filtering));
  if (signal.shape.size() != filter.shape.size())
    return Invalid("the arrays have ", signal.shape.size(), " and ",
                   filter.shape.size(), " axes; they must have as many");
  const auto scalar = static_cast<size_t>(signal.type.scalar);
  if (signal.type != filter.type || scalar >= std::size(kPrecisions))
    return absl::UnimplementedError(
        "the two arrays must have one floating-point type");
  if (filtering.axes && filtering.axes->empty())
    return Invalid("axes cannot be empty");
  ConvolutionProblem problem = {
      .shape = signal.shape,
      .filter_shape = filter.shape,
      .mode = static_cast<ConvolutionMode>(mode),
      .correlate = filtering.correlates,
      .precision = kPrecisions[scalar],
      .domain = signal.type.complex ? Domain::kComplex : Domain::kReal,
      .input_strides = signal.strides,
      .filter_strides = filter.strides};
  MORPHO_ASSIGN_OR_RETURN(
      problem.axes, AxesOf(filtering.axes.value_or(std::vector<int64_t>()),
                           std::ssize(signal.shape)));
  return problem;
}

}  // namespace

absl::StatusOr<int> AddConvolution(graph::Graph& graph, int signal, int filter,
                                   const Filtering& filtering,
                                   const Place& place) {
  const auto array_of = [&](int x) {
    return Array{graph[x].shape, plan::PackedStrides(graph[x].shape)};
  };
  MORPHO_ASSIGN_OR_RETURN(
      ConvolutionProblem problem,
      ProblemOf(filtering, array_of(signal), array_of(filter)));
  api::KeepMiddleFilters(problem);
  const int rank = graph[signal].rank();
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t kept = problem.filter_shape[axis];
    MORPHO_ASSIGN_OR_RETURN(
        filter, graph::Slice(graph, filter, axis,
                             (graph[filter].shape[axis] - kept) / 2, 1, kept));
  }
  MORPHO_ASSIGN_OR_RETURN(const runtime::Device* device, DeviceFor(place));
  return graph::AddConvolution(graph, signal, filter,
                               {.signal = {.axes = problem.axes},
                                .mode = static_cast<plan::Mode>(problem.mode),
                                .correlates = problem.correlate},
                               device->target());
}

absl::StatusOr<std::shared_ptr<Operation>> Prepare(const Filtering& filtering,
                                                   const Array& signal,
                                                   const Array& filter,
                                                   const Place& place) {
  MORPHO_ASSIGN_OR_RETURN(ConvolutionProblem problem,
                          ProblemOf(filtering, signal, filter));
  auto operation = std::make_shared<Operation>();
  operation->inputs = {signal, filter};
  operation->skipped = api::KeepMiddleFilters(problem) * filter.type.bytes();
  MORPHO_ASSIGN_OR_RETURN(std::vector<int64_t> shape,
                          api::OutputShapeOf(problem));
  MORPHO_ASSIGN_OR_RETURN(operation->outputs.emplace_back(),
                          Packed(std::move(shape), signal.type));
  if (operation->outputs.front().empty()) return operation;
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, DeviceFor(place));
  MORPHO_RETURN_IF_ERROR(operation->Take(api::ExecutableOf(
      *device, api::ScheduleFor(problem, device->target(), signal.conjugated,
                                filter.conjugated))));
  return operation;
}

}  // namespace morpho::python
