#include "morpho/fft.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <new>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tools/status_macros.h"

import morpho.api.translation;
import morpho.api.tuning_file;
import morpho.plan;
import morpho.runtime;

namespace morpho {
namespace {

// A null pointer stays null, so that it is reported as such.
template <typename Void>
Void* Advance(Void* pointer, int64_t bytes) {
  using Byte =
      std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
  return pointer == nullptr ? nullptr : static_cast<Byte*>(pointer) + bytes;
}

}  // namespace

struct Plan::State {
  std::shared_ptr<const runtime::Executable> executable;
  bool backward;
  double scale;
  int64_t input_offset_bytes;
  int64_t output_offset_bytes;
};

Plan::Plan(std::shared_ptr<const State> state) : state_(std::move(state)) {}

absl::StatusOr<Plan> Plan::Create(const Problem& problem) try {
  // A bad problem is reported as such even where there is no device.
  MORPHO_RETURN_IF_ERROR(api::Canonical(problem).status());
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  MORPHO_ASSIGN_OR_RETURN(assign::Schedule schedule,
                          api::ScheduleFor(problem, device->target()));
  MORPHO_ASSIGN_OR_RETURN(auto executable, runtime::Executable::Create(
                                               *device, std::move(schedule)));
  return Plan(std::make_shared<State>(State{
      std::move(executable), problem.direction == Direction::kInverse,
      problem.scale,
      problem.input.offset * api::ElementBytes(problem, plan::Side::kInput),
      problem.output.offset *
          api::ElementBytes(problem, plan::Side::kOutput)}));
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("the host has too little memory to plan");
}

size_t Plan::work_bytes() const {
  return state_->executable->schedule().work_bytes();
}

absl::Status Plan::Execute(const void* input, void* output,
                           const Execution& execution) const {
  return state_->executable->Execute(
      {.input = {Advance(input, state_->input_offset_bytes),
                 Advance(execution.input_imaginary,
                         state_->input_offset_bytes)},
       .output = {Advance(output, state_->output_offset_bytes),
                  Advance(execution.output_imaginary,
                          state_->output_offset_bytes)},
       .backward = state_->backward,
       .scale = state_->scale,
       .stream = execution.stream,
       .work = execution.work,
       .work_bytes = static_cast<int64_t>(std::min<size_t>(
           execution.work_bytes, std::numeric_limits<int64_t>::max()))});
}

std::string Plan::Describe() const {
  const runtime::Executable& executable = *state_->executable;
  // Only compiling can fail, and that is not asked for.
  return runtime::Report(executable.schedule(), executable.device().target(),
                         {})
      .value_or("");
}

}  // namespace morpho
