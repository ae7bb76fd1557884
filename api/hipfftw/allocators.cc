// FFTW's allocators.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <map>
#include <memory>
#include <mutex>

#include "absl/base/no_destructor.h"
#include "absl/strings/numbers.h"
#include "hipfft/hipfftw.h"
#include "morpho/devices.h"

import morpho.base.forks;

namespace {

constexpr size_t kAlignment = 64;
// Pointers that agree in this can stand for each other in a plan.
constexpr int kWidestElement = 16;

struct Pinned {
  morpho::Mutex mutex;
  std::map<void*, std::shared_ptr<void>> blocks;
};

Pinned& ThePinned() {
  static absl::NoDestructor<Pinned> pinned;
  return *pinned;
}

bool IsWithin(size_t bytes, const char* variable) {
  const char* const text = std::getenv(variable);
  size_t limit = 0;
  return text == nullptr || !absl::SimpleAtoi(text, &limit) || bytes <= limit;
}

void* Allocate(size_t count, size_t element_bytes) noexcept try {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_bytes, &bytes) ||
      bytes > PTRDIFF_MAX)
    return nullptr;
  if (IsWithin(bytes, "HIPFFTW_BYTE_SIZE_LIMIT_PINNED_HOST_ALLOC")) {
    if (const auto block =
            morpho::AllocatePinnedMemory(bytes).value_or(nullptr)) {
      const std::scoped_lock lock(ThePinned().mutex);
      ThePinned().blocks[block.get()] = block;
      return block.get();
    }
  }
  return IsWithin(bytes, "HIPFFTW_BYTE_SIZE_LIMIT_PAGEABLE_HOST_ALLOC")
             ? std::aligned_alloc(kAlignment,
                                  (bytes / kAlignment + 1) * kAlignment)
             : nullptr;
} catch (const std::exception&) {
  return nullptr;
}

void Free(void* memory) {
  const std::scoped_lock lock(ThePinned().mutex);
  if (ThePinned().blocks.erase(memory) == 0) std::free(memory);
}

}  // namespace

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.

#define MORPHO_DEFINE(P, R, C) \
  void* P##_malloc(size_t bytes) { return Allocate(bytes, 1); } \
  R* P##_alloc_real(size_t count) { return static_cast<R*>(Allocate(count, sizeof(R))); } \
  C* P##_alloc_complex(size_t count) { return static_cast<C*>(Allocate(count, sizeof(C))); } \
  void P##_free(void* memory) { Free(memory); } \
  int P##_alignment_of(R* place) { return static_cast<int>(reinterpret_cast<uintptr_t>(place) % kWidestElement); }

MORPHO_DEFINE(fftw, double, fftw_complex)
MORPHO_DEFINE(fftwf, float, fftwf_complex)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
