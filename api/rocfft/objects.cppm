// What the handles of rocfft.h point to.

module;

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "morpho/bricks.h"
#include "morpho/fft.h"
#include "rocfft/rocfft.h"

export module morpho.rocfft.objects;

import morpho.rocfft.field_transform;
import morpho.rocfft.thrifty_plan;
import morpho.rocfft.transform;

// The header has declared them, outside any module.
export extern "C++" {
  struct rocfft_plan_description_t {
    morpho::rocfft::Array input;
    morpho::rocfft::Array output;
    double scale = 1;
    morpho::Distribution distribution;
  };

  struct rocfft_execution_info_t {
    // Its planes are not set.
    morpho::Execution execution;
    // For plans with fields: what was set while each device was current.
    std::map<int, morpho::DeviceExecution> devices;
  };

  struct rocfft_plan_t {
    morpho::rocfft::Transform transform;
    // It has one of the two.
    std::shared_ptr<morpho::rocfft::ThriftyPlan> plan = {};
    std::optional<morpho::rocfft::FieldTransform> fields = {};
  };

  struct rocfft_brick_t {
    morpho::Brick brick;
  };

  struct rocfft_field_t {
    std::vector<morpho::Brick> bricks;
  };
}
