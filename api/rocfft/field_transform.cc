module;

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/bricks.h"
#include "morpho/devices.h"
#include "morpho/fft.h"

module morpho.rocfft.field_transform;

namespace morpho::rocfft {
namespace {

int64_t SignedProduct(int64_t left, int64_t right) {
  return Signed(SaturatedProduct(left, right));
}

// The other side of `brick` in the same memory.
Brick InPlace(Brick brick, const Transform& transform, bool input) {
  if (!transform.is_real() || brick.upper.empty()) return brick;
  brick.upper.back() = ShapeOf(transform, input).back();
  for (size_t axis = 0; axis + 1 < brick.strides.size(); ++axis)
    brick.strides[axis] = IsReal(transform, input)
                              ? SignedProduct(brick.strides[axis], 2)
                              : brick.strides[axis] / 2;
  return brick;
}

}  // namespace

absl::Status ExecuteAndWait(const FieldPlan& plan,
                            const std::vector<const void*>& inputs,
                            const std::vector<void*>& outputs,
                            const std::map<int, DeviceExecution>& devices) {
  std::vector<DeviceExecution> executions;
  for (const int device : plan.devices()) {
    executions.push_back(devices.contains(device) ? devices.at(device)
                                                  : DeviceExecution());
    executions.back().device = device;
  }
  absl::Status status = plan.Execute(inputs, outputs, executions);
  for (const DeviceExecution& each : executions)
    status.Update(Synchronize(each.stream, each.device));
  return status;
}

void CallOff(const FieldPlan& plan) {
  // No device has this ordinal, so the call fails even on a rank with no
  // bricks.
  plan.Execute({}, {}, {{.device = kCurrentDevice - 1}}).IgnoreError();
}

absl::StatusOr<FieldTransform> FieldTransform::Create(
    const Transform& transform, Distribution distribution) {
  Problem problem = ProblemOf(transform);
  std::array<Pointers, 2> sides;
  for (const bool input : {true, false}) {
    std::vector<Brick>& bricks =
        input ? distribution.input : distribution.output;
    Layout& layout = input ? problem.input : problem.output;
    if (bricks.empty() && problem.in_place) {
      for (const Brick& other :
           input ? distribution.output : distribution.input)
        bricks.push_back(InPlace(other, transform, input));
    } else if (bricks.empty() && distribution.communicator == nullptr) {
      bricks = {{std::vector<int64_t>(problem.shape.size()),
                 ShapeOf(transform, input), layout.strides}};
      sides[!input].offset =
          SignedProduct(layout.offset, ElementBytes(transform, input));
    }
    sides[!input].count = bricks.size();
    layout = {.planar = layout.planar};
  }
  MORPHO_ASSIGN_OR_RETURN(const FieldPlan plan,
                          FieldPlan::Create(problem, distribution));
  return FieldTransform(plan, sides, problem.in_place);
}

absl::Status FieldTransform::Execute(
    void** inputs, void** outputs,
    const std::map<int, DeviceExecution>& devices) const {
  // What is missing is left for the plan to refuse, on all ranks.
  const auto list = [](void** buffers, size_t count, int64_t offset) {
    std::vector<void*> pointers;
    for (size_t index = 0; buffers != nullptr && index < count; ++index)
      pointers.push_back(buffers[index] != nullptr
                             ? static_cast<std::byte*>(buffers[index]) + offset
                             : nullptr);
    return pointers;
  };
  const auto& [input, output] = sides_;
  const std::vector<void*> from = list(inputs, input.count, input.offset);
  return ExecuteAndWait(
      plan_, {from.begin(), from.end()},
      in_place_ ? list(inputs, std::min(input.count, output.count), 0)
                : list(outputs, output.count, output.offset),
      devices);
}

}  // namespace morpho::rocfft
