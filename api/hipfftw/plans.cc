// The functions of FFTW that take a plan.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>

#include "absl/status/status.h"
#include "hipfft/hipfftw.h"

import morpho.hipfftw.transform;

using morpho::hipfftw::Planes;
using morpho::hipfftw::Transform;

namespace {

// FFTW's interface has no other way to tell that the output is not written.
void Complain(const char* cause) {
  std::fprintf(stderr, "hipfftw: a transform failed: %s\n", cause);
}

template <typename... Arrays>
void Execute(void* plan, const Arrays&... arrays) noexcept try {
  if (plan == nullptr) return Complain("the plan is null");
  const absl::Status status = static_cast<Transform*>(plan)->Execute(arrays...);
  if (!status.ok()) Complain(status.ToString().c_str());
} catch (const std::exception& exception) {
  Complain(exception.what());
}

char* Describe(void* plan) noexcept try {
  return strdup(
      plan != nullptr ? static_cast<Transform*>(plan)->Describe().c_str() : "");
} catch (const std::exception&) {
  return nullptr;
}

void CountOwners(void* plan, int more) {
  auto* const transform = static_cast<Transform*>(plan);
  if (transform == nullptr) return;
  const auto owners = transform->owners += more;
  if (owners == 0) delete transform;
}

void Print(void* plan, FILE* file) {
  char* const text = Describe(plan);
  if (text != nullptr && file != nullptr) std::fputs(text, file);
  std::free(text);
}

}  // namespace

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.

#define MORPHO_DEFINE(P, R, C) \
  void P##_execute(P##_plan plan) { Execute(plan); } \
  void P##_execute_dft(P##_plan plan, C* in, C* out) { Execute(plan, Planes{in}, Planes{out}); } \
  void P##_execute_dft_r2c(P##_plan plan, R* in, C* out) { Execute(plan, Planes{in}, Planes{out}); } \
  void P##_execute_dft_c2r(P##_plan plan, C* in, R* out) { Execute(plan, Planes{in}, Planes{out}); } \
  void P##_execute_r2r(P##_plan plan, R* in, R* out) { Execute(plan, Planes{in}, Planes{out}); } \
  void P##_execute_split_dft(P##_plan plan, R* ri, R* ii, R* ro, R* io) { Execute(plan, Planes{ri, ii}, Planes{ro, io}); } \
  void P##_execute_split_dft_r2c(P##_plan plan, R* in, R* ro, R* io) { Execute(plan, Planes{in}, Planes{ro, io}); } \
  void P##_execute_split_dft_c2r(P##_plan plan, R* ri, R* ii, R* out) { Execute(plan, Planes{ri, ii}, Planes{out}); } \
  P##_plan P##_copy_plan(P##_plan plan) { return CountOwners(plan, 1), plan; } \
  void P##_destroy_plan(P##_plan plan) { CountOwners(plan, -1); } \
  void P##_print_plan(P##_plan plan) { Print(plan, stdout); } \
  void P##_fprint_plan(P##_plan plan, FILE* file) { Print(plan, file); } \
  char* P##_sprint_plan(P##_plan plan) { return Describe(plan); }

MORPHO_DEFINE(fftw, double, fftw_complex)
MORPHO_DEFINE(fftwf, float, fftwf_complex)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
