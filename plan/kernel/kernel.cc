module;

#include <algorithm>
#include <cstdint>

#include "absl/algorithm/container.h"

module morpho.plan.kernel;

namespace morpho::plan {
namespace {

// Whether each even value of `digit` and the next make 8 or 16 adjacent bytes.
bool AreNeighbours(const Kernel& kernel, Side side, int digit) {
  const Access& access = kernel.accesses[side];
  const int numbers = access.paired ? 2 : 1;
  const int bytes = numbers * Bytes(access.encoding.scalar);
  const auto even = [&](int each) {
    return kernel.digits[each].size % 2 == 0 &&
           !kernel.digits[each].given_size && !kernel.digits[each].own_size;
  };
  return (bytes == 4 || bytes == 8) &&
         kernel.digits[digit].strides[side] == numbers && even(digit) &&
         (digit != kLinesDigit || even(kernel.loops.front())) &&
         access.guards.empty() && access.edge_axes.empty() &&
         !access.hermitian_half && access.callback == Callback::kNone;
}

}  // namespace

bool TakesNeighbours(const Kernel& kernel, const Step& step) {
  if (!kernel.widens || kernel.keeps_factors || kernel.pairing) return false;
  const auto fastest = absl::c_find_if(
      step.threaded, [&](int digit) { return kernel.digits[digit].size > 1; });
  return absl::c_any_of(kSides, [&](Side side) {
    return &step == &kernel.StepOn(side) &&
           kernel.Count(step.threaded) % (2 * kernel.threads) == 0 &&
           !step.regroups() && AreNeighbours(kernel, side, *fastest);
  });
}

int64_t GroupCount(const Kernel& kernel, int64_t batch) {
  return DivideUp(kernel.Count(kernel.loops) * batch, kernel.lines());
}

int64_t SideBytes(const Kernel& kernel) {
  int64_t elements = 0;
  for (const Step& step : kernel.steps) {
    if (const auto* rader = step.Find<RaderSpectrum>())
      elements =
          std::max(elements, kernel.Count(step.stored) / (rader->prime - 1));
  }
  return elements * kernel.element_bytes();
}

}  // namespace morpho::plan
