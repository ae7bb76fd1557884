module;

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <vector>

module morpho.plan.tree.factoring;

import morpho.plan.integers;

namespace morpho::plan {
namespace {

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

std::vector<int64_t> CoprimeRadices(int64_t length, int cap) {
  std::vector<int64_t> powers;
  for (const int64_t prime : PrimeFactors(length)) {
    if (powers.empty() || powers.back() % prime != 0) powers.push_back(1);
    powers.back() *= prime;
  }
  std::ranges::sort(powers, std::greater());
  std::vector<int64_t> parts;
  for (const int64_t power : powers) {
    const auto least = std::ranges::min_element(parts);
    if (least != parts.end() && *least * power <= cap) {
      *least *= power;
    } else {
      parts.push_back(power);
    }
  }
  std::ranges::sort(parts, std::greater());
  std::vector<int64_t> radices;
  for (const int64_t part : parts)
    std::ranges::copy(Radices(part, cap), std::back_inserter(radices));
  return radices;
}

}  // namespace morpho::plan
