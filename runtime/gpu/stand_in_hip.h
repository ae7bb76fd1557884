// A stand-in for HIP's runtime library and the part of HSA behind it, with two
// devices whose memory is the host's. It runs no kernel, but checks every call,
// every launch against the notes in its code object, and that launches on
// different streams are ordered where they share memory. It also stands in
// front of the real hipRTC, so that a compile can be made to fail. As with HIP,
// a second copy in a process finds no device, and a forked child's work is
// never done.

#ifndef MORPHO_RUNTIME_GPU_STAND_IN_HIP_H_
#define MORPHO_RUNTIME_GPU_STAND_IN_HIP_H_

#include <cstddef>
#include <cstdint>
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

// What the devices report; by default, what an MI300A does.
struct Card {
  std::string architecture = "gfx942:sramecc+:xnack-";
  int wave_size = 64;
  int units = 228;
  int lds_bytes = 64 << 10;
  unsigned second_cache_bytes = 4 << 20;
  unsigned third_cache_bytes = 256 << 20;
  unsigned dies = 6;
  bool integrated = true;
};

// What the library has seen, and how it is to behave. It is not thread-safe.
struct Record {
  Card card;
  int current_device = 0;
  std::vector<Launch> launches;
  // The devices that may reach another, and the error that is yet to be
  // fetched, which as in ROCm 7 stays until it is.
  std::set<std::pair<int, int>> peers;
  int last_error = 0;
  // The calls that broke one of HIP's rules.
  std::vector<std::string> misuses;
  // Allocations, modules and events that were not given back.
  int live_objects = 0;
  size_t live_bytes = 0;
  // An allocation fails that would take `live_bytes` past this.
  size_t memory_bytes = SIZE_MAX;
  // If so, a launch is not done until something waits for it.
  bool busy = false;
  // If so, no stream or event can be waited for during a capture, in any mode;
  // no instance holds its graph's user objects; and the type of unknown memory
  // may not be asked.
  bool is_rocm_6_0 = false;
  // What starting it returns.
  int start_error = 0;
  // Which chips Clang refuses when one is named behind hipRTC's back.
  enum class Refused { kUnknown, kUnlessTripleIsGiven, kAll };
  Refused refused_chips = Refused::kUnknown;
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

// For tests in Python: `memory_bytes`, `live_bytes`, and the count of misuses.
extern "C" void StandInSetMemory(size_t bytes);
extern "C" size_t StandInLiveBytes();
extern "C" size_t StandInMisuses();

// The stand-in's SPIR-V is this, and then bitcode.
inline constexpr char kSpirvMagic[] = "\x03\x02\x23\x07";

// As hipDeviceReset: the current device loses its memory and its streams, whose
// addresses are given out again.
void Reset();

}  // namespace morpho::stand_in

#endif  // MORPHO_RUNTIME_GPU_STAND_IN_HIP_H_
