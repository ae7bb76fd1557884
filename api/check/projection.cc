module;

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.check.projection;

import morpho.api.translation;
import morpho.plan;
import morpho.runtime.sim.scalars;
import morpho.twiddle;

namespace morpho::check {
namespace {

using Complex = std::complex<double>;
using Weights = std::vector<std::vector<Complex>>;

constexpr int64_t kBlock = 1 << 16;

template <typename Body>
void ForEachBlock(int64_t count, Body body) {
  ParallelFor(plan::DivideUp(count, kBlock), [&](int64_t block) {
    body(block * kBlock, std::min(count, (block + 1) * kBlock));
  });
}

// The output weights are z^k, for a z that is half a bin off a root of unity.
int64_t Phase(int64_t length) { return length * 2 / 3 | 1; }

std::vector<Complex> OutputWeights(int64_t length, int64_t count, int sign) {
  const twiddle::Roots<double> roots(2 * length);
  std::vector<Complex> weights(count);
  ForEachBlock(count, [&](int64_t begin, int64_t end) {
    int64_t exponent = plan::MultiplyModulo(begin, Phase(length), 2 * length);
    for (int64_t index = begin; index < end; ++index) {
      weights[index] = sign > 0 ? roots[exponent] : std::conj(roots[exponent]);
      exponent = (exponent + Phase(length)) % (2 * length);
    }
  });
  return weights;
}

// For each n below `count`, the sum over k below `terms` of (z^`sign` w^n)^k,
// where w is the root of the transform's `direction`.
std::vector<Complex> InputWeights(int64_t length, int64_t count, int64_t terms,
                                  int sign, int direction) {
  const int64_t modulus = 2 * length;
  const twiddle::Roots<double> roots(modulus);
  std::vector<Complex> weights(count);
  ForEachBlock(count, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const int64_t ratio =
          (2 * modulus + sign * Phase(length) + direction * 2 * index) %
          modulus;
      const Complex below = 1.0 - roots[ratio];
      weights[index] =
          twiddle::Multiply(
              1.0 - roots[plan::MultiplyModulo(ratio, terms, modulus)],
              std::conj(below)) /
          std::norm(below);
    }
  });
  return weights;
}

struct Sums {
  Complex weighted;
  double squares = 0;
};

// One side of a case. Its strides count real numbers.
struct Array {
  Array(const Problem& problem, plan::Kind kind, plan::Side side)
      : real(plan::IsReal(kind, side)), shape(problem.shape) {
    const Layout& layout =
        side == plan::Side::kInput ? problem.input : problem.output;
    const int halved = problem.axes.back();
    const int64_t half = shape[halved] / 2 + 1;
    if (kind != plan::Kind::kComplex && !real) shape[halved] = half;
    strides = layout.strides;
    if (strides.empty()) {
      std::vector<int64_t> room = shape;
      if (real && problem.in_place) room[halved] = 2 * half;
      strides = plan::PackedStrides(room);
    }
    for (int64_t& stride : strides) stride *= real || layout.planar ? 1 : 2;
  }

  bool real;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
};

// Sums over `array`. `number` gives the real or the imaginary part of the
// element at an offset.
template <typename Number>
Sums Sum(Weights weights, Array array, Number number) {
  const auto fastest =
      std::ranges::min_element(
          array.strides, {}, [](int64_t stride) { return std::abs(stride); }) -
      array.strides.begin();
  std::swap(weights[fastest], weights.back());
  std::swap(array.shape[fastest], array.shape.back());
  std::swap(array.strides[fastest], array.strides.back());
  const std::vector<Complex>& columns = weights.back();
  const int64_t width = std::ssize(columns);
  int64_t count = 1;
  for (const std::vector<Complex>& axis : weights) count *= std::ssize(axis);
  std::mutex mutex;
  Sums total;
  ForEachBlock(count, [&](int64_t begin, int64_t end) {
    Sums sums;
    for (int64_t row = begin / width; row * width < end; ++row) {
      Complex weight = 1;
      int64_t start = 0;
      int64_t rest = row;
      for (size_t axis = weights.size() - 1; axis-- > 0;) {
        const int64_t index = rest % array.shape[axis];
        weight = twiddle::Multiply(weight, weights[axis][index]);
        start += index * array.strides[axis];
        rest /= array.shape[axis];
      }
      Complex sum;
      for (int64_t column = std::max<int64_t>(0, begin - row * width);
           column < std::min(width, end - row * width); ++column) {
        const int64_t at = start + column * array.strides.back();
        const Complex value(number(at, 0), array.real ? 0 : number(at, 1));
        sum += twiddle::Multiply(value, columns[column]);
        sums.squares +=
            value.real() * value.real() + value.imag() * value.imag();
      }
      sums.weighted += twiddle::Multiply(sum, weight);
    }
    const std::scoped_lock lock(mutex);
    total.weighted += sums.weighted;
    total.squares += sums.squares;
  });
  return total;
}

Complex Expected(const Problem& problem, const Array& input,
                 const Array& output, const runtime::Testbed& bed, int sign) {
  Weights weights;
  for (size_t axis = 0; axis < problem.shape.size(); ++axis) {
    const int64_t length = problem.shape[axis];
    weights.push_back(
        !absl::c_linear_search(problem.axes, static_cast<int>(axis))
            ? OutputWeights(length, length, sign)
            : InputWeights(length, input.shape[axis], output.shape[axis], sign,
                           problem.direction == Direction::kForward ? 1 : -1));
  }
  const int halved = problem.axes.back();
  for (int64_t index = 1; output.real && 2 * index < problem.shape[halved];
       ++index) {
    weights[halved][index] *= 2;
  }
  return problem.scale *
         Sum(std::move(weights), input, [&](int64_t at, int part) {
           return problem.input.planar ? bed.InputNumber(part, at)
                                       : bed.InputNumber(0, at + part);
         }).weighted;
}

}  // namespace

absl::Status CheckProjection(const Problem& problem, runtime::Device& device,
                             const runtime::Testbed& bed,
                             std::vector<std::byte>& host) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Problem canonical,
                          api::Canonical(problem));
  const Array input(problem, canonical.kind, plan::Side::kInput);
  const Array output(problem, canonical.kind, plan::Side::kOutput);
  Complex expected = Expected(problem, input, output, bed, 1);
  if (output.real) {
    // The output is the real part of a complex transform.
    expected =
        (expected + std::conj(Expected(problem, input, output, bed, -1))) / 2.0;
  }

  const plan::Scalar scalar = canonical.scalar;
  const int bytes = plan::Bytes(scalar);
  const auto [first, last] = plan::FootprintOf(canonical, plan::Side::kOutput);
  const int64_t size = (last - first + 1) * bytes;
  const int planes = problem.output.planar ? 2 : 1;
  if (std::ssize(host) < planes * size) host.resize(planes * size);
  MORPHO_RETURN_IF_ERROR(device.Synchronize(nullptr));
  for (int plane = 0; plane < planes; ++plane) {
    MORPHO_RETURN_IF_ERROR(device.Download(
        &host[plane * size],
        static_cast<std::byte*>(bed.arguments().output[plane]) + first * bytes,
        size));
  }
  Weights weights;
  for (size_t axis = 0; axis < problem.shape.size(); ++axis) {
    weights.push_back(
        OutputWeights(problem.shape[axis], output.shape[axis], 1));
  }
  const Sums actual =
      Sum(std::move(weights), output, [&](int64_t at, int part) {
        return runtime::Decode(
            scalar,
            &host[(at - first) * bytes + part * (planes == 2 ? size : bytes)]);
      });

  const double error =
      std::abs(actual.weighted - expected) / std::sqrt(actual.squares);
  if (error < (plan::Bytes(scalar) == 2 ? 3e-2 : 5e-6)) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("wrong result: relative error ", error));
}

}  // namespace morpho::check
