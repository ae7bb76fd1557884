module;

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

module morpho.plan.tree.factoring;

import morpho.plan.integers;

namespace morpho::plan {
namespace {

// Per element and step: the twiddle and its powers, and the exchange.
constexpr double kStepOperations = 11;
// Per element: chirps or permutations, and the product with the spectrum.
constexpr double kConvolutionOperations = 14;
// The padded lengths that are worth a closer look.
constexpr size_t kBluesteinCandidates = 2;

// Appends at most `count` radices, none above `most`, whose product is `rest`,
// with the largest as small as it can be.
bool Split(int64_t rest, int count, int64_t most,
           std::vector<int64_t>& radices) {
  if (rest == 1) return true;
  if (count == 0) return false;
  for (int64_t radix = 2; radix <= most; ++radix) {
    int64_t reach = 1;
    for (int power = 0; power < count && reach < rest; ++power) reach *= radix;
    if (reach < rest || rest % radix != 0) continue;
    radices.push_back(radix);
    if (Split(rest / radix, count - 1, radix, radices)) return true;
    radices.pop_back();
  }
  return false;
}

// The butterflies for `smooth`, followed by `convolutions`. Those go last
// because a twiddle after one is a table look-up for every element.
Factoring Join(int64_t smooth, int cap, const Factoring& convolutions) {
  Factoring factoring;
  for (const int64_t radix : Radices(smooth, cap)) {
    factoring.push_back({.size = radix});
  }
  factoring.insert(factoring.end(), convolutions.begin(), convolutions.end());
  return factoring;
}

void SortByOperations(std::vector<Factoring>& factorings) {
  std::vector<std::pair<double, size_t>> ranks;
  ranks.reserve(factorings.size());
  for (const Factoring& factoring : factorings) {
    ranks.emplace_back(RoughCountsOf(factoring).operations, ranks.size());
  }
  std::ranges::sort(ranks);
  std::vector<Factoring> sorted;
  sorted.reserve(ranks.size());
  for (const auto& [operations, index] : ranks) {
    sorted.push_back(std::move(factorings[index]));
  }
  factorings = std::move(sorted);
}

// The chirp is symmetric, so its two ends may share an element: the least
// padded length is 2 * size - 2.
std::vector<Factoring> BluesteinFactors(int64_t size, int cap) {
  const int64_t least = 2 * size - 2;
  const auto power = static_cast<int64_t>(std::bit_ceil<uint64_t>(least));
  std::vector<Factoring> options;
  for (const int64_t padded : SmoothNumbers(least, power)) {
    if (padded > least + least / 4 && padded != power) continue;
    options.push_back({{size, Method::kBluestein, Radices(padded, cap)}});
  }
  SortByOperations(options);
  options.resize(std::min(options.size(), kBluesteinCandidates));
  return options;
}

}  // namespace

std::vector<int64_t> Radices(int64_t length, int cap) {
  std::vector<int64_t> radices;
  for (const int64_t prime : PrimeFactors(length)) {
    if (prime <= cap) continue;
    radices.push_back(prime);
    length /= prime;
  }
  for (int count = 0; !Split(length, count, cap, radices);) ++count;
  std::ranges::sort(radices, std::greater());
  return radices;
}

std::vector<Factoring> Factorings(int64_t length, int cap) {
  int64_t rough = 1;
  Factoring each_prime;
  for (const int64_t prime : PrimeFactors(length)) {
    if (prime <= kMaxButterflyPrime) continue;
    rough *= prime;
    each_prime.push_back(
        LargestPrimeFactor(prime - 1) <= kMaxButterflyPrime
            ? Factor{prime, Method::kRader, Radices(prime - 1, cap)}
            : BluesteinFactors(prime, cap).front().front());
  }
  std::vector<Factoring> options = {Join(length / rough, cap, each_prime)};
  if (rough == 1) return options;
  for (const Factoring& together : BluesteinFactors(rough, cap)) {
    if (together == each_prime) continue;
    options.push_back(Join(length / rough, cap, together));
  }
  SortByOperations(options);
  return options;
}

double ButterflyOperations(int64_t radix) {
  double operations = 0;
  for (int64_t prime = 2; radix > 1; ++prime) {
    for (bool repeated = false; radix % prime == 0; repeated = true) {
      radix /= prime;
      // An odd prime pairs up its inputs and then takes real dot products. A
      // repeated one needs twiddles, which for 2 are mostly free.
      const auto size = static_cast<double>(prime);
      operations += prime == 2 ? 2 : (size - 1) * (size + 4) / size;
      if (repeated) operations += prime == 2 ? 0.5 : 1.5;
    }
  }
  return operations;
}

RoughCounts RoughCountsOf(const Factoring& factoring) {
  RoughCounts counts;
  double growth = 1;
  for (const Factor& factor : factoring) {
    counts.footprint *= factor.size;
    if (factor.method == Method::kButterfly) {
      counts.steps += 1;
      counts.exchanges += 1;
      counts.operations += ButterflyOperations(factor.size) + kStepOperations;
      continue;
    }
    const double padding = static_cast<double>(Product(factor.radices)) /
                           static_cast<double>(factor.size);
    growth = std::max(growth, padding);
    // Rader's permutations take a step each to keep them out of global memory.
    const int steps = 2 * static_cast<int>(factor.radices.size()) +
                      (factor.method == Method::kRader ? 1 : -1);
    double operations = kConvolutionOperations + steps * kStepOperations;
    for (const int64_t radix : factor.radices) {
      operations += 2 * ButterflyOperations(radix);
    }
    counts.steps += steps;
    counts.exchanges += padding * steps;
    counts.operations += padding * operations;
  }
  counts.footprint =
      static_cast<int64_t>(growth * static_cast<double>(counts.footprint));
  return counts;
}

}  // namespace morpho::plan
