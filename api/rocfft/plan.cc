// rocfft_plan.

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>

#include "absl/status/status.h"
#include "base/status_macros.h"
#include "morpho/bricks.h"
#include "morpho/fft.h"
#include "rocfft/rocfft.h"

import morpho.api.cpp.communicator;
import morpho.rocfft.call;
import morpho.rocfft.field_transform;
import morpho.rocfft.logs;
import morpho.rocfft.objects;
import morpho.rocfft.thrifty_plan;
import morpho.rocfft.transform;

namespace morpho::rocfft {
namespace {

Outcome Check(const Transform& transform) {
  if (transform.is_in_place() && transform.input.is_planar() &&
      transform.output.is_planar() &&
      transform.input.offsets != transform.output.offsets)
    return {rocfft_status_invalid_offset,
            "in place, the offsets of the two sides differ"};
  const Fault fault = FaultOf(transform);
  return {fault.status, fault.cause};
}

Outcome CreatePlan(const Transform& transform, const Distribution& distribution,
                   rocfft_plan& plan) {
  Outcome checked = Check(transform);
  if (distribution.communicator != nullptr) {
    const absl::Status agreed = distribution.communicator->Agree(
        checked.status == rocfft_status_success ? absl::OkStatus()
                                                : Invalid(checked.cause));
    if (checked.status == rocfft_status_success) checked = agreed;
  }
  if (checked.status != rocfft_status_success) return checked;
  LogBench(transform);
  rocfft_plan_t created = {transform};
  if (distribution.input.empty() && distribution.output.empty() &&
      distribution.communicator == nullptr) {
    const Problem problem = ProblemOf(transform);
    MORPHO_ASSIGN_OR_RETURN(const Plan first, Plan::Create(problem));
    created.plan = std::make_shared<ThriftyPlan>(problem, first);
  } else {
    MORPHO_ASSIGN_OR_RETURN(created.fields,
                            FieldTransform::Create(transform, distribution));
  }
  plan = new rocfft_plan_t(created);
  return {};
}

// The pointer that makes a plan, which has only the first offset, apply the
// second.
void* ImaginaryPlane(const Transform& transform, bool input, void** buffers) {
  const Array& array = input ? transform.input : transform.output;
  if (!array.is_planar() || buffers[1] == nullptr) return nullptr;
  return static_cast<std::byte*>(buffers[1]) +
         static_cast<int64_t>((array.offsets[1] - array.offsets[0]) *
                              ElementBytes(transform, input));
}

Outcome SmallWorkBuffer() {
  return {rocfft_status_invalid_work_buffer, "the work buffer is too small"};
}

Outcome Execute(ThriftyPlan& plan, const Transform& transform, void** inputs,
                void** outputs, Execution execution) {
  if (transform.is_in_place()) outputs = inputs;
  if (inputs == nullptr || outputs == nullptr)
    return {rocfft_status_failure, "a list of buffers is null"};
  if (execution.work != nullptr &&
      execution.work_bytes < plan.first().work_bytes())
    return SmallWorkBuffer();
  execution.input_imaginary = ImaginaryPlane(transform, /*input=*/true, inputs);
  execution.output_imaginary =
      ImaginaryPlane(transform, /*input=*/false, outputs);
  return plan.Execute(inputs[0], outputs[0], execution);
}

Outcome Execute(const FieldTransform& fields, void** inputs, void** outputs,
                const rocfft_execution_info_t& info) {
  if (info.execution.load.function != nullptr ||
      info.execution.store.function != nullptr) {
    CallOff(fields.plan());
    return {rocfft_status_failure, "a plan with a field takes no callback"};
  }
  // Even a call that must fail is made, as other ranks wait for it.
  const absl::Status status = fields.Execute(inputs, outputs, info.devices);
  for (const auto& [device, given] : info.devices) {
    if (given.work != nullptr &&
        given.work_bytes < fields.plan().work_bytes(device))
      return SmallWorkBuffer();
  }
  return status;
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
        // More dimensions than that are refused unread, together with the other
        // ranks.
        const size_t count = dimensions > 3 ? 0 : dimensions;
        if (lengths == nullptr && count > 0) return NullArgument();
        const rocfft_plan_description_t described =
            description != nullptr ? *description : rocfft_plan_description_t();
        return morpho::rocfft::CreatePlan({placement,
                                           transform_type,
                                           precision,
                                           {lengths, lengths + count},
                                           number_of_transforms,
                                           described.input,
                                           described.output,
                                           described.scale},
                                          described.distribution, *plan);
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
        *size_in_bytes = plan->plan ? plan->plan->first().work_bytes()
                                    : plan->fields.value().plan().work_bytes(
                                          morpho::kCurrentDevice);
        return Outcome();
      },
      "plan", plan);
}

rocfft_status rocfft_plan_get_print(rocfft_plan plan) {
  return Call(
      __func__,
      [&] {
        if (plan == nullptr) return NullPlan();
        absl::PrintF("%s\n%s", TokenOf(plan->transform),
                     plan->plan ? plan->plan->first().Describe()
                                : plan->fields.value().plan().Describe());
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
        const rocfft_execution_info_t none = {};
        const rocfft_execution_info_t& given = info != nullptr ? *info : none;
        return plan->plan
                   ? morpho::rocfft::Execute(*plan->plan, plan->transform,
                                             in_buffer, out_buffer,
                                             given.execution)
                   : morpho::rocfft::Execute(plan->fields.value(), in_buffer,
                                             out_buffer, given);
      },
      "plan", plan, "in_buffer", in_buffer, "out_buffer", out_buffer, "info",
      info);
}
