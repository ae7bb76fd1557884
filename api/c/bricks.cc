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

struct morpho_field_plan {
  morpho::FieldPlan plan;
  size_t input_count;
  size_t output_count;
};

namespace {

// What is null is left empty, for the planner to name.
std::vector<morpho::Brick> BricksOf(const morpho_brick* bricks, size_t count,
                                    size_t rank) {
  using morpho::c::VectorOf;
  std::vector<morpho::Brick> all;
  for (const morpho_brick& brick : VectorOf(bricks, count))
    all.push_back({VectorOf(brick.lower, rank), VectorOf(brick.upper, rank),
                   VectorOf(brick.strides, rank), brick.device});
  return all;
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
    MORPHO_ASSIGN_OR_RETURN(const morpho::FieldPlan created,
                            morpho::FieldPlan::Create(*known, bricks));
    *plan = new morpho_field_plan{created, bricks.input.size(),
                                  bricks.output.size()};
    return absl::OkStatus();
  });
}

void morpho_field_plan_destroy(morpho_field_plan* plan) { delete plan; }

morpho_status morpho_field_plan_work_bytes(const morpho_field_plan* plan,
                                           int device, size_t* bytes) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    return morpho::c::Give<size_t, size_t>(plan->plan.work_bytes(device), bytes,
                                           "place for the size");
  });
}

morpho_status morpho_field_plan_execute(
    const morpho_field_plan* plan, const void* const* inputs,
    void* const* outputs, size_t device_count,
    const morpho_device_execution* devices) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    std::vector<morpho::DeviceExecution> executions;
    for (const auto& [device, stream, work, bytes] :
         morpho::c::VectorOf(devices, device_count))
      executions.push_back({device, stream, work, bytes});
    return plan->plan.Execute(morpho::c::VectorOf(inputs, plan->input_count),
                              morpho::c::VectorOf(outputs, plan->output_count),
                              executions);
  });
}

morpho_status morpho_field_plan_describe(const morpho_field_plan* plan,
                                         char** text) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    MORPHO_RETURN_IF_ERROR(NotNull(text, "place for the text"));
    *text = morpho::c::Duplicate(plan->plan.Describe());
    return absl::OkStatus();
  });
}
