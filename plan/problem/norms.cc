module;

#include <cmath>
#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.plan.problem.norms;

namespace morpho::plan {

double PeriodOf(Basis basis, int64_t length) {
  if (basis == Basis::kDct1) --length;
  if (basis == Basis::kDst1) ++length;
  return static_cast<double>(length) * (IsTrigonometric(basis) ? 2 : 1);
}

absl::StatusOr<double> ScaleOf(std::string_view norm, bool inverse,
                               double period) {
  if (norm == "ortho") return 1 / std::sqrt(period);
  if (norm != "backward" && norm != "forward")
    return Invalid("the norm is '", norm,
                   "', but must be 'backward', 'ortho' or 'forward'");
  return (norm == "backward") == inverse ? 1 / period : 1;
}

// They are at the ends that a basis counts once where it counts others twice.
PerSide<EndWeights> OrthogonalWeights(Basis basis) {
  const auto ends = [&](Basis cosine, Basis sine, double exponent) {
    const double weight = std::exp2(exponent);
    const bool both = basis == Basis::kDct1;
    return EndWeights{both || basis == cosine ? weight : 1,
                      both || basis == sine ? weight : 1};
  };
  return {ends(Basis::kDct3, Basis::kDst3, 0.5),
          ends(Basis::kDct2, Basis::kDst2, -0.5)};
}

}  // namespace morpho::plan
