// A stand-in for HIP's runtime library, with two gfx942 devices whose memory is
// the host's. It runs no kernel, but checks every call, and every launch
// against the notes in its code object.

#ifndef MORPHO_RUNTIME_GPU_STAND_IN_HIP_H_
#define MORPHO_RUNTIME_GPU_STAND_IN_HIP_H_

#include <string>
#include <vector>

namespace morpho::stand_in {

struct Launch {
  int device = 0;
  void* stream = nullptr;
  unsigned groups = 0;
  // The bytes of each parameter.
  std::vector<std::string> parameters;
};

// What the library has seen. It is not thread-safe.
struct Record {
  int current_device = 0;
  std::vector<Launch> launches;
  // The calls that broke one of HIP's rules.
  std::vector<std::string> misuses;
  // Allocations, modules and events that were not given back.
  int live_objects = 0;
  // If positive, the call that counts this down to 0 fails. Allocations,
  // copies, module loads and launches count.
  int calls_until_failure = 0;
};

Record& TheRecord();

}  // namespace morpho::stand_in

#endif  // MORPHO_RUNTIME_GPU_STAND_IN_HIP_H_
