// A transform of rocFFT's that has a field on one side or both.

module;

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/bricks.h"

export module morpho.rocfft.field_transform;

import morpho.rocfft.transform;

export namespace morpho::rocfft {

// Executes `plan` with what `devices` has by ordinal, and waits for it.
absl::Status ExecuteAndWait(const FieldPlan& plan,
                            const std::vector<const void*>& inputs,
                            const std::vector<void*>& outputs,
                            const std::map<int, DeviceExecution>& devices);

// Stands for an execution that this rank has refused. The other ranks are
// waiting for it, and fail too.
void CallOff(const FieldPlan& plan);

class FieldTransform {
 public:
  // In a single process, a side with no bricks is one array on the current
  // device, or in place the other side's bricks.
  static absl::StatusOr<FieldTransform> Create(const Transform& transform,
                                               Distribution distribution);

  const FieldPlan& plan() const { return plan_; }

  // In place, `outputs` is not read.
  absl::Status Execute(void** inputs, void** outputs,
                       const std::map<int, DeviceExecution>& devices) const;

 private:
  // How many pointers a side takes, and the bytes from each to its first
  // element.
  struct Pointers {
    size_t count = 0;
    int64_t offset = 0;
  };

  FieldTransform(const FieldPlan& plan, std::array<Pointers, 2> sides,
                 bool in_place)
      : plan_(plan), sides_(sides), in_place_(in_place) {}

  FieldPlan plan_;
  std::array<Pointers, 2> sides_;
  bool in_place_;
};

}  // namespace morpho::rocfft
