// What a hipfftHandle points to.

module;

#include <array>
#include <cstddef>
#include <exception>
#include <map>
#include <memory>
#include <new>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "hipfft/hipfftXt.h"
#include "morpho/bricks.h"
#include "morpho/fft.h"

export module morpho.hipfft.handle;

import morpho.hipfft.spread;
import morpho.rocfft.transform;

export namespace morpho::hipfft {

// What is set between hipfftCreate and planning.
struct Settings {
  double scale = 1;
  bool allocates = true;
  std::vector<int> gpus = {};
  const void* mpi_comm = nullptr;
  // From hipfftXtSetDistribution.
  Distribution bricks = {};
  // From hipfftXtSetJITCallback: of the load and the store, with their types.
  std::array<rocfft::LinkedCallback, 2> callbacks = {};
  std::array<int, 2> callback_types = {};
};

// The plans of one transform. None is compiled until it is used.
struct Variants {
  rocfft::Transform transform;
  // By whether it is in place, and whether inverse. Some may be missing.
  std::array<std::array<std::optional<Plan>, 2>, 2> plans = {};
  // Instead of those.
  std::optional<Spread> spread = {};
  // For each GPU.
  std::vector<size_t> work_bytes = {0};
};

// Whether callbacks of the hipfftXtCallbackType `type` are for `transform`.
bool Suits(int type, const rocfft::Transform& transform);

// Whether `handle` has a plan of the hipfftType `type`. One of another would
// run past the ends of the arrays.
bool HasType(hipfftHandle handle, int type);

// Whether a plan of `transform` goes backward for `direction`; nothing if that
// is no direction.
std::optional<bool> IsInverse(const rocfft::Transform& transform,
                              int direction);

// Gives a handle one work area for each GPU.
void SetWorkAreas(hipfftHandle_t& handle, void* const* areas);

// Returns `result`, a failure of this rank's, after telling the ranks that wait
// for its execution.
hipfftResult Refuse(hipfftHandle handle, hipfftResult result);

// Executes a plan that is spread, and waits for it.
hipfftResult ExecuteSpread(hipfftHandle_t& handle, std::array<bool, 3> variant,
                           const std::vector<const void*>& inputs,
                           const std::vector<void*>& outputs);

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
  std::vector<std::shared_ptr<void>> own_work;
  // The stream, the work area and the callbacks.
  morpho::Execution execution;
  // For a plan that is spread: the stream and the work area of each device.
  std::map<int, morpho::DeviceExecution> devices;
  // Of the load and the store.
  std::array<int, 2> callback_types = {HIPFFT_CB_UNDEFINED,
                                       HIPFFT_CB_UNDEFINED};
};
