// Shapes that nobody chose, to show that speed does not depend on a list.

module;

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.bench.support.random_cases;

import morpho.api.text.cases;

export namespace morpho::bench {

// The text of a case file. Rank (1 to 3), domain, precision and placement are
// uniform, and a transform has 2^4 to 2^24 points, uniform in the logarithm. In
// half of the cases the lengths are rounded up to have no prime factor above 7,
// as users do who are free to. A batch makes the input about 256 MiB.
std::string RandomCases(int count, uint32_t seed);

// That many random cases if `count` is positive, and otherwise the file's.
absl::StatusOr<std::vector<api::Case>> ChooseCases(const std::string& path,
                                                   int count, uint32_t seed);

}  // namespace morpho::bench
