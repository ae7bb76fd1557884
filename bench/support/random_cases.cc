module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

module morpho.bench.support.random_cases;

import morpho.plan;

namespace morpho::bench {

std::string RandomCases(int count, uint32_t seed) {
  constexpr const char* kKinds[] = {"c2c", "c2c", "r2c", "c2r"};
  constexpr int64_t kInputBytes = 256 << 20;
  std::mt19937 random(seed);
  // The standard fixes the generator's numbers, but not a distribution's.
  const auto between = [&](double least, double most) {
    return least + (most - least) * 0x1p-32 * static_cast<double>(random());
  };
  std::string text;
  for (int line = 0; line < count; ++line) {
    const int rank = 1 + static_cast<int>(random() % 3);
    const bool smooth = random() % 2 == 0;
    const double bits = between(4.0 * rank, 24) / rank;
    std::vector<int64_t> lengths(rank);
    for (int64_t& length : lengths) {
      length =
          std::llround(std::exp2(bits + between(-1, 1) * (rank - 1) / rank));
      if (smooth) length = plan::SmoothNumbers(length, 2 * length).front();
    }
    const int kind = static_cast<int>(random() % 4);
    const int scalar_bytes = random() % 2 == 0 ? 4 : 8;
    const int64_t bytes =
        plan::Product(lengths) * scalar_bytes * (kind < 2 ? 2 : 1);
    absl::StrAppendFormat(&text, "%s-%dd %s f%d %s %d%s\n",
                          smooth ? "smooth" : "any", rank, kKinds[kind],
                          8 * scalar_bytes, absl::StrJoin(lengths, "x"),
                          std::max<int64_t>(1, kInputBytes / bytes),
                          random() % 2 == 0 ? "" : " in-place");
  }
  return text;
}

absl::StatusOr<std::vector<api::Case>> ChooseCases(const std::string& path,
                                                   int count, uint32_t seed) {
  if (count > 0) return api::ParseCases(RandomCases(count, seed));
  if (path.empty())
    return absl::InvalidArgumentError("give --cases FILE or --random COUNT");
  return api::ReadCases(path);
}

}  // namespace morpho::bench
