// The C API's functions for morpho/convolution.h.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

import morpho.c.boundary;

using morpho::c::Call;
using morpho::c::NotNull;
using morpho::c::VectorOf;

struct morpho_convolution {
  morpho::Convolution convolution;
};

namespace {

absl::StatusOr<morpho::ConvolutionProblem> ProblemOf(
    const morpho_convolution_problem* given) {
  MORPHO_ASSIGN_OR_RETURN(const morpho_convolution_problem known,
                          morpho::c::Read(given, "problem"));
  MORPHO_RETURN_IF_ERROR(morpho::c::CheckAxes(known.rank, known.shape,
                                              known.axis_count, known.axes));
  return morpho::ConvolutionProblem{
      .shape = VectorOf(known.shape, known.rank),
      .axes = VectorOf(known.axes, known.axis_count),
      .filter_shape = VectorOf(known.filter_shape, known.rank),
      .mode = static_cast<morpho::ConvolutionMode>(known.mode),
      .correlate = known.correlate != 0,
      .precision = static_cast<morpho::Precision>(known.precision),
      .domain = static_cast<morpho::Domain>(known.domain),
      .scale = known.scale == 0 ? 1 : known.scale,
      .period = VectorOf(known.period, known.rank),
      .in_place = known.in_place != 0,
      .input_strides = VectorOf(known.input_strides, known.rank),
      .filter_strides = VectorOf(known.filter_strides, known.rank),
      .output_strides = VectorOf(known.output_strides, known.rank),
      .input_type = static_cast<morpho::InputType>(known.input_type),
      .strategy = static_cast<morpho::Strategy>(known.strategy),
      .compile_on_first_use = known.compile_on_first_use != 0};
}

// Calls `answer` with the convolution, if neither it nor `place` is null.
template <typename Answer>
morpho_status Ask(const morpho_convolution* convolution, const void* place,
                  Answer answer) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(convolution, "convolution"));
    MORPHO_RETURN_IF_ERROR(NotNull(place, "place for the answer"));
    answer(convolution->convolution);
    return absl::OkStatus();
  });
}

template <typename Run>
morpho_status Enqueue(const morpho_convolution* convolution,
                      const morpho_execution* execution, Run run) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(NotNull(convolution, "convolution"));
    MORPHO_ASSIGN_OR_RETURN(const morpho::Execution known,
                            morpho::c::ExecutionOf(execution));
    return run(convolution->convolution, known);
  });
}

}  // namespace

morpho_status morpho_convolution_create(
    const morpho_convolution_problem* problem,
    morpho_convolution** convolution) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(NotNull(convolution, "place for the convolution"));
    *convolution = nullptr;
    MORPHO_ASSIGN_OR_RETURN(const morpho::ConvolutionProblem known,
                            ProblemOf(problem));
    MORPHO_ASSIGN_OR_RETURN(const morpho::Convolution created,
                            morpho::Convolution::Create(known));
    *convolution = new morpho_convolution{created};
    return absl::OkStatus();
  });
}

void morpho_convolution_destroy(morpho_convolution* convolution) {
  delete convolution;
}

morpho_status morpho_convolution_output_shape(
    const morpho_convolution* convolution, int64_t* shape) {
  return Ask(convolution, shape, [&](const auto& known) {
    std::ranges::copy(known.output_shape(), shape);
  });
}

morpho_status morpho_convolution_spectrum_bytes(
    const morpho_convolution* convolution, size_t* bytes) {
  return Ask(convolution, bytes,
             [&](const auto& known) { *bytes = known.spectrum_bytes(); });
}

morpho_status morpho_convolution_work_bytes(
    const morpho_convolution* convolution, size_t* bytes) {
  return Ask(convolution, bytes,
             [&](const auto& known) { *bytes = known.work_bytes(); });
}

morpho_status morpho_convolution_prepare_filter(
    const morpho_convolution* convolution, const void* filter, void* spectrum,
    const morpho_execution* execution) {
  return Enqueue(convolution, execution,
                 [&](const auto& known, const auto& how) {
                   return known.PrepareFilter(filter, spectrum, how);
                 });
}

morpho_status morpho_convolution_execute(const morpho_convolution* convolution,
                                         const void* input,
                                         const void* spectrum, void* output,
                                         const morpho_execution* execution) {
  return Enqueue(convolution, execution,
                 [&](const auto& known, const auto& how) {
                   return known.Execute(input, spectrum, output, how);
                 });
}

morpho_status morpho_convolution_describe(const morpho_convolution* convolution,
                                          char** text) {
  return Ask(convolution, text, [&](const auto& known) {
    *text = morpho::c::Duplicate(known.Describe());
  });
}
