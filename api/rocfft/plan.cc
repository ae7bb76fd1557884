// rocfft_plan.

#include <cstddef>
#include <cstdint>
#include <cstdio>

#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "morpho/fft.h"
#include "rocfft/rocfft.h"
#include "tools/status_macros.h"

import morpho.rocfft.call;
import morpho.rocfft.logs;
import morpho.rocfft.objects;
import morpho.rocfft.transform;

namespace morpho::rocfft {
namespace {

Outcome CreatePlan(const Transform& transform, rocfft_plan& plan) {
  if (const Fault fault = FaultOf(transform);
      fault.status != rocfft_status_success)
    return {fault.status, fault.cause};
  if (transform.is_in_place() && transform.input.is_planar() &&
      transform.input.offsets != transform.output.offsets)
    return {rocfft_status_invalid_offset,
            "in place, the offsets of the two sides differ"};
  LogBench(transform);
  MORPHO_ASSIGN_OR_RETURN(const Plan created,
                          Plan::Create(ProblemOf(transform)));
  plan = new rocfft_plan_t{transform, created};
  return {};
}

// The pointer that makes a plan, which has only the first offset, apply the
// second.
void* ImaginaryPlane(const Transform& transform, const Array& array,
                     void** buffers) {
  constexpr int kScalarBytes[] = {4, 8, 2};
  if (!array.is_planar() || buffers[1] == nullptr) return nullptr;
  return static_cast<std::byte*>(buffers[1]) +
         static_cast<int64_t>((array.offsets[1] - array.offsets[0]) *
                              kScalarBytes[transform.precision]);
}

Outcome Execute(const rocfft_plan_t& plan, void** inputs, void** outputs,
                Execution execution) {
  const Transform& transform = plan.transform;
  if (transform.is_in_place()) outputs = inputs;
  if (inputs == nullptr || outputs == nullptr)
    return {rocfft_status_failure, "a list of buffers is null"};
  if (execution.work != nullptr &&
      execution.work_bytes < plan.plan.work_bytes())
    return {rocfft_status_invalid_work_buffer, "the work buffer is too small"};
  execution.input_imaginary =
      ImaginaryPlane(transform, transform.input, inputs);
  execution.output_imaginary =
      ImaginaryPlane(transform, transform.output, outputs);
  return plan.plan.Execute(inputs[0], outputs[0], execution);
}

Outcome NullPlan() { return {rocfft_status_failure, "the plan is null"}; }

}  // namespace
}  // namespace morpho::rocfft

using morpho::rocfft::Call;
using morpho::rocfft::NullArgument;
using morpho::rocfft::NullPlan;
using morpho::rocfft::Outcome;

rocfft_status rocfft_plan_create(rocfft_plan* plan,
                                 rocfft_result_placement placement,
                                 rocfft_transform_type transform_type,
                                 rocfft_precision precision, size_t dimensions,
                                 const size_t* lengths,
                                 size_t number_of_transforms,
                                 rocfft_plan_description description) {
  return Call(
      __func__,
      [&]() -> Outcome {
        if (plan == nullptr) return NullArgument();
        *plan = nullptr;
        if (dimensions == 0 || dimensions > 3)
          return {rocfft_status_invalid_dimensions,
                  "there must be 1 to 3 dimensions"};
        if (lengths == nullptr) return NullArgument();
        const rocfft_plan_description_t described =
            description != nullptr ? *description : rocfft_plan_description_t();
        return morpho::rocfft::CreatePlan({placement,
                                           transform_type,
                                           precision,
                                           {lengths, lengths + dimensions},
                                           number_of_transforms,
                                           described.input,
                                           described.output,
                                           described.scale},
                                          *plan);
      },
      "plan", plan, "placement", placement, "transform_type", transform_type,
      "precision", precision, "dimensions", dimensions, "lengths", lengths,
      "number_of_transforms", number_of_transforms, "description", description);
}

rocfft_status rocfft_plan_destroy(rocfft_plan plan) {
  return morpho::rocfft::Destroy(__func__, plan);
}

rocfft_status rocfft_plan_get_work_buffer_size(rocfft_plan plan,
                                               size_t* size_in_bytes) {
  return Call(
      __func__,
      [&] {
        if (plan == nullptr) return NullPlan();
        if (size_in_bytes == nullptr) return NullArgument();
        *size_in_bytes = plan->plan.work_bytes();
        return Outcome();
      },
      "plan", plan);
}

rocfft_status rocfft_plan_get_print(rocfft_plan plan) {
  return Call(
      __func__,
      [&] {
        if (plan == nullptr) return NullPlan();
        absl::PrintF("%s\n%s", TokenOf(plan->transform), plan->plan.Describe());
        std::fflush(stdout);
        return Outcome();
      },
      "plan", plan);
}

rocfft_status rocfft_execute(rocfft_plan plan, void* in_buffer[],
                             void* out_buffer[], rocfft_execution_info info) {
  return Call(
      __func__,
      [&] {
        if (plan == nullptr) return NullPlan();
        return morpho::rocfft::Execute(
            *plan, in_buffer, out_buffer,
            info != nullptr ? info->execution : morpho::Execution());
      },
      "plan", plan, "in_buffer", in_buffer, "out_buffer", out_buffer, "info",
      info);
}
