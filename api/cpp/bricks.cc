#include "morpho/bricks.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "base/status_macros.h"
#include "morpho/devices.h"
#include "morpho/fft.h"

import morpho.api.cpp.fields;
import morpho.plan;
import morpho.plan.bricks;
import morpho.runtime;
import morpho.runtime.bricks.field_executable;

namespace morpho {
namespace {

int OrdinalOf(int device) {
  return device == kCurrentDevice ? CurrentDevice().value_or(device) : device;
}

}  // namespace

absl::StatusOr<Distribution> SplitEvenly(const Problem& problem,
                                         const std::vector<int>& devices,
                                         std::optional<int> input_axis,
                                         std::optional<int> output_axis) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Field field,
                          api::FieldOf(problem, {}, 0));
  if (devices.empty())
    return Invalid("there are no devices to split the field over");
  const int rank = static_cast<int>(problem.shape.size());
  Distribution distribution;
  int axis = plan::UsualAxis(field);
  for (const plan::Side side : {plan::Side::kInput, plan::Side::kOutput}) {
    const bool input = side == plan::Side::kInput;
    axis = (input ? input_axis : output_axis).value_or(axis);
    if (axis < -rank || axis >= rank)
      return Invalid("axis ", axis, " is out of range for rank ", rank);
    const plan::Cuboid whole = plan::Cuboid::Whole(field.Shape(side));
    std::vector<Brick>& bricks =
        input ? distribution.input : distribution.output;
    for (const plan::Cuboid& slab : plan::Slabs(
             whole, (axis + rank) % rank, static_cast<int>(devices.size())))
      bricks.push_back({slab.lower, slab.upper, {}, devices[bricks.size()]});
  }
  return distribution;
}

struct FieldPlan::State {
  static absl::StatusOr<FieldPlan> Create(std::string_view name,
                                          const Problem& problem,
                                          const Distribution& distribution,
                                          std::optional<Domain> spectrum) {
    auto executable = api::FieldExecutableFor(
        problem, distribution,
        [](int ordinal) { return runtime::DefaultDevice(ordinal); }, spectrum);
    runtime::Log(
        runtime::Topic::kTrace,
        absl::StrFormat("%s::Create(shape {%s}, %d and %d bricks): %s", name,
                        absl::StrJoin(problem.shape, ", "),
                        distribution.input.size(), distribution.output.size(),
                        executable.status().ToString()));
    MORPHO_RETURN_IF_ERROR(executable.status());
    return FieldPlan(std::make_shared<State>(
        *std::move(executable), problem.direction == Direction::kInverse));
  }

  absl::Status Execute(std::string_view name, runtime::FieldArguments arguments,
                       absl::Span<const DeviceExecution> devices) const {
    arguments.backward = backward;
    for (const auto& [device, stream, work, bytes] : devices) {
      arguments.devices[OrdinalOf(device)] = {
          stream, static_cast<std::byte*>(work),
          static_cast<int64_t>(
              std::min<size_t>(bytes, std::numeric_limits<int64_t>::max()))};
    }
    absl::Status status = executable->Execute(std::move(arguments));
    if (runtime::Logs(runtime::Topic::kTrace))
      runtime::Log(runtime::Topic::kTrace,
                   absl::StrCat(name, "::Execute: ", status.ToString()));
    return status;
  }

  std::unique_ptr<runtime::FieldExecutable> executable;
  bool backward;
};

FieldPlan::FieldPlan(std::shared_ptr<const State> state)
    : state_(std::move(state)) {}

absl::StatusOr<FieldPlan> FieldPlan::Create(const Problem& problem,
                                            const Distribution& distribution) {
  return State::Create("FieldPlan", problem, distribution, std::nullopt);
}

std::vector<int> FieldPlan::devices() const {
  std::vector<int> ordinals;
  for (const auto& [ordinal, bytes] :
       state_->executable->itinerary().work_bytes)
    ordinals.push_back(ordinal);
  return ordinals;
}

size_t FieldPlan::work_bytes(int device) const {
  return state_->executable->work_bytes(OrdinalOf(device));
}

absl::Status FieldPlan::Execute(
    absl::Span<const void* const> inputs, absl::Span<void* const> outputs,
    absl::Span<const DeviceExecution> devices) const {
  return state_->Execute("FieldPlan", {inputs, outputs}, devices);
}

std::string FieldPlan::Describe() const {
  return plan::ToString(state_->executable->itinerary());
}

absl::StatusOr<FieldConvolution> FieldConvolution::Create(
    const Problem& problem, const Distribution& distribution,
    Domain spectrum_domain) {
  MORPHO_ASSIGN_OR_RETURN(
      const FieldPlan plan,
      FieldPlan::State::Create("FieldConvolution", problem, distribution,
                               spectrum_domain));
  return FieldConvolution(plan);
}

absl::Status FieldConvolution::Execute(
    absl::Span<const void* const> inputs, absl::Span<const void* const> spectra,
    absl::Span<void* const> outputs,
    absl::Span<const DeviceExecution> devices) const {
  return plan_.state_->Execute(
      "FieldConvolution",
      {.inputs = inputs, .outputs = outputs, .spectra = spectra}, devices);
}

}  // namespace morpho
