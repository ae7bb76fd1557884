// What the handles of rocfft.h point to.

module;

#include "morpho/fft.h"
#include "rocfft/rocfft.h"

export module morpho.rocfft.objects;

import morpho.rocfft.transform;

// The header has declared them, outside any module.
export extern "C++" {
  struct rocfft_plan_description_t {
    morpho::rocfft::Array input;
    morpho::rocfft::Array output;
    double scale = 1;
  };

  struct rocfft_execution_info_t {
    // Its planes are not set.
    morpho::Execution execution;
  };

  struct rocfft_plan_t {
    morpho::rocfft::Transform transform;
    morpho::Plan plan;
  };
}
