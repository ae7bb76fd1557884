/* FFTW 3's interface, as Morpho provides it in libhipfftw.so.0, with the prefix
 * fftw_ for double and fftwf_ for float. A program cannot have FFTW too.
 *
 * Arrays may be on the host or on the GPU, and an execution returns when it is
 * done. A planner touches neither array, and returns null for what it cannot
 * do. The library also has FFTW's legacy Fortran calls. */

#ifndef MORPHO_HIPFFT_HIPFFTW_H_
#define MORPHO_HIPFFT_HIPFFTW_H_

#include <stddef.h>
#include <stdio.h>

#include "hipfft/hipfft-export.h"

#ifdef __cplusplus
extern "C" {
#endif

#define FFTW_FORWARD (-1)
#define FFTW_BACKWARD (+1)
#define FFTW_NO_TIMELIMIT (-1.0)

/* Only the two about the input matter. */
#define FFTW_MEASURE (0U)
#define FFTW_DESTROY_INPUT (1U << 0)
#define FFTW_UNALIGNED (1U << 1)
#define FFTW_CONSERVE_MEMORY (1U << 2)
#define FFTW_EXHAUSTIVE (1U << 3)
#define FFTW_PRESERVE_INPUT (1U << 4)
#define FFTW_PATIENT (1U << 5)
#define FFTW_ESTIMATE (1U << 6)
#define FFTW_WISDOM_ONLY (1U << 21)

typedef enum {
  FFTW_R2HC,
  FFTW_HC2R,
  FFTW_DHT,
  FFTW_REDFT00,
  FFTW_REDFT01,
  FFTW_REDFT10,
  FFTW_REDFT11,
  FFTW_RODFT00,
  FFTW_RODFT01,
  FFTW_RODFT10,
  FFTW_RODFT11
} fftw_r2r_kind;
typedef fftw_r2r_kind fftwf_r2r_kind;

/* A length, and its strides in the input and the output. */
typedef struct {
  int n, is, os;
} fftw_iodim;
typedef struct {
  ptrdiff_t n, is, os;
} fftw_iodim64;
typedef fftw_iodim fftwf_iodim;
typedef fftw_iodim64 fftwf_iodim64;

/* They are C's own complex types if <complex.h> came first. */
#if !defined(FFTW_NO_Complex) && !defined(__cplusplus) && \
    defined(_Complex_I) && defined(complex) && defined(I)
typedef double _Complex fftw_complex;
typedef float _Complex fftwf_complex;
#else
typedef double fftw_complex[2];
typedef float fftwf_complex[2];
#endif

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types. */

/* The guru planners whose names begin with G, and whose dimensions are D. */
#define HIPFFTW_DECLARE_GURU(G, D, Plan, R, C) \
  HIPFFT_EXPORT Plan G##_dft(int rank, const D* dims, int loop_rank, const D* loops, C* in, C* out, int sign, unsigned flags); \
  HIPFFT_EXPORT Plan G##_dft_r2c(int rank, const D* dims, int loop_rank, const D* loops, R* in, C* out, unsigned flags); \
  HIPFFT_EXPORT Plan G##_dft_c2r(int rank, const D* dims, int loop_rank, const D* loops, C* in, R* out, unsigned flags); \
  HIPFFT_EXPORT Plan G##_r2r(int rank, const D* dims, int loop_rank, const D* loops, R* in, R* out, const fftw_r2r_kind* kinds, unsigned flags); \
  HIPFFT_EXPORT Plan G##_split_dft(int rank, const D* dims, int loop_rank, const D* loops, R* ri, R* ii, R* ro, R* io, unsigned flags); \
  HIPFFT_EXPORT Plan G##_split_dft_r2c(int rank, const D* dims, int loop_rank, const D* loops, R* in, R* ro, R* io, unsigned flags); \
  HIPFFT_EXPORT Plan G##_split_dft_c2r(int rank, const D* dims, int loop_rank, const D* loops, R* ri, R* ii, R* out, unsigned flags);

/* Everything with the prefix P, whose real and complex numbers are R and C. */
#define HIPFFTW_DECLARE(P, R, C) \
  typedef struct P##_plan_s* P##_plan; \
  /* The basic planners. */ \
  HIPFFT_EXPORT P##_plan P##_plan_dft(int rank, const int* n, C* in, C* out, int sign, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_dft_1d(int n, C* in, C* out, int sign, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_dft_2d(int n0, int n1, C* in, C* out, int sign, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_dft_3d(int n0, int n1, int n2, C* in, C* out, int sign, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_dft_r2c(int rank, const int* n, R* in, C* out, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_dft_r2c_1d(int n, R* in, C* out, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_dft_r2c_2d(int n0, int n1, R* in, C* out, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_dft_r2c_3d(int n0, int n1, int n2, R* in, C* out, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_dft_c2r(int rank, const int* n, C* in, R* out, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_dft_c2r_1d(int n, C* in, R* out, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_dft_c2r_2d(int n0, int n1, C* in, R* out, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_dft_c2r_3d(int n0, int n1, int n2, C* in, R* out, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_r2r(int rank, const int* n, R* in, R* out, const fftw_r2r_kind* kinds, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_r2r_1d(int n, R* in, R* out, fftw_r2r_kind kind, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_r2r_2d(int n0, int n1, R* in, R* out, fftw_r2r_kind kind0, fftw_r2r_kind kind1, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_r2r_3d(int n0, int n1, int n2, R* in, R* out, fftw_r2r_kind kind0, fftw_r2r_kind kind1, fftw_r2r_kind kind2, unsigned flags); \
  /* The advanced ones, and the gurus. */ \
  HIPFFT_EXPORT P##_plan P##_plan_many_dft(int rank, const int* n, int howmany, C* in, const int* inembed, int istride, int idist, C* out, const int* onembed, int ostride, int odist, int sign, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_many_dft_r2c(int rank, const int* n, int howmany, R* in, const int* inembed, int istride, int idist, C* out, const int* onembed, int ostride, int odist, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_many_dft_c2r(int rank, const int* n, int howmany, C* in, const int* inembed, int istride, int idist, R* out, const int* onembed, int ostride, int odist, unsigned flags); \
  HIPFFT_EXPORT P##_plan P##_plan_many_r2r(int rank, const int* n, int howmany, R* in, const int* inembed, int istride, int idist, R* out, const int* onembed, int ostride, int odist, const fftw_r2r_kind* kinds, unsigned flags); \
  HIPFFTW_DECLARE_GURU(P##_plan_guru, fftw_iodim, P##_plan, R, C) \
  HIPFFTW_DECLARE_GURU(P##_plan_guru64, fftw_iodim64, P##_plan, R, C) \
  /* An execution that fails says why on the standard error stream. */ \
  HIPFFT_EXPORT void P##_execute(P##_plan plan); \
  HIPFFT_EXPORT void P##_execute_dft(P##_plan plan, C* in, C* out); \
  HIPFFT_EXPORT void P##_execute_dft_r2c(P##_plan plan, R* in, C* out); \
  HIPFFT_EXPORT void P##_execute_dft_c2r(P##_plan plan, C* in, R* out); \
  HIPFFT_EXPORT void P##_execute_r2r(P##_plan plan, R* in, R* out); \
  HIPFFT_EXPORT void P##_execute_split_dft(P##_plan plan, R* ri, R* ii, R* ro, R* io); \
  HIPFFT_EXPORT void P##_execute_split_dft_r2c(P##_plan plan, R* in, R* ro, R* io); \
  HIPFFT_EXPORT void P##_execute_split_dft_c2r(P##_plan plan, R* ri, R* ii, R* out); \
  HIPFFT_EXPORT P##_plan P##_copy_plan(P##_plan plan); \
  HIPFFT_EXPORT void P##_destroy_plan(P##_plan plan); \
  HIPFFT_EXPORT void P##_print_plan(P##_plan plan); \
  HIPFFT_EXPORT void P##_fprint_plan(P##_plan plan, FILE* file); \
  HIPFFT_EXPORT char* P##_sprint_plan(P##_plan plan); \
  /* Host memory, which is pinned if it can be. */ \
  HIPFFT_EXPORT void* P##_malloc(size_t bytes); \
  HIPFFT_EXPORT R* P##_alloc_real(size_t count); \
  HIPFFT_EXPORT C* P##_alloc_complex(size_t count); \
  HIPFFT_EXPORT void P##_free(void* memory); \
  HIPFFT_EXPORT int P##_alignment_of(R* place); \
  HIPFFT_EXPORT extern const char P##_version[]; \
  HIPFFT_EXPORT extern const char P##_cc[]; \
  HIPFFT_EXPORT extern const char P##_codelet_optim[]; \
  /* These succeed and do nothing. Every cost is 0, and no file is touched. */ \
  HIPFFT_EXPORT double P##_cost(P##_plan plan); \
  HIPFFT_EXPORT double P##_estimate_cost(P##_plan plan); \
  HIPFFT_EXPORT void P##_flops(P##_plan plan, double* add, double* multiply, double* fused); \
  HIPFFT_EXPORT void P##_set_timelimit(double seconds); \
  HIPFFT_EXPORT void P##_cleanup(void); \
  HIPFFT_EXPORT int P##_init_threads(void); \
  HIPFFT_EXPORT void P##_plan_with_nthreads(int count); \
  HIPFFT_EXPORT int P##_planner_nthreads(void); \
  HIPFFT_EXPORT void P##_make_planner_thread_safe(void); \
  HIPFFT_EXPORT void P##_threads_set_callback(void (*loop)(void* (*work)(char*), char* jobs, size_t size, int count, void* user), void* user); \
  HIPFFT_EXPORT void P##_cleanup_threads(void); \
  HIPFFT_EXPORT void P##_forget_wisdom(void); \
  HIPFFT_EXPORT void P##_export_wisdom(void (*put)(char, void*), void* user); \
  HIPFFT_EXPORT void P##_export_wisdom_to_file(FILE* file); \
  HIPFFT_EXPORT int P##_export_wisdom_to_filename(const char* name); \
  HIPFFT_EXPORT char* P##_export_wisdom_to_string(void); \
  HIPFFT_EXPORT int P##_import_wisdom(int (*get)(void*), void* user); \
  HIPFFT_EXPORT int P##_import_wisdom_from_file(FILE* file); \
  HIPFFT_EXPORT int P##_import_wisdom_from_filename(const char* name); \
  HIPFFT_EXPORT int P##_import_wisdom_from_string(const char* text); \
  HIPFFT_EXPORT int P##_import_system_wisdom(void);

HIPFFTW_DECLARE(fftw, double, fftw_complex)
HIPFFTW_DECLARE(fftwf, float, fftwf_complex)

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif /* MORPHO_HIPFFT_HIPFFTW_H_ */
