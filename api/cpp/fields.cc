module;

#include <memory>
#include <new>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/bricks.h"
#include "morpho/fft.h"

module morpho.api.cpp.fields;

import morpho.api.cpp.communicator;
import morpho.api.cpp.planning;
import morpho.api.cpp.shared_plans;
import morpho.api.translation;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.bricks.gathering;

namespace morpho::api {
namespace {

// Other processes are waiting, so not even a lack of memory may end a step
// early.
template <typename Step>
auto Together(Communicator* communicator, Step step) -> decltype(step()) {
  decltype(step()) result;
  try {
    result = step();
  } catch (const std::bad_alloc&) {
    result =
        absl::ResourceExhaustedError("the host has too little memory to plan");
  }
  if (communicator != nullptr)
    MORPHO_RETURN_IF_ERROR(communicator->Agree(result.status()));
  return result;
}

absl::StatusOr<std::shared_ptr<const runtime::Executable>> PlanLocally(
    const Problem& problem, runtime::Device& device,
    const plan::Problem& local) {
  MORPHO_ASSIGN_OR_RETURN(const Request request,
                          RequestOf(problem, local, device.target()));
  MORPHO_ASSIGN_OR_RETURN(auto executable, ExecutableFor(device, request));
  if (!problem.compile_on_first_use)
    MORPHO_RETURN_IF_ERROR(executable->Prepare());
  return executable;
}

}  // namespace

absl::StatusOr<plan::Field> FieldOf(const Problem& problem,
                                    const Distribution& distribution,
                                    int current) {
  MORPHO_ASSIGN_OR_RETURN(plan::Description description,
                          DescriptionOf(WithOneItem(problem)));
  if (problem.input.offset != 0 || problem.output.offset != 0)
    return Invalid("a field has no offsets: each brick has its own pointer");
  if (problem.work_limit)
    return Invalid(
        "a field takes no limit on work memory, which its exchanges decide");
  MORPHO_ASSIGN_OR_RETURN(
      plan::Field field,
      plan::MakeField(std::move(description), problem.scale));
  field.whole.shape = problem.shape;
  for (const auto& [given, bricks] :
       {std::pair(&distribution.input, &field.bricks.input),
        std::pair(&distribution.output, &field.bricks.output)}) {
    for (const Brick& brick : *given) {
      bricks->push_back(
          {{brick.lower, brick.upper},
           {0, brick.device == kCurrentDevice ? current : brick.device},
           static_cast<int>(bricks->size()),
           brick.strides});
    }
  }
  return field;
}

absl::StatusOr<std::unique_ptr<runtime::FieldExecutable>> FieldExecutableFor(
    const Problem& problem, const Distribution& distribution,
    runtime::FieldExecutable::Opener open) {
  Communicator* const communicator = distribution.communicator.get();
  const auto own = [&]() -> absl::StatusOr<plan::Field> {
    MORPHO_ASSIGN_OR_RETURN(const runtime::Device* current,
                            runtime::DefaultDevice());
    return FieldOf(problem, distribution, current->ordinal());
  };
  MORPHO_ASSIGN_OR_RETURN(plan::Field field, Together(communicator, own));
  if (communicator != nullptr) {
    MORPHO_ASSIGN_OR_RETURN(
        field,
        runtime::GatherField(field, problem.direction == Direction::kInverse,
                             *communicator));
  }
  return Together(
      communicator,
      [&]() -> absl::StatusOr<std::unique_ptr<runtime::FieldExecutable>> {
        MORPHO_ASSIGN_OR_RETURN(
            plan::Itinerary itinerary,
            plan::ItineraryOf(
                field, communicator != nullptr ? communicator->rank() : 0));
        if (runtime::Logs(runtime::Topic::kPlan))
          runtime::Log(runtime::Topic::kPlan, plan::ToString(itinerary));
        return runtime::FieldExecutable::Create(
            std::move(itinerary), open,
            [&](runtime::Device& device, const plan::Problem& local) {
              return PlanLocally(problem, device, local);
            },
            distribution.communicator);
      });
}

}  // namespace morpho::api
