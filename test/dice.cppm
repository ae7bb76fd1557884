// The seeded choices that random trials are made of.
module;

#include <algorithm>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

export module morpho.test.dice;

import morpho.plan;

export namespace morpho::test {

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  uint64_t Bits() { return random_(); }
  int64_t Below(int64_t count) {
    return static_cast<int64_t>(random_() % count);
  }
  bool OneIn(int count) { return Below(count) == 0; }
  int64_t Pick(std::initializer_list<int64_t> options) {
    return options.begin()[Below(std::ssize(options))];
  }

  std::vector<int> Permutation(int count) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (int last = count - 1; last > 0; --last)
      std::swap(order[last], order[Below(last + 1)]);
    return order;
  }

  // A length of at most `most`, from one of the classes that plan differently.
  int64_t Length(int64_t most) {
    int64_t length = 1;
    const auto fill = [&](std::initializer_list<int64_t> primes) {
      for (int64_t prime = Pick(primes); length * prime <= most;
           prime = Pick(primes)) {
        length *= prime;
      }
      return length;
    };
    switch (Below(6)) {
      case 0:
        return fill({2});
      case 1:
        return fill({2, 2, 3, 5, 7});
      case 2:
        return fill({2, 3, 11, 13, 17, 19, 23, 29, 31});
      case 3:
        return plan::LargestPrimeFactor(1 + Below(most));
      case 4:
        return fill({2, 3, 37, 41, 83, 97, 107});
      default:
        return 1 + Below(most);
    }
  }

  // Axes nested in any order, with gaps, some of them backward. A `unit` axis
  // is innermost with stride 1.
  std::vector<int64_t> Strides(const std::vector<int64_t>& shape,
                               int unit = -1) {
    std::vector<int> order = Permutation(static_cast<int>(shape.size()));
    if (OneIn(2)) std::ranges::sort(order, std::greater());
    std::ranges::stable_partition(order,
                                  [&](int axis) { return axis == unit; });
    std::vector<int64_t> strides(shape.size());
    int64_t stride = unit < 0 ? Pick({1, 1, 1, 2, 3}) : 1;
    for (const int axis : order) {
      strides[axis] = axis != unit && OneIn(12) ? -stride : stride;
      stride = stride * shape[axis] + Pick({0, 0, 0, 1, 3});
    }
    return strides;
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace morpho::test
