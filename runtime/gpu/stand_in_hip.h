// A stand-in for HIP's runtime library, with two gfx942 devices whose memory is
// the host's. It runs no kernel, but checks every call, and every launch
// against the notes in its code object. It also stands in front of the real
// hipRTC, so that a compile can be made to fail.

#ifndef MORPHO_RUNTIME_GPU_STAND_IN_HIP_H_
#define MORPHO_RUNTIME_GPU_STAND_IN_HIP_H_

#include <set>
#include <string>
#include <utility>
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
  // The devices that may reach another, and the error that is yet to be
  // fetched.
  std::set<std::pair<int, int>> peers;
  int last_error = 0;
  // The calls that broke one of HIP's rules.
  std::vector<std::string> misuses;
  // Allocations, modules and events that were not given back.
  int live_objects = 0;
  // If positive, the call that counts this down to 0 fails. Allocations,
  // copies, compiles, module loads and launches count. Compiles go on failing
  // until it is set again, as Morpho tries each twice.
  int calls_until_failure = 0;
  // The name of the call that failed so.
  std::string failed;
  int compiles = 0;
  // The calls that allocate, free, load, unload or wait. While `capturing`,
  // each is a misuse unless the thread's capture mode is relaxed.
  int blocking_calls = 0;
  bool capturing = false;
};

Record& TheRecord();

}  // namespace morpho::stand_in

#endif  // MORPHO_RUNTIME_GPU_STAND_IN_HIP_H_
