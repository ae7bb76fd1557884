module;

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/numeric/int128.h"

module morpho.plan.integers;

namespace morpho::plan {
namespace {

int64_t PowerModulo(int64_t base, int64_t exponent, int64_t modulus) {
  int64_t power = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) power = MultiplyModulo(power, base, modulus);
    base = MultiplyModulo(base, base, modulus);
  }
  return power;
}

}  // namespace

std::vector<int64_t> PrimeFactors(int64_t value) {
  std::vector<int64_t> factors;
  for (int64_t trial = 2; trial * trial <= value; trial += 1 + trial % 2) {
    for (; value % trial == 0; value /= trial) factors.push_back(trial);
  }
  if (value > 1) factors.push_back(value);
  return factors;
}

int64_t LargestPrimeFactor(int64_t value) {
  return value == 1 ? 1 : PrimeFactors(value).back();
}

std::vector<int64_t> Divisors(int64_t value) {
  std::vector<int64_t> divisors = {1};
  int64_t previous = 1;
  size_t without_prime = 1;
  for (const int64_t prime : PrimeFactors(value)) {
    if (prime != previous) without_prime = divisors.size();
    previous = prime;
    for (size_t count = 0; count < without_prime; ++count) {
      divisors.push_back(divisors[divisors.size() - without_prime] * prime);
    }
  }
  std::ranges::sort(divisors);
  return divisors;
}

std::vector<int64_t> SmoothNumbers(int64_t least, int64_t most) {
  std::vector<int64_t> numbers = {1};
  for (const int64_t prime : {7, 5, 3, 2}) {
    for (size_t index = 0; index < numbers.size(); ++index) {
      if (numbers[index] <= most / prime) {
        numbers.push_back(numbers[index] * prime);
      }
    }
  }
  std::erase_if(numbers, [&](int64_t number) { return number < least; });
  std::ranges::sort(numbers);
  return numbers;
}

int64_t CeilingWithOddPartBelow(int64_t value, int64_t bound) {
  int64_t least = INT64_MAX;
  for (const int64_t base : SmoothNumbers(1, bound - 1))
    least = std::min<int64_t>(
        least, base * std::bit_ceil<uint64_t>(DivideUp(value, base)));
  return least;
}

int64_t FloorWithOddPartBelow(int64_t value, int64_t bound) {
  int64_t most = 1;
  for (const int64_t base : SmoothNumbers(1, bound - 1))
    most =
        std::max<int64_t>(most, base * std::bit_floor<uint64_t>(value / base));
  return most;
}

Reciprocal ReciprocalOf(int64_t divisor) {
  const int shift = std::bit_width<uint64_t>(divisor - 1);
  return {DivideUp(int64_t{1} << (31 + shift), divisor), shift};
}

int64_t MultiplyModulo(int64_t left, int64_t right, int64_t modulus) {
  return static_cast<int64_t>(absl::int128{left} * right % modulus);
}

int64_t InverseModulo(int64_t value, int64_t modulus) {
  int64_t inverse = 0;
  while (inverse * value % modulus != 1 % modulus) ++inverse;
  return inverse;
}

int64_t PrimitiveRoot(int64_t prime) {
  const std::vector<int64_t> factors = PrimeFactors(prime - 1);
  for (int64_t root = 2;; ++root) {
    const bool generates = std::ranges::none_of(factors, [&](int64_t factor) {
      return PowerModulo(root, (prime - 1) / factor, prime) == 1;
    });
    if (generates) return root;
  }
}

}  // namespace morpho::plan
