// A stand-in for CUDA's driver that has one device, and does nothing with it.

#include <string_view>

#include "runtime/gpu/symbols.h"

// The convention of calls lets a function ignore its other arguments.
#define MORPHO_DEFINE_ONE(member, name, ...)                      \
  extern "C" int name(int* first) {                               \
    if (std::string_view(#member) == "count_devices") *first = 1; \
    return 0;                                                     \
  }
#define MORPHO_DEFINE_BOTH(member, hip, cuda, ...) \
  MORPHO_DEFINE_ONE(member, cuda)

MORPHO_DRIVER_FUNCTIONS(MORPHO_DEFINE_BOTH)
MORPHO_USER_OBJECT_FUNCTIONS(MORPHO_DEFINE_BOTH)
MORPHO_CUDA_FUNCTIONS(MORPHO_DEFINE_ONE)
