module;

#include <cstdint>
#include <memory>
#include <new>
#include <optional>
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

// Makes `field`, of `problem`, a convolution.
absl::Status AddFilter(const Problem& problem, Domain spectrum,
                       plan::Field& field) {
  if (problem.direction != Direction::kForward)
    return Invalid("a field's convolution is stated by its forward transform");
  if (spectrum != Domain::kComplex && spectrum != Domain::kReal)
    return Invalid(static_cast<int>(spectrum), " is not a domain");
  field.filter = {.real = spectrum == Domain::kReal};
  for (const int axis : field.whole.axes) {
    const int64_t length = field.whole.shape[axis];
    if (field.Shape(plan::Side::kInput)[axis] > length)
      return Invalid("the signal is longer than the period of axis ", axis);
    field.scale /= static_cast<double>(length);
  }
  if (!CheckScale(field.scale, problem.precision).ok() ||
      (field.scale == 0) != (problem.scale == 0))
    return Invalid("the scale ", problem.scale,
                   ", divided by the lengths, is too small for the computing "
                   "precision to hold");
  return absl::OkStatus();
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
    runtime::FieldExecutable::Opener open, std::optional<Domain> spectrum) {
  Communicator* const communicator = distribution.communicator.get();
  const auto own = [&]() -> absl::StatusOr<plan::Field> {
    MORPHO_ASSIGN_OR_RETURN(const runtime::Device* current,
                            runtime::DefaultDevice());
    MORPHO_ASSIGN_OR_RETURN(plan::Field field,
                            FieldOf(problem, distribution, current->ordinal()));
    if (spectrum) MORPHO_RETURN_IF_ERROR(AddFilter(problem, *spectrum, field));
    return field;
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
