// FFTW's legacy Fortran interface. Every argument is a pointer, a result is the
// first argument, and the axes of the basic and advanced planners are reversed.

#include <algorithm>
#include <array>
#include <cstdio>

#include "hipfft/hipfftw.h"

namespace {

// Above every rank that plans. A planner refuses a larger one unread.
constexpr int kCapacity = 128;

template <typename Item>
using List = std::array<Item, kCapacity>;

template <typename Item = int>
List<Item> Reversed(const int* rank, const int* items) {
  List<Item> list = {};
  for (int index = 0; index < std::min(*rank, kCapacity); ++index)
    list[index] = static_cast<Item>(items[*rank - 1 - index]);
  return list;
}

// Unlike the others, a guru's dimensions keep their order, and its kinds do
// not.
List<fftw_iodim> Dimensions(const int* rank, const int* lengths,
                            const int* input, const int* output) {
  List<fftw_iodim> list = {};
  for (int index = 0; index < std::min(*rank, kCapacity); ++index)
    list[index] = {lengths[index], input[index], output[index]};
  return list;
}

}  // namespace

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier, readability-identifier-naming): the names are FFTW's.

// The subroutine `name`, as gfortran spells it and as g77 did.
#define MORPHO_SUBROUTINE(F, name, ...) \
  extern "C" [[gnu::alias(#F "_" #name "_")]] void F##_##name##__(__VA_ARGS__); \
  extern "C" void F##_##name##_(__VA_ARGS__)

#define MORPHO_GURU const int* rank, const int* n, const int* is, const int* os, const int* loop_rank, const int* loop_n, const int* loop_is, const int* loop_os
#define MORPHO_DIMENSIONS *rank, Dimensions(rank, n, is, os).data(), *loop_rank, Dimensions(loop_rank, loop_n, loop_is, loop_os).data()
#define MORPHO_SIGN *sign, *flags
#define MORPHO_KINDS Reversed<fftw_r2r_kind>(rank, kinds).data(), *flags

// The subroutines of one kind, whose planners' last parameters are `__VA_ARGS__`
// and whose last arguments are `rest`.
#define MORPHO_KIND(F, P, kind, In, Out, rest, ...) \
  MORPHO_SUBROUTINE(F, plan_##kind, P##_plan* plan, const int* rank, const int* n, In* in, Out* out, __VA_ARGS__) { \
    *plan = P##_plan_##kind(*rank, Reversed(rank, n).data(), in, out, rest); \
  } \
  MORPHO_SUBROUTINE(F, plan_many_##kind, P##_plan* plan, const int* rank, const int* n, const int* howmany, \
                    In* in, const int* inembed, const int* istride, const int* idist, \
                    Out* out, const int* onembed, const int* ostride, const int* odist, __VA_ARGS__) { \
    *plan = P##_plan_many_##kind(*rank, Reversed(rank, n).data(), *howmany, in, Reversed(rank, inembed).data(), *istride, *idist, \
                                 out, Reversed(rank, onembed).data(), *ostride, *odist, rest); \
  } \
  MORPHO_SUBROUTINE(F, plan_guru_##kind, P##_plan* plan, MORPHO_GURU, In* in, Out* out, __VA_ARGS__) { \
    *plan = P##_plan_guru_##kind(MORPHO_DIMENSIONS, in, out, rest); \
  } \
  MORPHO_SUBROUTINE(F, execute_##kind, const P##_plan* plan, In* in, Out* out) { P##_execute_##kind(*plan, in, out); }

// The same for the Fourier planners of one rank.
#define MORPHO_RANKS(F, P, kind, In, Out, rest, ...) \
  MORPHO_SUBROUTINE(F, plan_##kind##_1d, P##_plan* plan, const int* n, In* in, Out* out, __VA_ARGS__) { \
    *plan = P##_plan_##kind##_1d(*n, in, out, rest); \
  } \
  MORPHO_SUBROUTINE(F, plan_##kind##_2d, P##_plan* plan, const int* x, const int* y, In* in, Out* out, __VA_ARGS__) { \
    *plan = P##_plan_##kind##_2d(*y, *x, in, out, rest); \
  } \
  MORPHO_SUBROUTINE(F, plan_##kind##_3d, P##_plan* plan, const int* x, const int* y, const int* z, In* in, Out* out, __VA_ARGS__) { \
    *plan = P##_plan_##kind##_3d(*z, *y, *x, in, out, rest); \
  }

// A split transform, whose arrays are the parameters `__VA_ARGS__` and the arguments `arrays`.
#define MORPHO_SPLIT(F, P, kind, arrays, ...) \
  MORPHO_SUBROUTINE(F, plan_guru_split_##kind, P##_plan* plan, MORPHO_GURU, __VA_ARGS__, const int* flags) { \
    *plan = P##_plan_guru_split_##kind(MORPHO_DIMENSIONS, arrays, *flags); \
  } \
  MORPHO_SUBROUTINE(F, execute_split_##kind, const P##_plan* plan, __VA_ARGS__) { P##_execute_split_##kind(*plan, arrays); }
#define MORPHO_THREE a, b, c
#define MORPHO_FOUR a, b, c, d

#define MORPHO_DEFINE(F, P, R, C) \
  MORPHO_KIND(F, P, dft, C, C, MORPHO_SIGN, const int* sign, const int* flags) \
  MORPHO_KIND(F, P, dft_r2c, R, C, *flags, const int* flags) \
  MORPHO_KIND(F, P, dft_c2r, C, R, *flags, const int* flags) \
  MORPHO_KIND(F, P, r2r, R, R, MORPHO_KINDS, const int* kinds, const int* flags) \
  MORPHO_RANKS(F, P, dft, C, C, MORPHO_SIGN, const int* sign, const int* flags) \
  MORPHO_RANKS(F, P, dft_r2c, R, C, *flags, const int* flags) \
  MORPHO_RANKS(F, P, dft_c2r, C, R, *flags, const int* flags) \
  MORPHO_SPLIT(F, P, dft, MORPHO_FOUR, R* a, R* b, R* c, R* d) \
  MORPHO_SPLIT(F, P, dft_r2c, MORPHO_THREE, R* a, R* b, R* c) \
  MORPHO_SPLIT(F, P, dft_c2r, MORPHO_THREE, R* a, R* b, R* c) \
  MORPHO_SUBROUTINE(F, plan_r2r_1d, P##_plan* plan, const int* n, R* in, R* out, const fftw_r2r_kind* kind, const int* flags) { \
    *plan = P##_plan_r2r_1d(*n, in, out, *kind, *flags); \
  } \
  MORPHO_SUBROUTINE(F, plan_r2r_2d, P##_plan* plan, const int* x, const int* y, R* in, R* out, \
                    const fftw_r2r_kind* of_x, const fftw_r2r_kind* of_y, const int* flags) { \
    *plan = P##_plan_r2r_2d(*y, *x, in, out, *of_y, *of_x, *flags); \
  } \
  MORPHO_SUBROUTINE(F, plan_r2r_3d, P##_plan* plan, const int* x, const int* y, const int* z, R* in, R* out, \
                    const fftw_r2r_kind* of_x, const fftw_r2r_kind* of_y, const fftw_r2r_kind* of_z, const int* flags) { \
    *plan = P##_plan_r2r_3d(*z, *y, *x, in, out, *of_z, *of_y, *of_x, *flags); \
  } \
  MORPHO_SUBROUTINE(F, execute, const P##_plan* plan) { P##_execute(*plan); } \
  MORPHO_SUBROUTINE(F, copy_plan, P##_plan* copy, const P##_plan* plan) { *copy = P##_copy_plan(*plan); } \
  MORPHO_SUBROUTINE(F, destroy_plan, const P##_plan* plan) { P##_destroy_plan(*plan); } \
  MORPHO_SUBROUTINE(F, print_plan, const P##_plan* plan) { P##_print_plan(*plan); std::fflush(stdout); } \
  MORPHO_SUBROUTINE(F, cost, double* cost, const P##_plan* plan) { *cost = P##_cost(*plan); } \
  MORPHO_SUBROUTINE(F, estimate_cost, double* cost, const P##_plan* plan) { *cost = P##_estimate_cost(*plan); } \
  MORPHO_SUBROUTINE(F, flops, const P##_plan* plan, double* add, double* multiply, double* fused) { P##_flops(*plan, add, multiply, fused); } \
  MORPHO_SUBROUTINE(F, set_timelimit, const double* seconds) { P##_set_timelimit(*seconds); } \
  MORPHO_SUBROUTINE(F, cleanup, void) { P##_cleanup(); } \
  MORPHO_SUBROUTINE(F, init_threads, int* succeeded) { *succeeded = P##_init_threads(); } \
  MORPHO_SUBROUTINE(F, plan_with_nthreads, const int* count) { P##_plan_with_nthreads(*count); } \
  MORPHO_SUBROUTINE(F, planner_nthreads, int* count) { *count = P##_planner_nthreads(); } \
  MORPHO_SUBROUTINE(F, cleanup_threads, void) { P##_cleanup_threads(); } \
  MORPHO_SUBROUTINE(F, forget_wisdom, void) { P##_forget_wisdom(); } \
  MORPHO_SUBROUTINE(F, export_wisdom, void (*)(char*, void*), void*) {} \
  MORPHO_SUBROUTINE(F, import_wisdom, int* succeeded, void (*)(int*, void*), void*) { *succeeded = 1; } \
  MORPHO_SUBROUTINE(F, import_system_wisdom, int* succeeded) { *succeeded = P##_import_system_wisdom(); }

MORPHO_DEFINE(dfftw, fftw, double, fftw_complex)
MORPHO_DEFINE(sfftw, fftwf, float, fftwf_complex)

// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier, readability-identifier-naming)
// clang-format on
