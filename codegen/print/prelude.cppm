// All that differs between the two vendors' kernels.

module;

#include <string_view>

export module morpho.codegen.print.prelude;

export namespace morpho::codegen {

// What every translation unit begins with, and every header.
inline constexpr std::string_view kPrelude = R"(typedef unsigned int u32;
typedef unsigned long long u64;
typedef unsigned short u16;
typedef unsigned char u8;
#ifdef __HIP__
#define MORPHO_INLINE static inline __attribute__((device, always_inline))
// Opaque, so that it is added once for the wave. A constant would be added last, in every lane.
MORPHO_INLINE long long Far(long long bytes) { asm("" : "+s"(bytes)); return bytes; }
// A fence on all memory would wait for loads of twiddles, and empty RDNA's first cache.
MORPHO_INLINE void LdsBarrier() {
#if __clang_major__ >= 20
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
#elif defined(__GFX12__)
  asm volatile("s_wait_dscnt 0\ns_barrier_signal -1\ns_barrier_wait -1" ::: "memory");
#else
  asm volatile("s_waitcnt lgkmcnt(0)\ns_barrier" ::: "memory");
#endif
}
MORPHO_INLINE float Fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
MORPHO_INLINE double Fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
#else
#pragma nv_diag_suppress declared_but_not_referenced
#define MORPHO_INLINE static __device__ __forceinline__
MORPHO_INLINE constexpr long long Far(long long bytes) { return bytes; }
MORPHO_INLINE void LdsBarrier() { __syncthreads(); }
MORPHO_INLINE float Fma(float a, float b, float c) { return fmaf(a, b, c); }
MORPHO_INLINE double Fma(double a, double b, double c) { return fma(a, b, c); }
#endif
template <class T> struct alignas(2 * sizeof(T)) Two { T x, y; };
)";

// What one that has kernels has next.
inline constexpr std::string_view kKernelPrelude = R"(#ifdef __HIP__
#define MORPHO_KERNEL(threads, groups, waves) \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads), amdgpu_waves_per_eu(waves)))
extern __attribute__((shared, aligned(16))) char lds[];
// Each call is opaque, because this compiler spills a value rather than compute it again.
MORPHO_INLINE u32 Thread() { u32 t = __builtin_amdgcn_workitem_id_x(); asm volatile("" : "+v"(t)); return t & 1023; }
MORPHO_INLINE u32 Group() { return __builtin_amdgcn_workgroup_id_x(); }
MORPHO_INLINE void Barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
MORPHO_INLINE float FromHalf(u16 h) { return __builtin_bit_cast(_Float16, h); }
MORPHO_INLINE u16 ToHalf(float x) { return __builtin_bit_cast(u16, (_Float16)x); }
typedef u32 u128 __attribute__((ext_vector_type(4)));
MORPHO_INLINE void Prefetch(const char* place) { __builtin_prefetch(place); }
#define MORPHO_STREAM_IN(place) __builtin_nontemporal_load(place)
#define MORPHO_STREAM_OUT(place, bits) __builtin_nontemporal_store(bits, place)
MORPHO_INLINE u32 FetchAdd(u32* c, u32 n) { return __atomic_fetch_add(c, n, __ATOMIC_RELAXED); }
MORPHO_INLINE u32 Acquire(u32* c) { return __atomic_load_n(c, __ATOMIC_ACQUIRE); }
MORPHO_INLINE void Release(u32* c, u32 n) { __atomic_fetch_add(c, n, __ATOMIC_RELEASE); }
#else
#define MORPHO_KERNEL(threads, groups, waves) extern "C" __global__ __launch_bounds__(threads, groups)
extern __shared__ __align__(16) char lds[];
MORPHO_INLINE u32 Thread() { return threadIdx.x; }
MORPHO_INLINE u32 Group() { return blockIdx.x; }
MORPHO_INLINE void Barrier() { __syncthreads(); }
MORPHO_INLINE float FromHalf(u16 h) { float x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h)); return x; }
MORPHO_INLINE u16 ToHalf(float x) { u16 h; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(x)); return h; }
typedef uint4 u128;
MORPHO_INLINE void Prefetch(const char* place) { asm volatile("prefetch.global.L2 [%0];" : : "l"(place)); }
#define MORPHO_STREAM_IN(place) __ldcs(place)
#define MORPHO_STREAM_OUT(place, bits) __stcs(place, bits)
MORPHO_INLINE u32 FetchAdd(u32* c, u32 n) { return atomicAdd(c, n); }
MORPHO_INLINE u32 Acquire(u32* c) { u32 n; asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(n) : "l"(c) : "memory"); return n; }
MORPHO_INLINE void Release(u32* c, u32 n) { asm volatile("red.release.gpu.add.u32 [%0], %1;" : : "l"(c), "r"(n) : "memory"); }
#endif
MORPHO_INLINE void Await(u32* c, u32 n) { while (Acquire(c) < n) {} }
union Word { u32 bits; float real; };
MORPHO_INLINE float FromBFloat16(u16 h) { Word w; w.bits = (u32)h << 16; return w.real; }
#if __CUDA_ARCH__ >= 800
MORPHO_INLINE u16 ToBFloat16(float x) { u16 h; asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(h) : "f"(x)); return h; }
#else
MORPHO_INLINE u16 ToBFloat16(float x) {
  Word w; w.real = x;
  const u32 rounded = (w.bits + 0x7fff + (w.bits >> 16 & 1)) >> 16;
  return x != x ? 0x7fc0 : rounded;
}
#endif
template <class T, class Bits> union Either { T value; Bits bits; };
template <class T, class Bits> MORPHO_INLINE T StreamIn(const char* place) {
  Either<T, Bits> e; e.bits = MORPHO_STREAM_IN((const Bits*)place); return e.value;
}
template <class T, class Bits> MORPHO_INLINE void StreamOut(char* place, T value) {
  Either<T, Bits> e; e.value = value; MORPHO_STREAM_OUT((Bits*)place, e.bits);
}
)";

// What a translation unit that takes magnitudes has next. Where the sum of
// squares would leave the range, it is taken at another scale.
inline constexpr std::string_view kHypotenusePrelude = R"(#ifdef __HIP__
MORPHO_INLINE float Root(float x) { return __builtin_sqrtf(x); }
MORPHO_INLINE double Root(double x) { return __builtin_sqrt(x); }
MORPHO_INLINE float InverseRoot(float x) { return __builtin_amdgcn_rsqf(x); }
MORPHO_INLINE float Larger(float x, float y) { return __builtin_fmaxf(__builtin_fabsf(x), __builtin_fabsf(y)); }
#else
MORPHO_INLINE float Root(float x) { return sqrtf(x); }
MORPHO_INLINE double Root(double x) { return sqrt(x); }
MORPHO_INLINE float InverseRoot(float x) { asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
MORPHO_INLINE float Larger(float x, float y) { return fmaxf(fabsf(x), fabsf(y)); }
#endif
template <class T> MORPHO_INLINE T Hypotenuse(T x, T y) {
  const T large = sizeof(T) == 4 ? 0x1p100 : 0x1p700, up = sizeof(T) == 4 ? 0x1p90 : 0x1p600, down = 1 / up;
  const T sum = Fma(x, x, y * y);
  const bool over = sum > large, under = sum < 1 / large;
  const T scale = over ? down : under ? up : 1;
  x *= scale; y *= scale;
  return Root(Fma(x, x, y * y)) * (over ? up : under ? down : 1);
}
// The scale is the power of two that takes the larger part to [1/4, 1/2), or as near as there is one.
MORPHO_INLINE float OverHypotenuse(float a, float x, float y) {
  Word scale; scale.real = Larger(x, y);
  scale.bits = 0x7e000000 - (scale.bits < 0x7d800000 ? scale.bits & 0x7f800000 : 0x7d800000);
  x *= scale.real; y *= scale.real;
  return a * scale.real * InverseRoot(Fma(x, x, y * y));
}
)";

// What one that has functions has next. AMD's are in its device library.
inline constexpr std::string_view kFunctionPrelude = R"(#ifdef __HIP__
#define MORPHO_F32(name) __ocml_##name##_f32
#define MORPHO_F64(name) __ocml_##name##_f64
#define MORPHO_UNARY(name) \
  extern "C" __attribute__((device, const)) float MORPHO_F32(name)(float); \
  extern "C" __attribute__((device, const)) double MORPHO_F64(name)(double);
#define MORPHO_BINARY(name) \
  extern "C" __attribute__((device, const)) float MORPHO_F32(name)(float, float); \
  extern "C" __attribute__((device, const)) double MORPHO_F64(name)(double, double);
MORPHO_UNARY(sqrt) MORPHO_UNARY(exp) MORPHO_UNARY(log) MORPHO_UNARY(sin) MORPHO_UNARY(cos)
MORPHO_UNARY(sinh) MORPHO_UNARY(cosh) MORPHO_UNARY(tanh) MORPHO_UNARY(fabs) MORPHO_UNARY(rint)
MORPHO_UNARY(floor) MORPHO_UNARY(log1p) MORPHO_UNARY(expm1) MORPHO_UNARY(erf)
MORPHO_BINARY(pow) MORPHO_BINARY(atan2) MORPHO_BINARY(fmod) MORPHO_BINARY(copysign)
#define MORPHO_CIS(T, F) \
  extern "C" __attribute__((device)) T F(sincos)(T, __attribute__((address_space(5))) T*); \
  MORPHO_INLINE Two<T> Cis(T a) { T c; const T s = F(sincos)(a, (__attribute__((address_space(5))) T*)&c); return {c, s}; }
#else
#define MORPHO_CIS(T, F) MORPHO_INLINE Two<T> Cis(T a) { T c, s; F(sincos)(a, &s, &c); return {c, s}; }
#define MORPHO_F32(name) name##f
#define MORPHO_F64(name) name
#endif
MORPHO_CIS(float, MORPHO_F32) MORPHO_CIS(double, MORPHO_F64)
)";

// What one that makes real numbers from their bits has next.
inline constexpr std::string_view kBitsPrelude =
    R"(MORPHO_INLINE double FromBits(u64 bits) { Either<double, u64> e; e.bits = bits; return e.value; }
template <class To, class From> MORPHO_INLINE To BitCast(From bits) { Either<To, From> e; e.bits = bits; return e.value; }
)";

// What one that scatters has next. Most terms leave a maximum as it is, which a
// load can tell without waiting its turn.
inline constexpr std::string_view kAtomicPrelude = R"(#ifdef __HIP__
template <class T> MORPHO_INLINE void AtomicAdd(T* p, T n) { __hip_atomic_fetch_add(p, n, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); }
template <class T> MORPHO_INLINE void AtomicMax(T* p, T n) {
  if (__hip_atomic_load(p, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) < n) __hip_atomic_fetch_max(p, n, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); }
#else
template <class T> MORPHO_INLINE void AtomicAdd(T* p, T n) { atomicAdd(p, n); }
template <class T> MORPHO_INLINE void AtomicMax(T* p, T n) { if (*(volatile T*)p < n) atomicMax(p, n); }
#endif
)";

// What one that has pairs has next. NVIDIA's form is for testing them.
inline constexpr std::string_view kPairPrelude = R"(#ifdef __HIP__
typedef float Pair __attribute__((ext_vector_type(2)));
// Were it not opaque, each later use would put the two together anew.
MORPHO_INLINE Pair Together(float x, float y) { Pair p = {x, y}; asm("" : "+v"(p)); return p; }
MORPHO_INLINE Pair Fma(Pair a, Pair b, Pair c) { return __builtin_elementwise_fma(a, b, c); }
// Two loads that became one would fill a pair of registers, and then have to be moved apart.
MORPHO_INLINE float LoadLane(const char* place) { return *(const volatile __attribute__((address_space(3))) float*)place; }
#else
struct Pair { float x, y; };
MORPHO_INLINE float LoadLane(const char* place) { return *(const float*)place; }
MORPHO_INLINE Pair Together(float x, float y) { return {x, y}; }
MORPHO_INLINE Pair operator+(Pair a, Pair b) { return {a.x + b.x, a.y + b.y}; }
MORPHO_INLINE Pair operator*(Pair a, Pair b) { return {a.x * b.x, a.y * b.y}; }
MORPHO_INLINE Pair Fma(Pair a, Pair b, Pair c) { return {Fma(a.x, b.x, c.x), Fma(a.y, b.y, c.y)}; }
#endif
)";

// What one that has wide accesses has next.
inline constexpr std::string_view kWidePrelude =
    R"(template <class T> struct Wide { T low, high; };
#ifdef __HIP__
template <class T, int alignment, bool streams> MORPHO_INLINE T WideIn(const char* place) {
  typedef u32 Bits __attribute__((ext_vector_type(sizeof(T) / 4), aligned(alignment)));
  return __builtin_bit_cast(T, streams ? MORPHO_STREAM_IN((const Bits*)place) : *(const Bits*)place);
}
template <class T, int alignment, bool streams> MORPHO_INLINE void WideOut(char* place, T value) {
  typedef u32 Bits __attribute__((ext_vector_type(sizeof(T) / 4), aligned(alignment)));
  const Bits bits = __builtin_bit_cast(Bits, value);
  if (streams) MORPHO_STREAM_OUT((Bits*)place, bits); else *(Bits*)place = bits;
}
#else
template <class T, int alignment, bool> MORPHO_INLINE T WideIn(const char* place) { return *(const T*)__builtin_assume_aligned(place, alignment); }
template <class T, int alignment, bool> MORPHO_INLINE void WideOut(char* place, T value) { *(T*)__builtin_assume_aligned(place, alignment) = value; }
#endif
)";

// What precedes a caller's callback. One that returned nothing would give
// garbage.
inline constexpr std::string_view kCallbackPrelude = R"(
#ifdef __HIP__
#pragma clang diagnostic error "-Wreturn-type"
#else
#pragma nv_diag_error implicit_return_from_non_void_function
#endif
template <class T> MORPHO_INLINE Two<T> conj(Two<T> a) { return {a.x, -a.y}; }
template <class T> MORPHO_INLINE T norm(Two<T> a) { return a.x * a.x + a.y * a.y; }
template <class T> MORPHO_INLINE Two<T> operator-(Two<T> a) { return {-a.x, -a.y}; }
template <class T> MORPHO_INLINE Two<T> operator+(Two<T> a, Two<T> b) { return {a.x + b.x, a.y + b.y}; }
template <class T> MORPHO_INLINE Two<T> operator-(Two<T> a, Two<T> b) { return {a.x - b.x, a.y - b.y}; }
template <class T> MORPHO_INLINE Two<T> operator*(Two<T> a, Two<T> b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
#define MORPHO_MIXED(op, imaginary) \
  template <class T, class S> MORPHO_INLINE Two<T> operator op(Two<T> a, S s) { const T b = s; return {a.x op b, imaginary}; }
MORPHO_MIXED(+, a.y) MORPHO_MIXED(-, a.y) MORPHO_MIXED(*, a.y * b) MORPHO_MIXED(/, a.y / b)
template <class T> MORPHO_INLINE Two<T> operator/(Two<T> a, Two<T> b) { return a * conj(b) / norm(b); }
#define MORPHO_OTHER_FORMS(op) \
  template <class T, class S> MORPHO_INLINE Two<T> operator op(S s, Two<T> b) { return Two<T>{(T)s, 0} op b; } \
  template <class T, class S> MORPHO_INLINE Two<T>& operator op##=(Two<T>& a, S b) { return a = a op b; }
MORPHO_OTHER_FORMS(+) MORPHO_OTHER_FORMS(-) MORPHO_OTHER_FORMS(*) MORPHO_OTHER_FORMS(/)
)";

// What a callback's body is nested in, so that it may declare the same names.
inline constexpr std::string_view kCallbackNames =
    R"(  typedef Two<Real> Complex;
  typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long long int64_t;
  typedef u8 uint8_t; typedef u16 uint16_t; typedef u32 uint32_t; typedef u64 uint64_t; typedef u64 size_t;
#ifndef M_PI
  constexpr double M_PI = 3.14159265358979323846, M_E = 2.71828182845904523536, M_LN2 = 0.69314718055994530942,
                   M_LN10 = 2.30258509299404568402, M_SQRT2 = 1.41421356237309504880, M_SQRT1_2 = 0.70710678118654752440;
#endif
)";

}  // namespace morpho::codegen
