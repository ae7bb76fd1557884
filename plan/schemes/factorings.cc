module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

module morpho.plan.schemes.factorings;

import morpho.plan.cost.rough;
import morpho.plan.integers;
import morpho.plan.schemes.bluestein;
import morpho.plan.schemes.rader;

namespace morpho::plan {
namespace {

// The padded lengths that are worth a closer look.
constexpr size_t kBluesteinCandidates = 2;

// The butterflies for `smooth`, followed by `convolutions`. Those go last
// because a twiddle after one is a table look-up for every element.
Factoring Join(int64_t smooth, int cap, const Factoring& convolutions) {
  Factoring factoring;
  for (const int64_t radix : Radices(smooth, cap))
    factoring.push_back({.size = radix});
  factoring.insert(factoring.end(), convolutions.begin(), convolutions.end());
  return factoring;
}

std::vector<Factoring> ByOperations(std::vector<Factoring> factorings) {
  std::ranges::stable_sort(factorings, {}, [](const Factoring& factoring) {
    return RoughCountsOf(factoring).operations;
  });
  return factorings;
}

std::vector<Factoring> BestBluesteins(int64_t size, int cap) {
  std::vector<Factoring> options;
  for (Factor& factor : BluesteinFactors(size, cap))
    options.push_back({std::move(factor)});
  options = ByOperations(std::move(options));
  options.resize(std::min(options.size(), kBluesteinCandidates));
  return options;
}

}  // namespace

std::vector<Factoring> Factorings(int64_t length, int cap, int max_prime) {
  int64_t rough = 1;
  Factoring each_prime;
  for (const int64_t prime : PrimeFactors(length)) {
    if (prime <= max_prime) continue;
    rough *= prime;
    const std::optional<Factor> rader = RaderFactor(prime, cap);
    each_prime.push_back(rader ? *rader
                               : BestBluesteins(prime, cap).front().front());
  }
  std::vector<Factoring> options = {Join(length / rough, cap, each_prime)};
  if (rough == 1) return options;
  for (const Factoring& together : BestBluesteins(rough, cap)) {
    if (together != each_prime)
      options.push_back(Join(length / rough, cap, together));
  }
  return ByOperations(std::move(options));
}

}  // namespace morpho::plan
