// The functions of FFTW that mean nothing here: no plan needs wisdom or
// threads.

#include <cstdio>
#include <cstring>

#include "hipfft/hipfftw.h"

// clang-format off

#define MORPHO_DEFINE(P) \
  const char P##_version[] = "fftw-3.3.10-morpho"; \
  const char P##_cc[] = "hipRTC"; \
  const char P##_codelet_optim[] = ""; \
  double P##_cost(P##_plan) { return 0; } \
  double P##_estimate_cost(P##_plan) { return 0; } \
  void P##_flops(P##_plan, double* add, double* multiply, double* fused) { *add = *multiply = *fused = 0; } \
  void P##_set_timelimit(double) {} \
  void P##_cleanup() {} \
  int P##_init_threads() { return 1; } \
  void P##_plan_with_nthreads(int) {} \
  int P##_planner_nthreads() { return 1; } \
  void P##_make_planner_thread_safe() {} \
  void P##_threads_set_callback(void (*)(void* (*)(char*), char*, size_t, int, void*), void*) {} \
  void P##_cleanup_threads() {} \
  void P##_forget_wisdom() {} \
  void P##_export_wisdom(void (*)(char, void*), void*) {} \
  void P##_export_wisdom_to_file(FILE*) {} \
  int P##_export_wisdom_to_filename(const char*) { return 1; } \
  char* P##_export_wisdom_to_string() { return strdup(""); } \
  int P##_import_wisdom(int (*)(void*), void*) { return 1; } \
  int P##_import_wisdom_from_file(FILE*) { return 1; } \
  int P##_import_wisdom_from_filename(const char*) { return 1; } \
  int P##_import_wisdom_from_string(const char*) { return 1; } \
  int P##_import_system_wisdom() { return 1; }

MORPHO_DEFINE(fftw)
MORPHO_DEFINE(fftwf)

// clang-format on
