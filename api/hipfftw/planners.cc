// FFTW's planners. In the macros P is a prefix, and R and C are its real and
// complex numbers.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <type_traits>

#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "hipfft/hipfftw.h"
#include "morpho/fft.h"

import morpho.hipfftw.transform;

namespace morpho::hipfftw {
namespace {

template <typename Real>
constexpr Precision kPrecision =
    std::is_same_v<Real, double> ? Precision::kF64 : Precision::kF32;

// The types of the arrays tell the kind of transform.
template <typename Real>
Request Of(Real (*input)[2], Real (*output)[2], int sign, unsigned flags) {
  return {kPrecision<Real>, Kind::kComplex, {input}, {output}, flags, sign};
}
template <typename Real>
Request Of(Real* input, Real (*output)[2], unsigned flags) {
  return {kPrecision<Real>, Kind::kRealToComplex, {input}, {output}, flags};
}
template <typename Real>
Request Of(Real (*input)[2], Real* output, unsigned flags) {
  return {kPrecision<Real>, Kind::kComplexToReal, {input}, {output}, flags};
}
template <typename Real>
Request Of(Real* input, Real* output, const fftw_r2r_kind* kinds,
           unsigned flags) {
  return {kPrecision<Real>,
          Kind::kRealToReal,
          {input},
          {output},
          flags,
          FFTW_FORWARD,
          kinds};
}

template <typename Real>
Request Split(Kind kind, Planes input, Planes output, unsigned flags) {
  return {kPrecision<Real>, kind,    input,         output, flags,
          FFTW_FORWARD,     nullptr, /*split=*/true};
}

// `where` is for DimensionsOf().
template <typename Handle, typename... Where>
Handle Make(const Request& request, Where... where) noexcept try {
  auto transform = [&]() -> absl::StatusOr<std::unique_ptr<Transform>> {
    MORPHO_ASSIGN_OR_RETURN(const Dimensions dimensions,
                            DimensionsOf(request, where...));
    return Transform::Create(request, dimensions);
  }();
  if (transform.ok()) return reinterpret_cast<Handle>(transform->release());
  if (std::getenv("HIPFFTW_LOG_EXCEPTIONS") != nullptr)
    absl::FPrintF(stderr, "hipfftw: no plan: %s\n",
                  transform.status().message());
  return nullptr;
} catch (const std::exception&) {
  return nullptr;
}

}  // namespace
}  // namespace morpho::hipfftw

using morpho::hipfftw::Embedding;
using morpho::hipfftw::Kind;
using morpho::hipfftw::Make;
using morpho::hipfftw::Of;
using morpho::hipfftw::Split;

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.

// The planners of one kind, whose last parameters are `__VA_ARGS__` and whose
// last arguments are `rest`.
#define MORPHO_PLANNERS(P, kind, In, Out, rest, ...) \
  P##_plan P##_plan_##kind(int rank, const int* n, In* in, Out* out, __VA_ARGS__) { \
    return Make<P##_plan>(Of(in, out, rest), rank, n); \
  } \
  P##_plan P##_plan_many_##kind(int rank, const int* n, int howmany, In* in, const int* inembed, int istride, int idist, \
                                Out* out, const int* onembed, int ostride, int odist, __VA_ARGS__) { \
    return Make<P##_plan>(Of(in, out, rest), rank, n, howmany, Embedding{inembed, istride, idist}, Embedding{onembed, ostride, odist}); \
  } \
  P##_plan P##_plan_guru_##kind(MORPHO_GURU(fftw_iodim), In* in, Out* out, __VA_ARGS__) { \
    return Make<P##_plan>(Of(in, out, rest), rank, dims, loop_rank, loops); \
  } \
  P##_plan P##_plan_guru64_##kind(MORPHO_GURU(fftw_iodim64), In* in, Out* out, __VA_ARGS__) { \
    return Make<P##_plan>(Of(in, out, rest), rank, dims, loop_rank, loops); \
  }
#define MORPHO_GURU(D) int rank, const D* dims, int loop_rank, const D* loops
#define MORPHO_SIGN sign, flags
#define MORPHO_KINDS kinds, flags

// The same for the Fourier planners of one rank.
#define MORPHO_RANKS(P, kind, In, Out, rest, ...) \
  P##_plan P##_plan_##kind##_1d(int n, In* in, Out* out, __VA_ARGS__) { \
    return P##_plan_##kind(1, &n, in, out, rest); \
  } \
  P##_plan P##_plan_##kind##_2d(int n0, int n1, In* in, Out* out, __VA_ARGS__) { \
    return P##_plan_##kind(2, std::array{n0, n1}.data(), in, out, rest); \
  } \
  P##_plan P##_plan_##kind##_3d(int n0, int n1, int n2, In* in, Out* out, __VA_ARGS__) { \
    return P##_plan_##kind(3, std::array{n0, n1, n2}.data(), in, out, rest); \
  }

// G begins the names of the gurus whose dimensions are D.
#define MORPHO_SPLIT_PLANNERS(P, G, D, R) \
  P##_plan P##_##G##_split_dft(MORPHO_GURU(D), R* ri, R* ii, R* ro, R* io, unsigned flags) { \
    return Make<P##_plan>(Split<R>(Kind::kComplex, {ri, ii}, {ro, io}, flags), rank, dims, loop_rank, loops); \
  } \
  P##_plan P##_##G##_split_dft_r2c(MORPHO_GURU(D), R* in, R* ro, R* io, unsigned flags) { \
    return Make<P##_plan>(Split<R>(Kind::kRealToComplex, {in}, {ro, io}, flags), rank, dims, loop_rank, loops); \
  } \
  P##_plan P##_##G##_split_dft_c2r(MORPHO_GURU(D), R* ri, R* ii, R* out, unsigned flags) { \
    return Make<P##_plan>(Split<R>(Kind::kComplexToReal, {ri, ii}, {out}, flags), rank, dims, loop_rank, loops); \
  }

#define MORPHO_DEFINE(P, R, C) \
  MORPHO_PLANNERS(P, dft, C, C, MORPHO_SIGN, int sign, unsigned flags) \
  MORPHO_PLANNERS(P, dft_r2c, R, C, flags, unsigned flags) \
  MORPHO_PLANNERS(P, dft_c2r, C, R, flags, unsigned flags) \
  MORPHO_PLANNERS(P, r2r, R, R, MORPHO_KINDS, const fftw_r2r_kind* kinds, unsigned flags) \
  MORPHO_RANKS(P, dft, C, C, MORPHO_SIGN, int sign, unsigned flags) \
  MORPHO_RANKS(P, dft_r2c, R, C, flags, unsigned flags) \
  MORPHO_RANKS(P, dft_c2r, C, R, flags, unsigned flags) \
  MORPHO_SPLIT_PLANNERS(P, plan_guru, fftw_iodim, R) \
  MORPHO_SPLIT_PLANNERS(P, plan_guru64, fftw_iodim64, R) \
  P##_plan P##_plan_r2r_1d(int n, R* in, R* out, fftw_r2r_kind kind, unsigned flags) { \
    return P##_plan_r2r(1, &n, in, out, &kind, flags); \
  } \
  P##_plan P##_plan_r2r_2d(int n0, int n1, R* in, R* out, fftw_r2r_kind kind0, fftw_r2r_kind kind1, unsigned flags) { \
    return P##_plan_r2r(2, std::array{n0, n1}.data(), in, out, std::array{kind0, kind1}.data(), flags); \
  } \
  P##_plan P##_plan_r2r_3d(int n0, int n1, int n2, R* in, R* out, fftw_r2r_kind kind0, fftw_r2r_kind kind1, \
                           fftw_r2r_kind kind2, unsigned flags) { \
    return P##_plan_r2r(3, std::array{n0, n1, n2}.data(), in, out, std::array{kind0, kind1, kind2}.data(), flags); \
  }

MORPHO_DEFINE(fftw, double, fftw_complex)
MORPHO_DEFINE(fftwf, float, fftwf_complex)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
