// What the sources of the stand-in HIP share.

#ifndef MORPHO_RUNTIME_GPU_STAND_IN_STATE_H_
#define MORPHO_RUNTIME_GPU_STAND_IN_STATE_H_

#include <source_location>
#include <span>
#include <type_traits>

#include "runtime/gpu/symbols.h"

namespace morpho::stand_in {

inline constexpr int kInvalidValue = 1;

// 0 if `kept`. Otherwise an error, and `rule` is recorded as broken.
int Require(bool kept, const char* rule,
            std::source_location call = std::source_location::current());

// Whether this process was forked from the one that started the library.
bool IsForked();

// Counts the call, and returns whether it is the one that is to fail.
bool FailsNow(const char* call);

// Counts a call that waits for the device, which a capture may forbid.
int Block(std::source_location call = std::source_location::current());

// Puts work on the stream `handle` that touches the allocations which start at
// `touched`.
int EnqueueOn(void* handle, std::span<const void* const> touched = {});

// Lets all work finish.
void FinishAll();

void DestroyStreamsOf(int device);

extern "C" {
// Declared from Morpho's own table, so that the definitions must agree with it.
#define MORPHO_DECLARE_ONE(member, name, ...) \
  std::type_identity_t<__VA_ARGS__> name;
#define MORPHO_DECLARE_BOTH(member, hip, cuda, ...) \
  MORPHO_DECLARE_ONE(member, hip, __VA_ARGS__)
MORPHO_DRIVER_FUNCTIONS(MORPHO_DECLARE_BOTH)
MORPHO_USER_OBJECT_FUNCTIONS(MORPHO_DECLARE_BOTH)
MORPHO_HIP_FUNCTIONS(MORPHO_DECLARE_ONE)
MORPHO_HSA_FUNCTIONS(MORPHO_DECLARE_ONE)
}

}  // namespace morpho::stand_in

#endif  // MORPHO_RUNTIME_GPU_STAND_IN_STATE_H_
