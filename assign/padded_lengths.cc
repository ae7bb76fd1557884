module;

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.assign.padded_lengths;

namespace morpho::assign {
namespace {

absl::StatusOr<double> CyclesOf(const plan::Convolution& convolution,
                                const plan::Padding& padding,
                                const plan::Target& target, Strategy strategy) {
  MORPHO_ASSIGN_OR_RETURN(
      const plan::Problem problem,
      plan::MakeProblem(plan::TransformsOf(convolution, padding).signal));
  return assign::CyclesOf(problem, target, strategy);
}

}  // namespace

absl::StatusOr<plan::Padding> BestPadding(const plan::Convolution& convolution,
                                          const plan::Target& target,
                                          Strategy strategy) {
  std::vector<std::vector<int64_t>> lengths;
  plan::Padding best;
  for (int axis = 0; axis < std::ssize(convolution.signal.shape); ++axis) {
    lengths.push_back(plan::PaddedLengths(convolution, axis));
    best.lengths.push_back(lengths.back().front());
  }
  MORPHO_ASSIGN_OR_RETURN(double least,
                          CyclesOf(convolution, best, target, strategy));
  const auto consider = [&](const plan::Padding& padding) {
    const absl::StatusOr<double> cycles =
        CyclesOf(convolution, padding, target, strategy);
    if (!cycles.ok() || *cycles >= least) return;
    least = *cycles;
    best = padding;
  };
  // The axes affect each other little, so they are settled one by one.
  for (size_t axis = 0; axis < lengths.size(); ++axis) {
    for (const int64_t length : std::span(lengths[axis]).subspan(1)) {
      plan::Padding padding = best;
      padding.lengths[axis] = length;
      consider(padding);
    }
  }
  for (const plan::Padding& padding : plan::BlockPaddings(convolution))
    consider(padding);
  return best;
}

}  // namespace morpho::assign
