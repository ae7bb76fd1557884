module;

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"

module morpho.graph.nonuniform.window;

namespace morpho::graph {
namespace {

using Real = long double;

// Enough for the digits of a double, at any bandwidth up to 50.
constexpr int kLegendreTerms = 48;
constexpr int kIterations = 40;
constexpr int kMostTerms = 28;
constexpr Real kNegligible = 2e-17;
// A fit may neglect this share of what the window's own ends do.
constexpr Real kShareOfEnd = 0.25;

// On [-1, 1], and 1 in the middle.
class Prolate {
 public:
  // Its coefficients are the eigenvector of a tridiagonal matrix for the least
  // eigenvalue, which inverse iteration finds.
  explicit Prolate(Real bandwidth) {
    const Real square = bandwidth * bandwidth;
    std::array<Real, kLegendreTerms> pivots;
    std::array<Real, kLegendreTerms> beside;
    for (int term = 0; term < kLegendreTerms; ++term) {
      const Real k = 2 * term;
      beside[term] = square * (k + 2) * (k + 1) / (2 * k + 3) /
                     std::sqrt((2 * k + 1) * (2 * k + 5));
      pivots[term] = k * (k + 1) + square * (2 * k * (k + 1) - 1) /
                                       ((2 * k + 3) * (2 * k - 1));
      if (term > 0)
        pivots[term] -= beside[term - 1] * beside[term - 1] / pivots[term - 1];
    }
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      for (int term = 1; term < kLegendreTerms; ++term)
        terms_[term] -= terms_[term - 1] * beside[term - 1] / pivots[term - 1];
      Real next = 0;
      for (int term = kLegendreTerms - 1; term >= 0; --term)
        next = terms_[term] =
            (terms_[term] - beside[term] * next) / pivots[term];
    }
    for (int term = 0; term < kLegendreTerms; ++term)
      terms_[term] *= std::sqrt(2 * term + Real{0.5});
    const Real middle = (*this)(0);
    for (Real& term : terms_) term /= middle;
  }

  Real operator()(Real x) const {
    Real sum = 0;
    Real before = 0;
    Real legendre = 1;
    for (int k = 0; k < 2 * kLegendreTerms; ++k) {
      if (k % 2 == 0) sum += terms_[k / 2] * legendre;
      before = std::exchange(
          legendre, ((2 * k + 1) * x * legendre - k * before) / (k + 1));
    }
    return sum;
  }

  Real Integral() const { return 2 * terms_[0]; }

 private:
  // Of the even Legendre polynomials.
  std::array<Real, kLegendreTerms> terms_ = {1};
};

// The Chebyshev series of `function`, without the terms from the first two that
// are below `negligible`.
Polynomial Fit(absl::FunctionRef<Real(Real)> function, Real negligible) {
  std::array<Real, kMostTerms> series = {};
  for (int node = 0; node < kMostTerms; ++node) {
    const Real angle =
        std::numbers::pi_v<Real> * (node + Real{0.5}) / kMostTerms;
    const Real value = function(std::cos(angle)) / kMostTerms;
    for (int term = 0; term < kMostTerms; ++term)
      series[term] += (term == 0 ? 1 : 2) * value * std::cos(term * angle);
  }
  int count = 3;
  while (count + 1 < kMostTerms &&
         std::abs(series[count]) + std::abs(series[count + 1]) > negligible)
    ++count;
  std::vector<Real> sum(count);
  // T(-1) = x, so that the recurrence gives T(1) too.
  std::array<Real, kMostTerms + 1> before = {0, 1};
  std::array<Real, kMostTerms + 1> chebyshev = {1};
  for (int term = 0; term < count; ++term) {
    for (int power = 0; power < count; ++power) {
      sum[power] += series[term] * chebyshev[power];
      before[power] =
          (power > 0 ? 2 * chebyshev[power - 1] : 0) - before[power];
    }
    std::swap(before, chebyshev);
  }
  return {sum.begin(), sum.end()};
}

Real NegligibleBeside(const Prolate& window) {
  return std::max(kShareOfEnd * window(1), kNegligible);
}

}  // namespace

std::vector<Polynomial> WeightsOf(const Gridding& gridding) {
  const Prolate window(gridding.bandwidth);
  const int width = gridding.width;
  std::vector<Polynomial> weights;
  for (int cell = 0; 2 * cell < width; ++cell)
    weights.push_back(
        Fit([&](Real z) { return window((2 * cell + 1 - width + z) / width); },
            NegligibleBeside(window)));
  return weights;
}

Polynomial CorrectionOf(const Gridding& gridding, double most) {
  const Prolate window(gridding.bandwidth);
  const Real half = gridding.width / Real{2};
  return Fit(
      [&](Real y) {
        const Real angle = most * std::sqrt((y + 1) / 2);
        return -std::log(half * window.Integral() *
                         window(angle * half / gridding.bandwidth));
      },
      std::max(NegligibleBeside(window), 8 * kNegligible));
}

}  // namespace morpho::graph
