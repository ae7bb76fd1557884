#include "morpho/convolution.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

import morpho.api.cpp.planning;
import morpho.api.cpp.shared_plans;
import morpho.api.translation;
import morpho.plan;
import morpho.runtime;

namespace morpho {

struct Convolution::State {
  std::shared_ptr<const api::SharedConvolution> planned;
  // Those of `planned`; each is null if its batch is empty.
  std::shared_ptr<const runtime::Executable> signal;
  std::shared_ptr<const runtime::Executable> filter;
  size_t spectrum_bytes;
  std::vector<int64_t> output_shape;
  double scale;
  int64_t filter_offset_bytes;
  bool correlates;
};

Convolution::Convolution(std::shared_ptr<const State> state)
    : state_(std::move(state)) {}

absl::StatusOr<Convolution> Convolution::Create(
    const ConvolutionProblem& problem) try {
  MORPHO_ASSIGN_OR_RETURN(const plan::Convolution convolution,
                          api::ConvolutionOf(api::WithOneItem(problem)));
  MORPHO_ASSIGN_OR_RETURN(std::vector<int64_t> output_shape,
                          api::OutputShapeOf(problem));
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  MORPHO_ASSIGN_OR_RETURN(
      const api::ConvolutionRequest request,
      api::RequestOf(api::WithOneItem(problem), device->target()));
  MORPHO_ASSIGN_OR_RETURN(const auto planned,
                          api::ConvolutionFor(*device, request));
  const auto& [transforms, signal, filter] = *planned;
  const double scale = problem.scale * transforms.scale;
  if (problem.scale != 0 && (!std::isnormal(scale) ||
                             !api::CheckScale(scale, problem.precision).ok()))
    return Invalid("the scale ", problem.scale,
                   ", divided by the padded length, is too small for the "
                   "computing precision to hold");
  const bool has_output = plan::Product(output_shape) > 0;
  const bool has_filter =
      !api::IsEmptyBatch(problem.filter_shape, problem.axes);
  if (has_output && !problem.compile_on_first_use) {
    MORPHO_RETURN_IF_ERROR(TryParallelFor(2, [&](int64_t which) {
      return (which == 0 ? signal : filter)->Prepare();
    }));
  }
  return Convolution(std::make_shared<State>(
      planned, has_output ? signal : nullptr, has_filter ? filter : nullptr,
      has_filter ? plan::SpectrumBytes(signal->plan().problem) : 0,
      std::move(output_shape), scale,
      transforms.filter_offset * plan::Bytes(convolution.signal.scalar),
      problem.correlate));
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("the host has too little memory to plan");
}

std::vector<int64_t> Convolution::output_shape() const {
  return state_->output_shape;
}

size_t Convolution::spectrum_bytes() const { return state_->spectrum_bytes; }

size_t Convolution::work_bytes() const {
  const auto bytes = [](const auto& each) {
    return each != nullptr ? each->work_bytes() : 0;
  };
  return std::max(bytes(state_->signal), bytes(state_->filter));
}

absl::Status Convolution::PrepareFilter(const void* filter, void* spectrum,
                                        const Execution& execution) const {
  if (state_->filter == nullptr) return absl::OkStatus();
  if (filter == nullptr || spectrum == nullptr)
    return Invalid("the ", filter == nullptr ? "filter" : "spectrum",
                   " is null");
  runtime::Arguments arguments = api::ArgumentsOf(
      filter, state_->filter_offset_bytes, spectrum, 0, execution);
  arguments.conjugates_input = state_->correlates;
  return api::Execute("Convolution::PrepareFilter", *state_->filter, arguments);
}

absl::Status Convolution::Execute(const void* input, const void* spectrum,
                                  void* output,
                                  const Execution& execution) const {
  if (state_->signal == nullptr) return absl::OkStatus();
  runtime::Arguments arguments =
      api::ArgumentsOf(input, 0, output, 0, execution);
  arguments.scale = state_->scale;
  arguments.input.insert(arguments.input.begin() + 1, spectrum);
  return api::Execute("Convolution::Execute", *state_->signal, arguments);
}

std::string Convolution::Describe() const {
  return api::Describe(state_->signal.get());
}

}  // namespace morpho
