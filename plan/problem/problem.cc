module;

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <span>
#include <vector>

module morpho.plan.problem;

namespace morpho::plan {
namespace {

// Blocks lie within the range of their axis, and add nothing to an array.
int64_t StoredExtent(const Problem& problem, Side side, int index) {
  return problem.hop != 0 && index == problem.rank
             ? 1
             : Extent(problem, side, index);
}

}  // namespace

bool IsOpaque(const Problem& problem, Side side) {
  return problem.in_place ? problem.callback_sources != CallbackSources()
                          : !problem.callback_sources[side].empty();
}

bool IsReal(Kind kind, Side side) {
  return kind == Kind::kRealToReal ||
         kind == (side == Side::kInput ? Kind::kRealToComplex
                                       : Kind::kComplexToReal);
}

bool StoresReals(const Problem& problem, Side side) {
  return IsReal(problem.kind, side) ||
         (side == Side::kInput ? problem.real_input
                               : problem.measure != Measure::kNone);
}

Scalar ScalarOf(const Problem& problem, Side side) {
  return side == Side::kInput ? problem.input_scalar : problem.scalar;
}

bool IsTrigonometric(const Problem& problem) {
  return problem.rank > 0 && IsTrigonometric(problem.dimensions.front().basis);
}

int64_t SpectrumBytes(const Problem& problem) {
  int64_t numbers = 2;
  for (int index = 0; index < std::ssize(problem.dimensions); ++index)
    numbers = std::max(numbers, problem.dimensions[index].spectrum_stride *
                                    SpectrumExtent(problem, index));
  return numbers * Bytes(Arithmetic(problem.scalar));
}

int64_t SpectrumExtent(const Problem& problem, int index) {
  const Dimension& dimension = problem.dimensions[index];
  return index == 0 && problem.kind != Kind::kComplex
             ? SpectrumLength(dimension.length, dimension.basis)
             : dimension.length;
}

int64_t AxisLength(const Problem& problem, Side side, int index) {
  return IsReal(problem.kind, side) ? problem.dimensions[index].length
                                    : SpectrumExtent(problem, index);
}

int64_t Extent(const Problem& problem, Side side, int index) {
  const int64_t count = problem.dimensions[index].ranges[side].count;
  return count != 0 ? count : AxisLength(problem, side, index);
}

int64_t RoomAlong(const Problem& problem, Side side, int index) {
  const bool padded = problem.in_place && index == 0 &&
                      IsReal(problem.kind, side) &&
                      problem.kind != Kind::kRealToReal;
  return padded ? 2 * SpectrumExtent(problem, 0) : Extent(problem, side, index);
}

int NumbersOfElement(const Problem& problem, Side side) {
  return problem.planar[side] || StoresReals(problem, side) ? 1 : 2;
}

int64_t NumberCount(const Problem& problem, Side side) {
  int64_t numbers = problem.batch.length * (StoresReals(problem, side) ? 1 : 2);
  for (int index = 0; index < std::ssize(problem.dimensions); ++index)
    numbers *= StoredExtent(problem, side, index);
  return numbers;
}

std::vector<int64_t> PackedStrides(std::span<const int64_t> shape) {
  std::vector<int64_t> strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(),
                      int64_t{1}, std::multiplies());
  return strides;
}

Footprint FootprintOf(const Problem& problem, Side side) {
  Footprint footprint = {.last = NumbersOfElement(problem, side) - 1};
  const auto add = [&](const Dimension& dimension, int64_t extent) {
    const int64_t reach = dimension.strides[side] * (extent - 1);
    (reach < 0 ? footprint.first : footprint.last) += reach;
  };
  for (int index = 0; index < std::ssize(problem.dimensions); ++index) {
    add(problem.dimensions[index], StoredExtent(problem, side, index));
  }
  add(problem.batch, problem.batch.length);
  return footprint;
}

}  // namespace morpho::plan
