module;

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.command.norms;

import morpho.api.translation;

namespace morpho::command {
namespace {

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
  MORPHO_ASSIGN_OR_RETURN(const plan::Description description,
                          api::DescriptionOf(problem));
  const std::vector<plan::Basis>& bases = description.bases;
  double period = 1;
  for (size_t index = 0; index < problem.axes.size(); ++index)
    period *= plan::PeriodOf(
        bases.empty() ? plan::Basis::kFourier : bases[index % bases.size()],
        problem.shape[problem.axes[index]]);
  return plan::ScaleOf(norm, problem.direction == Direction::kInverse, period);
}

void Orthogonalise(const Problem& problem, plan::Side side,
                   std::string& numbers) {
  const std::vector<plan::Basis> bases =
      api::DescriptionOf(problem).value().bases;
  const Layout& layout =
      side == plan::Side::kInput ? problem.input : problem.output;
  const auto scale = problem.precision == Precision::kF64 ? ScalePlane<double>
                                                          : ScalePlane<float>;
  for (size_t which = 0; which < problem.axes.size() && !bases.empty();
       ++which) {
    const int axis = problem.axes[which];
    const plan::EndWeights weights =
        plan::OrthogonalWeights(bases[which % bases.size()])[side];
    for (const auto& [end, factor] :
         {std::pair(int64_t{0}, weights.first),
          std::pair(problem.shape[axis] - 1, weights.last)}) {
      const int64_t first = layout.first.empty() ? 0 : layout.first[axis];
      const int64_t index =
          end - (first < 0 ? first + problem.shape[axis] : first);
      if (index >= 0 && index < layout.shape[axis])
        scale(index, layout.shape[axis], layout.strides[axis], factor, numbers);
    }
  }
}

}  // namespace morpho::command
