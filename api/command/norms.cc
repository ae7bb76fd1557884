module;

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.command.norms;

import morpho.api.translation;

namespace morpho::command {
namespace {

// The factor that `basis` and its inverse leave together.
int64_t LogicalLength(Basis basis, int64_t length) {
  return 2 * (length + (basis == Basis::kDct1   ? -1
                        : basis == Basis::kDst1 ? 1
                                                : 0));
}

// The indices on `side` of an axis that `basis` counts once where it counts the
// others twice.
std::vector<int64_t> SingleEnds(plan::Basis basis, plan::Side side,
                                int64_t length) {
  const bool input = side == plan::Side::kInput;
  if (basis == plan::Basis::kDct1) return {0, length - 1};
  if (basis == (input ? plan::Basis::kDct3 : plan::Basis::kDct2)) return {0};
  if (basis == (input ? plan::Basis::kDst3 : plan::Basis::kDst2))
    return {length - 1};
  return {};
}

// Multiplies the numbers at `index` of an axis with `extent` and `stride`, in
// an array with no gaps.
template <typename Real>
void ScalePlane(int64_t index, int64_t extent, int64_t stride, double factor,
                std::string& numbers) {
  const auto count = static_cast<int64_t>(numbers.size() / sizeof(Real));
  for (int64_t start = index * stride; start < count;
       start += extent * stride) {
    for (int64_t at = start; at < start + stride; ++at) {
      Real number;
      std::memcpy(&number, &numbers[at * sizeof(Real)], sizeof(Real));
      number *= factor;
      std::memcpy(&numbers[at * sizeof(Real)], &number, sizeof(Real));
    }
  }
}

}  // namespace

absl::StatusOr<double> ScaleOf(const Problem& problem, std::string_view norm) {
  double count = 1;
  for (size_t index = 0; index < problem.axes.size(); ++index) {
    const int64_t length = problem.shape[problem.axes[index]];
    count *= static_cast<double>(
        problem.bases.empty()
            ? length
            : LogicalLength(problem.bases[index % problem.bases.size()],
                            length));
  }
  if (norm == "ortho") return 1 / std::sqrt(count);
  if (norm != "backward" && norm != "forward")
    return Invalid("--norm is '", norm,
                   "', but must be backward, ortho or forward");
  return (problem.direction == Direction::kInverse) == (norm == "backward")
             ? 1 / count
             : 1;
}

void Orthogonalise(const Problem& problem, plan::Side side,
                   std::string& numbers) {
  const std::vector<plan::Basis> bases =
      api::DescriptionOf(problem).value().bases;
  const Layout& layout =
      side == plan::Side::kInput ? problem.input : problem.output;
  const double factor =
      std::numbers::sqrt2 / (side == plan::Side::kInput ? 1 : 2);
  const auto scale = problem.precision == Precision::kF64 ? ScalePlane<double>
                                                          : ScalePlane<float>;
  for (size_t which = 0; which < problem.axes.size() && !bases.empty();
       ++which) {
    const int axis = problem.axes[which];
    for (const int64_t end :
         SingleEnds(bases[which % bases.size()], side, problem.shape[axis])) {
      const int64_t first = layout.first.empty() ? 0 : layout.first[axis];
      const int64_t index =
          end - (first < 0 ? first + problem.shape[axis] : first);
      if (index >= 0 && index < layout.shape[axis])
        scale(index, layout.shape[axis], layout.strides[axis], factor, numbers);
    }
  }
}

}  // namespace morpho::command
