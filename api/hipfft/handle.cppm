// What a hipfftHandle points to.

module;

#include <array>
#include <cstddef>
#include <exception>
#include <memory>
#include <new>
#include <optional>

#include "absl/status/status.h"
#include "hipfft/hipfftXt.h"
#include "morpho/fft.h"

export module morpho.hipfft.handle;

import morpho.rocfft.transform;

export namespace morpho::hipfft {

// What is set between hipfftCreate and planning.
struct Settings {
  double scale = 1;
  bool allocates = true;
};

// The plans of one transform. None is compiled until it is used.
struct Variants {
  rocfft::Transform transform;
  // By whether it is in place, and whether inverse. Some may be missing.
  std::array<std::array<std::optional<Plan>, 2>, 2> plans = {};
  size_t work_bytes = 0;
};

// Whether callbacks of the hipfftXtCallbackType `type` are for `transform`.
bool Suits(int type, const rocfft::Transform& transform);

// The result that stands for a failure of planning.
hipfftResult PlanningResult(const absl::Status& status);

// Runs `body`, and lets no exception out.
template <typename Body>
hipfftResult Guarded(Body body) noexcept try {
  return body();
} catch (const std::bad_alloc&) {
  return HIPFFT_ALLOC_FAILED;
} catch (const std::exception&) {
  return HIPFFT_INTERNAL_ERROR;
}

}  // namespace morpho::hipfft

// The header has declared it, outside any module.
export extern "C++" struct hipfftHandle_t {
  morpho::hipfft::Settings settings;
  std::optional<morpho::hipfft::Variants> variants;
  std::shared_ptr<void> own_work;
  // The stream, the work area and the callbacks.
  morpho::Execution execution;
  // Of the load and the store.
  std::array<int, 2> callback_types = {HIPFFT_CB_UNDEFINED,
                                       HIPFFT_CB_UNDEFINED};
};
