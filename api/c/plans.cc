// The C API's functions for morpho/fft.h.

#include <cstddef>

#include "absl/status/status.h"
#include "base/status_macros.h"
#include "morpho.h"
#include "morpho/fft.h"

import morpho.c.boundary;

using morpho::c::Call;
using morpho::c::NotNull;

struct morpho_plan {
  morpho::Plan plan;
};

const char* morpho_version() { return morpho::Version(); }

morpho_status morpho_plan_create(const morpho_problem* problem,
                                 morpho_plan** plan) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "place for the plan"));
    *plan = nullptr;
    MORPHO_ASSIGN_OR_RETURN(const morpho::Problem known,
                            morpho::c::ProblemOf(problem));
    MORPHO_ASSIGN_OR_RETURN(const morpho::Plan created,
                            morpho::Plan::Create(known));
    *plan = new morpho_plan{created};
    return absl::OkStatus();
  });
}

void morpho_plan_destroy(morpho_plan* plan) { delete plan; }

morpho_status morpho_plan_work_bytes(const morpho_plan* plan, size_t* bytes) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    MORPHO_RETURN_IF_ERROR(NotNull(bytes, "place for the size"));
    *bytes = plan->plan.work_bytes();
    return absl::OkStatus();
  });
}

morpho_status morpho_plan_execute(const morpho_plan* plan, const void* input,
                                  void* output,
                                  const morpho_execution* execution) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    MORPHO_ASSIGN_OR_RETURN(const morpho::Execution known,
                            morpho::c::ExecutionOf(execution));
    return plan->plan.Execute(input, output, known);
  });
}

morpho_status morpho_plan_describe(const morpho_plan* plan, char** text) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    MORPHO_RETURN_IF_ERROR(NotNull(text, "place for the text"));
    *text = morpho::c::Duplicate(plan->plan.Describe());
    return absl::OkStatus();
  });
}

morpho_status morpho_count_plans(size_t* total, size_t* unique) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(total, "place for the total"));
    MORPHO_RETURN_IF_ERROR(NotNull(unique, "place for the unique count"));
    const morpho::PlanCounts counts = morpho::CountPlans();
    *total = counts.total;
    *unique = counts.unique;
    return absl::OkStatus();
  });
}
