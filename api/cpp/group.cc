#include "morpho/group.h"

#include <cstddef>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

import morpho.api.cpp.planning;
import morpho.api.cpp.shared_plans;
import morpho.api.translation;
import morpho.plan;
import morpho.runtime;

namespace morpho {

struct Group::State {
  // Null if no member has anything to do.
  std::shared_ptr<const runtime::Executable> executable;
  bool backward = false;
};

Group::Group(std::shared_ptr<const State> state) : state_(std::move(state)) {}

absl::StatusOr<Group> Group::Create(const GroupProblem& problem) try {
  MORPHO_ASSIGN_OR_RETURN(plan::Group checked, api::GroupOf(problem));
  if (checked.members.empty()) return Group(std::make_shared<State>());
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  MORPHO_ASSIGN_OR_RETURN(
      auto executable,
      api::ExecutableOf(
          *device, api::ScheduleFor(std::move(checked), device->target())));
  if (!problem.compile_on_first_use)
    MORPHO_RETURN_IF_ERROR(executable->Prepare());
  return Group(std::make_shared<State>(
      std::move(executable), problem.direction == Direction::kInverse));
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("the host has too little memory to plan");
}

size_t Group::work_bytes() const {
  return state_->executable != nullptr ? state_->executable->work_bytes() : 0;
}

absl::Status Group::Execute(const void* input, void* output,
                            const Execution& execution) const {
  if (state_->executable == nullptr) return absl::OkStatus();
  runtime::Arguments arguments =
      api::ArgumentsOf(input, 0, output, 0, execution);
  arguments.backward = state_->backward;
  return api::Execute("Group::Execute", *state_->executable, arguments);
}

std::string Group::Describe() const {
  return state_->executable != nullptr ? api::Describe(state_->executable.get())
                                       : "an empty group: nothing to do\n";
}

}  // namespace morpho
