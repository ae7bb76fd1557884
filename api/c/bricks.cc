// The C API's functions for morpho/bricks.h.

#include "morpho/bricks.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho.h"
#include "morpho/fft.h"

import morpho.api.cpp.communicator;
import morpho.c.boundary;

using morpho::c::Call;
using morpho::c::NotNull;
using morpho::c::VectorOf;

struct morpho_field_plan {
  morpho::FieldPlan plan;
  size_t input_count;
  size_t output_count;
};

struct morpho_field_convolution {
  morpho::FieldConvolution plan;
  size_t input_count;
  size_t spectrum_count;
};

namespace {

// What is null is left empty, for the planner to name.
std::vector<morpho::Brick> BricksOf(const morpho_brick* bricks, size_t count,
                                    size_t rank) {
  std::vector<morpho::Brick> all;
  for (const morpho_brick& brick : VectorOf(bricks, count))
    all.push_back({VectorOf(brick.lower, rank), VectorOf(brick.upper, rank),
                   VectorOf(brick.strides, rank), brick.device});
  return all;
}

// Sets `*plan` to what `create` makes of the problem and the bricks.
template <typename Handle, typename Creator>
morpho_status Create(const morpho_problem* problem,
                     const morpho_distribution* distribution, Handle** plan,
                     Creator create) {
  return Call([&]() -> absl::Status {
    if (plan != nullptr) *plan = nullptr;
    MORPHO_ASSIGN_OR_RETURN(const morpho_distribution given,
                            morpho::c::Read(distribution, "distribution"));
    std::shared_ptr<morpho::Communicator> communicator;
    if (given.mpi_comm != nullptr) {
      MORPHO_ASSIGN_OR_RETURN(communicator,
                              morpho::MpiCommunicator(given.mpi_comm));
    }
    const absl::StatusOr<morpho::Problem> known = morpho::c::ProblemOf(problem);
    absl::Status status =
        known.ok() ? NotNull(plan, "place for the plan") : known.status();
    MORPHO_RETURN_IF_ERROR(communicator != nullptr ? communicator->Agree(status)
                                                   : status);
    const size_t rank = known->shape.size();
    const morpho::Distribution bricks = {
        BricksOf(given.input, given.input_count, rank),
        BricksOf(given.output, given.output_count, rank), communicator};
    MORPHO_ASSIGN_OR_RETURN(const auto created, create(*known, bricks));
    *plan = new Handle{created, bricks.input.size(), bricks.output.size()};
    return absl::OkStatus();
  });
}

template <typename Handle>
morpho_status WorkBytes(const Handle* plan, int device, size_t* bytes) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    return morpho::c::Give<size_t, size_t>(plan->plan.work_bytes(device), bytes,
                                           "place for the size");
  });
}

template <typename Handle>
morpho_status Describe(const Handle* plan, char** text) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    MORPHO_RETURN_IF_ERROR(NotNull(text, "place for the text"));
    *text = morpho::c::Duplicate(plan->plan.Describe());
    return absl::OkStatus();
  });
}

std::vector<morpho::DeviceExecution> ExecutionsOf(
    const morpho_device_execution* devices, size_t count) {
  std::vector<morpho::DeviceExecution> executions;
  for (const auto& [device, stream, work, bytes] : VectorOf(devices, count))
    executions.push_back({device, stream, work, bytes});
  return executions;
}

}  // namespace

morpho_status morpho_split_evenly(const morpho_problem* problem, int output,
                                  const int* axis, int count, int index,
                                  int64_t* lower, int64_t* upper) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(NotNull(lower, "place for the lower bounds"));
    MORPHO_RETURN_IF_ERROR(NotNull(upper, "place for the upper bounds"));
    if (index < 0 || index >= count)
      return morpho::Invalid("there is no slab ", index, " among ", count);
    MORPHO_ASSIGN_OR_RETURN(const morpho::Problem known,
                            morpho::c::ProblemOf(problem));
    MORPHO_ASSIGN_OR_RETURN(
        const morpho::Distribution slabs,
        morpho::SplitEvenly(
            known, std::vector<int>(count),
            axis != nullptr ? std::optional(*axis) : std::nullopt));
    const morpho::Brick& slab =
        (output != 0 ? slabs.output : slabs.input)[index];
    std::ranges::copy(slab.lower, lower);
    std::ranges::copy(slab.upper, upper);
    return absl::OkStatus();
  });
}

morpho_status morpho_field_plan_create(const morpho_problem* problem,
                                       const morpho_distribution* distribution,
                                       morpho_field_plan** plan) {
  return Create(problem, distribution, plan, morpho::FieldPlan::Create);
}

void morpho_field_plan_destroy(morpho_field_plan* plan) { delete plan; }

morpho_status morpho_field_plan_work_bytes(const morpho_field_plan* plan,
                                           int device, size_t* bytes) {
  return WorkBytes(plan, device, bytes);
}

morpho_status morpho_field_plan_execute(
    const morpho_field_plan* plan, const void* const* inputs,
    void* const* outputs, size_t device_count,
    const morpho_device_execution* devices) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    return plan->plan.Execute(VectorOf(inputs, plan->input_count),
                              VectorOf(outputs, plan->output_count),
                              ExecutionsOf(devices, device_count));
  });
}

morpho_status morpho_field_plan_describe(const morpho_field_plan* plan,
                                         char** text) {
  return Describe(plan, text);
}

morpho_status morpho_field_convolution_create(
    const morpho_problem* problem, const morpho_distribution* distribution,
    int spectrum_domain, morpho_field_convolution** convolution) {
  return Create(problem, distribution, convolution,
                [&](const auto& known, const auto& bricks) {
                  return morpho::FieldConvolution::Create(
                      known, bricks,
                      static_cast<morpho::Domain>(spectrum_domain));
                });
}

void morpho_field_convolution_destroy(morpho_field_convolution* convolution) {
  delete convolution;
}

morpho_status morpho_field_convolution_work_bytes(
    const morpho_field_convolution* convolution, int device, size_t* bytes) {
  return WorkBytes(convolution, device, bytes);
}

morpho_status morpho_field_convolution_execute(
    const morpho_field_convolution* convolution, const void* const* inputs,
    const void* const* spectra, void* const* outputs, size_t device_count,
    const morpho_device_execution* devices) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(convolution, "convolution"));
    return convolution->plan.Execute(
        VectorOf(inputs, convolution->input_count),
        VectorOf(spectra, convolution->spectrum_count),
        VectorOf(outputs, convolution->input_count),
        ExecutionsOf(devices, device_count));
  });
}

morpho_status morpho_field_convolution_describe(
    const morpho_field_convolution* convolution, char** text) {
  return Describe(convolution, text);
}
