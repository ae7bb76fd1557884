#include "morpho/fft.h"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/version.h"
#include "base/status_macros.h"

import morpho.api.cpp.shared_plans;
import morpho.api.text.cases;
import morpho.api.translation;
import morpho.plan;
import morpho.runtime;

namespace morpho {
namespace {

std::atomic<size_t> plan_count = 0;

// Counts its owner among the plans.
struct Counted {
  Counted() { ++plan_count; }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --plan_count; }
};

}  // namespace

struct Plan::State {
  // Null for an empty batch.
  std::shared_ptr<const runtime::Executable> executable;
  bool backward;
  double scale;
  int64_t input_offset_bytes;
  int64_t output_offset_bytes;
  Counted counted = {};
};

Plan::Plan(std::shared_ptr<const State> state) : state_(std::move(state)) {}

absl::StatusOr<Plan> Plan::Create(const Problem& problem) try {
  if (api::IsEmptyBatch(problem.shape, problem.axes)) {
    MORPHO_RETURN_IF_ERROR(api::Canonical(api::WithOneItem(problem)).status());
    return Plan(std::make_shared<State>());
  }
  auto executable = api::ExecutableFor(problem);
  if (executable.ok() && !problem.compile_on_first_use) {
    if (absl::Status status = (*executable)->Prepare(); !status.ok())
      executable = std::move(status);
  }
  if (runtime::Logs(runtime::Topic::kTrace)) {
    runtime::Log(runtime::Topic::kTrace,
                 absl::StrFormat("Plan::Create(shape {%s}, axes {%s}): %s",
                                 absl::StrJoin(problem.shape, ", "),
                                 absl::StrJoin(problem.axes, ", "),
                                 executable.ok()
                                     ? absl::StrFormat("%p", executable->get())
                                     : executable.status().ToString()));
  }
  MORPHO_RETURN_IF_ERROR(executable.status());
  // A case file has no words for the fused operations.
  if (runtime::Logs(runtime::Topic::kBench) &&
      !plan::IsFused((*executable)->plan().problem))
    runtime::Log(runtime::Topic::kBench, api::BenchCommand(problem));
  return Plan(std::shared_ptr<State>(new State{
      *std::move(executable), problem.direction == Direction::kInverse,
      problem.scale,
      problem.input.offset * api::ElementBytes(problem, plan::Side::kInput),
      problem.output.offset *
          api::ElementBytes(problem, plan::Side::kOutput)}));
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("the host has too little memory to plan");
}

size_t Plan::work_bytes() const {
  return state_->executable != nullptr ? state_->executable->work_bytes() : 0;
}

absl::Status Plan::Execute(const void* input, void* output,
                           const Execution& execution) const {
  if (state_->executable == nullptr) return absl::OkStatus();
  runtime::Arguments arguments =
      api::ArgumentsOf(input, state_->input_offset_bytes, output,
                       state_->output_offset_bytes, execution);
  arguments.backward = state_->backward;
  arguments.scale = state_->scale;
  return api::Execute("Plan::Execute", *state_->executable, arguments);
}

std::string Plan::Describe() const {
  return api::Describe(state_->executable.get());
}

PlanCounts CountPlans() { return {plan_count, api::CountExecutables()}; }

const char* Version() { return MORPHO_VERSION; }

}  // namespace morpho
