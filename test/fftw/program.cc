// Runs seeded problems through FFTW's interface, until as many have been
// planned as its argument says. Built against FFTW, it writes all its memory
// after each. Built against libhipfftw, it reads that and compares, gaps and
// inputs too.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <random>
#include <type_traits>
#include <utility>
#include <vector>

#ifdef WITH_HIPFFTW
#include "hipfft/hipfftw.h"
#include "morpho.h"
#else
#include <fftw3.h>
#endif

// The function `name` in the precision of `Real`.
#define FFTW(name) Pick<Real>(fftw_##name, fftwf_##name)

namespace {

template <typename Real, typename Double, typename Single>
auto Pick(Double* wide, Single* narrow) {
  if constexpr (std::is_same_v<Real, double>) {
    return wide;
  } else {
    return narrow;
  }
}

enum Kind { kComplex, kRealToComplex, kComplexToReal, kRealToReal };
enum Interface { kBasic, kMany, kGuru, kGuru64, kSplit };

// The real numbers that each of four planes may take, around its middle.
constexpr int kPlane = 1 << 16;

// One side of a problem, in the terms of every interface.
struct Side {
  std::vector<int> embedding = {};
  int stride = 1;
  int distance = 0;
};

struct Case {
  explicit Case(unsigned seed) : random(seed) {
    constexpr int kLengths[] = {2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 37, 64, 100};
    const int rank = interface == kBasic ? 1 + Below(3) : Below(4);
    for (int axis = 0; axis < rank; ++axis) {
      lengths.push_back(kLengths[Below(rank == 3 ? 7 : rank == 2 ? 10 : 13)]);
      kinds.push_back(static_cast<fftw_r2r_kind>(Below(FFTW_RODFT11 + 1)));
    }
    LayOut();
  }

  int Below(int count) { return static_cast<int>(random() % count); }

  int Gap() { return interface == kBasic ? 0 : Below(2); }

  void LayOut() {
    const int rank = static_cast<int>(lengths.size());
    dimensions.resize(rank);
    loops = {{1 + Below(3), 0, 0}, {2, 0, 0}};
    const unsigned both = random();
    for (const bool is_input : {true, false}) {
      // In place, the rows of the two sides begin together.
      if (in_place) random.seed(both);
      const bool doubled =
          halves && is_input == (kind == kRealToComplex) && interface != kSplit;
      Side& side = is_input ? input : output;
      side.embedding.resize(rank);
      const auto set = [&](fftw_iodim& dimension, int stride) {
        // FFTW's planner overflows its stack on some halved ones that turn.
        const bool turns =
            interface > kMany && !in_place && !halves && Below(6) == 0;
        (is_input ? dimension.is : dimension.os) = turns ? -stride : stride;
      };
      int stride = side.stride = in_place && halves ? 1 : 1 + Gap();
      for (int axis = rank - 1; axis >= 0; --axis) {
        const bool row = halves && axis == rank - 1 && interface != kSplit;
        side.embedding[axis] =
            ((row ? lengths[axis] / 2 + 1 : lengths[axis]) + Gap()) *
            (row && doubled ? 2 : 1);
        dimensions[axis].n = lengths[axis];
        set(dimensions[axis], stride);
        stride *= side.embedding[axis];
      }
      side.distance = stride * (rank == 0 && doubled ? 2 : 1);
      set(loops[0], side.distance);
      set(loops[1], side.distance * loops[0].n);
    }
    loops.resize(interface > kMany ? Below(3) : interface == kMany);
  }

  std::mt19937 random;
  const Interface interface = static_cast<Interface>(Below(5));
  const Kind kind = static_cast<Kind>(Below(interface == kSplit ? 3 : 4));
  const bool halves = kind == kRealToComplex || kind == kComplexToReal;
  const bool in_place = Below(3) == 0;
  const int sign = Below(2) == 0 ? FFTW_FORWARD : FFTW_BACKWARD;
  const bool new_arrays = Below(2) == 0;
  const bool on_device = Below(2) == 0;
  std::vector<int> lengths;
  std::vector<fftw_r2r_kind> kinds;
  Side input;
  Side output;
  std::vector<fftw_iodim> dimensions;
  std::vector<fftw_iodim> loops;
};

template <typename Real>
struct Arrays {
  Arrays(const Case& problem, Real* memory)
      : in(memory + kPlane / 2),
        in_imaginary(in + kPlane),
        out(problem.in_place ? in : in + 2 * kPlane),
        out_imaginary(out + kPlane) {}

  using Complex = Real[2];
  Complex* complex_in() const { return reinterpret_cast<Complex*>(in); }
  Complex* complex_out() const { return reinterpret_cast<Complex*>(out); }

  Real* in;
  Real* in_imaginary;
  Real* out;
  Real* out_imaginary;
};

// Plans with the one of the four that suits the kind. `call` puts the arguments
// of an interface around the two arrays, and before the rest.
template <typename Real>
auto PlanKind(const Case& problem, const Arrays<Real>& at, auto complex,
              auto forward, auto backward, auto cosines, auto call) {
  constexpr unsigned kFlags = FFTW_ESTIMATE;
  switch (problem.kind) {
    case kComplex:
      return call(complex, at.complex_in(), at.complex_out(), problem.sign,
                  kFlags);
    case kRealToComplex:
      return call(forward, at.in, at.complex_out(), kFlags);
    case kComplexToReal:
      return call(backward, at.complex_in(), at.out, kFlags);
    default:
      return call(cosines, at.in, at.out, problem.kinds.data(), kFlags);
  }
}

#define FOUR_PLANNERS(prefix)                                         \
  FFTW(prefix##_dft), FFTW(prefix##_dft_r2c), FFTW(prefix##_dft_c2r), \
      FFTW(prefix##_r2r)

template <typename Real>
auto Plan(const Case& problem, const Arrays<Real>& at) {
  const int rank = static_cast<int>(problem.lengths.size());
  const int* const lengths = problem.lengths.data();
  const auto guru = [&](const auto& dimensions, const auto& loops) {
    return [&](auto planner, auto... rest) {
      return planner(rank, dimensions.data(), static_cast<int>(loops.size()),
                     loops.data(), rest...);
    };
  };
  const auto widened = [](const std::vector<fftw_iodim>& narrow) {
    std::vector<fftw_iodim64> wide(narrow.size());
    std::ranges::transform(narrow, wide.begin(), [](const fftw_iodim& each) {
      return fftw_iodim64{each.n, each.is, each.os};
    });
    return wide;
  };
  const auto narrow = guru(problem.dimensions, problem.loops);
  switch (problem.interface) {
    case kBasic:
      return PlanKind(problem, at, FOUR_PLANNERS(plan),
                      [&](auto planner, auto... rest) {
                        return planner(rank, lengths, rest...);
                      });
    case kMany:
      return PlanKind(problem, at, FOUR_PLANNERS(plan_many),
                      [&](auto planner, auto in, auto out, auto... rest) {
                        const Side& from = problem.input;
                        const Side& to = problem.output;
                        return planner(rank, lengths, problem.loops[0].n, in,
                                       from.embedding.data(), from.stride,
                                       from.distance, out, to.embedding.data(),
                                       to.stride, to.distance, rest...);
                      });
    case kGuru:
      return PlanKind(problem, at, FOUR_PLANNERS(plan_guru), narrow);
    case kGuru64:
      return PlanKind(
          problem, at, FOUR_PLANNERS(plan_guru64),
          guru(widened(problem.dimensions), widened(problem.loops)));
    default:
      if (problem.kind == kComplex)
        return narrow(FFTW(plan_guru_split_dft), at.in, at.in_imaginary, at.out,
                      at.out_imaginary, FFTW_ESTIMATE);
      return problem.kind == kRealToComplex
                 ? narrow(FFTW(plan_guru_split_dft_r2c), at.in, at.out,
                          at.out_imaginary, FFTW_ESTIMATE)
                 : narrow(FFTW(plan_guru_split_dft_c2r), at.in, at.in_imaginary,
                          at.out, FFTW_ESTIMATE);
  }
}

template <typename Real>
void ExecuteOn(const Case& problem, auto plan, const Arrays<Real>& at) {
  if (problem.interface == kSplit) {
    if (problem.kind == kComplex)
      FFTW(execute_split_dft)(plan, at.in, at.in_imaginary, at.out,
                              at.out_imaginary);
    if (problem.kind == kRealToComplex)
      FFTW(execute_split_dft_r2c)(plan, at.in, at.out, at.out_imaginary);
    if (problem.kind == kComplexToReal)
      FFTW(execute_split_dft_c2r)(plan, at.in, at.in_imaginary, at.out);
    return;
  }
  if (problem.kind == kComplex)
    FFTW(execute_dft)(plan, at.complex_in(), at.complex_out());
  if (problem.kind == kRealToComplex)
    FFTW(execute_dft_r2c)(plan, at.in, at.complex_out());
  if (problem.kind == kComplexToReal)
    FFTW(execute_dft_c2r)(plan, at.complex_in(), at.out);
  if (problem.kind == kRealToReal) FFTW(execute_r2r)(plan, at.in, at.out);
}

// False if there is no plan.
template <typename Real>
bool Transform(const Case& problem, Real* memory) {
  Real* const other = FFTW(alloc_real)(4 * kPlane);
  const auto plan =
      Plan(problem, Arrays(problem, problem.new_arrays ? other : memory));
  if (plan != nullptr) {
    problem.new_arrays ? ExecuteOn(problem, plan, Arrays(problem, memory))
                       : FFTW(execute)(plan);
  }
  FFTW(destroy_plan)(plan);
  FFTW(free)(other);
  return plan != nullptr;
}

#ifdef WITH_HIPFFTW
// The numbers that an inverse real transform may leave anything in: those of
// its input's planes that are not its output.
std::vector<bool> Spoiled(const Case& problem) {
  std::vector<bool> spoiled(4 * kPlane);
  if (problem.kind != kComplexToReal) return spoiled;
  std::fill_n(spoiled.begin(), 2 * kPlane, true);
  if (!problem.in_place) return spoiled;
  std::vector<fftw_iodim> all = problem.loops;
  all.insert(all.end(), problem.dimensions.begin(), problem.dimensions.end());
  std::vector<int> places = {kPlane / 2};
  for (const fftw_iodim& each : all) {
    for (const int place : std::exchange(places, {})) {
      for (int index = 0; index < each.n; ++index)
        places.push_back(place + index * each.os);
    }
  }
  for (const int place : places) spoiled[place] = false;
  return spoiled;
}
#endif

int failures = 0;

// Whether FFTW has a plan for it.
template <typename Real>
bool Run(unsigned seed) {
  Case problem(seed);
  std::vector<Real> numbers(4 * kPlane);
  for (Real& number : numbers)
    number = static_cast<Real>(problem.Below(2001) - 1000) / 1000;
  const size_t bytes = numbers.size() * sizeof(Real);
#ifndef WITH_HIPFFTW
  const bool planned = Transform(problem, numbers.data());
  std::putchar(planned);
  if (planned) std::fwrite(numbers.data(), 1, bytes, stdout);
  return planned;
#else
  if (std::getchar() == 0) return false;
  std::vector<Real> expected(numbers.size());
  bool agrees = std::fread(expected.data(), 1, bytes, stdin) == bytes;
  void* memory = numbers.data();
  if (problem.on_device) {
    morpho_memory_allocate(bytes, MORPHO_CURRENT_DEVICE, &memory);
    morpho_copy_to_device(memory, numbers.data(), bytes, MORPHO_CURRENT_DEVICE);
  }
  agrees &= Transform(problem, static_cast<Real*>(memory));
  if (problem.on_device) {
    morpho_copy_to_host(numbers.data(), memory, bytes, MORPHO_CURRENT_DEVICE);
    morpho_memory_free(memory);
  }
  const std::vector<bool> spoiled = Spoiled(problem);
  const Real bound = std::ranges::max(
      expected, {}, [](Real number) { return std::abs(number); });
  for (size_t index = 0; index < numbers.size(); ++index)
    agrees &= spoiled[index] ||
              std::abs(numbers[index] - expected[index]) <=
                  16 * std::numeric_limits<Real>::epsilon() * std::abs(bound);
  if (!agrees) {
    std::fprintf(stderr, "seed %u differs: interface %d, kind %d, rank %zu\n",
                 seed, problem.interface, problem.kind, problem.lengths.size());
    ++failures;
  }
  return true;
#endif
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const int wanted = static_cast<int>(std::strtol(arguments[1], nullptr, 10));
  unsigned seed = 0;
  for (int planned = 0; planned < wanted; ++seed)
    planned += seed % 2 == 0 ? Run<double>(seed) : Run<float>(seed);
  std::fprintf(stderr, "%d problems of %u seeds, %d differ\n", wanted, seed,
               failures);
  return failures == 0 ? 0 : 1;
}
