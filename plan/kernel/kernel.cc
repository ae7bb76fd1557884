module;

#include <algorithm>
#include <cstdint>

module morpho.plan.kernel;

namespace morpho::plan {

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
