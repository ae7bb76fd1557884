module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

module morpho.check.random_cases;

import morpho.plan;

namespace morpho::check {
namespace {

class Dealer {
 public:
  Dealer(uint32_t seed, int64_t bytes) : random_(seed), bytes_(bytes) {}

  std::string Line() {
    constexpr const char* kKinds[] = {"c2c", "c2c", "r2c", "c2r"};
    constexpr int kScalarBytes[] = {2, 4, 4, 8, 8};
    const int rank = 1 + Below(3);
    const int kind = Below(4);
    const int scalar_bytes = kScalarBytes[Below(5)];
    const bool smooth = Below(2) == 0 || scalar_bytes == 2;
    std::vector<int64_t> shape = Lengths(rank, smooth, scalar_bytes == 2);
    int64_t batch = std::max<int64_t>(
        1, bytes_ / (plan::Product(shape) * scalar_bytes * (kind < 2 ? 2 : 1)));
    std::vector<int> axes(rank);
    std::iota(axes.begin(), axes.end(), 1);
    if (Below(2) == 0) {
      const int64_t inner = std::llround(std::pow(batch, Between(0.3, 1)));
      const int place = 1 + Below(rank);
      shape.insert(shape.begin() + place, inner);
      for (int& axis : std::span(axes).subspan(place)) ++axis;
      batch /= inner;
    }
    shape.insert(shape.begin(), batch);
    return absl::StrFormat("%s-%dd %s f%d %s %s%s\n", smooth ? "smooth" : "any",
                           rank, kKinds[kind], 8 * scalar_bytes,
                           absl::StrJoin(shape, "x"), absl::StrJoin(axes, ","),
                           Option(shape, axes.back(), kind < 2, kind == 3));
  }

 private:
  int Below(int count) { return static_cast<int>(random_() % count); }
  // The standard fixes the generator's numbers, but not a distribution's.
  double Between(double least, double most) {
    return least + (most - least) * 0x1p-32 * static_cast<double>(random_());
  }

  std::vector<int64_t> Lengths(int rank, bool smooth, bool half) {
    const double bits = Between(4.0 * rank, 24) / rank;
    std::vector<int64_t> lengths(rank);
    for (int64_t& length : lengths) {
      const double exponent = bits + Between(-1, 1) * (rank - 1) / rank;
      length = std::llround(std::exp2(half ? std::round(exponent) : exponent));
      if (smooth) length = plan::SmoothNumbers(length, 2 * length).front();
    }
    return lengths;
  }

  std::string Option(std::vector<int64_t> shape, int halved, bool complex,
                     bool inverse) {
    const int choice = Below(4);
    // Reals go in place only along the fastest axis.
    if (choice == 0 && (complex || halved + 1 == std::ssize(shape)))
      return " in-place";
    if (choice != 2) return choice == 1 ? " to-rows" : "";
    if (inverse) shape[halved] = shape[halved] / 2 + 1;
    shape.back() += 2 * (1 + Below(4));
    return " input=" + absl::StrJoin(plan::PackedStrides(shape), ",");
  }

  std::mt19937 random_;
  const int64_t bytes_;
};

}  // namespace

std::string RandomCases(int count, uint32_t seed, int64_t bytes) {
  Dealer dealer(seed, bytes);
  std::string text;
  for (int line = 0; line < count; ++line) text += dealer.Line();
  return text;
}

}  // namespace morpho::check
