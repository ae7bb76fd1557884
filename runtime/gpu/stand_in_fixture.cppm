// What the tests against the stand-in HIP share.

module;

#include <cstdlib>

#include "absl/status/status.h"
#include "base/status_macros.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/gpu/stand_in_hip.h"

export module morpho.runtime.gpu.stand_in_fixture;

import morpho.plan;
import morpho.runtime;

export namespace morpho::runtime {

// In place, for the stand-in's current device.
inline assign::Plan PlanOf(plan::Description description) {
  description.in_place = true;
  return assign::Assign(plan::MakeProblem(description).value(),
                        OpenDevice("hip").value()->target(),
                        assign::Strategy::kBalance)
      .value();
}

// Each test gets devices that have just been reset, and must break no rule and
// leak nothing.
class StandInTest : public testing::Test {
 protected:
  void SetUp() override {
    setenv("MORPHO_CACHE_DIR", testing::TempDir().c_str(), /*replace=*/1);
    record = {};
    Reopen();
  }

  void TearDown() override {
    EXPECT_THAT(record.misuses, testing::IsEmpty());
    EXPECT_EQ(record.live_objects, 0);
  }

  void Reopen() {
    for (const int ordinal : {1, 0}) {
      record.current_device = ordinal;
      stand_in::Reset();
      device = OpenDevice("hip").value();
    }
    record.live_objects = 0;
    record.live_bytes = 0;
  }

  // Plans and runs `description` in place, with no work buffer of its own.
  absl::Status Transform(const plan::Description& description,
                         Arguments arguments = {}) {
    MORPHO_ASSIGN_OR_RETURN(const auto executable,
                            Executable::Create(*device, PlanOf(description)));
    MORPHO_ASSIGN_OR_RETURN(
        const Memory data,
        device->Allocate(16 * plan::Product(description.shape)));
    arguments.input = {data.get()};
    arguments.output = {data.get()};
    return executable->Execute(arguments);
  }

  stand_in::Record& record = stand_in::TheRecord();
  Device* device = nullptr;
};

}  // namespace morpho::runtime
