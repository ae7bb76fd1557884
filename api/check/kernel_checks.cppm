// A check of each family of kernels.

module;

#include <vector>

export module morpho.check.kernel_checks;

import morpho.check.trial;
import morpho.runtime;

export namespace morpho::check {

// Every scheme, storage, fused operation and sweep on `device`, the default
// one. If `quick`, the arrays are small.
std::vector<Check> KernelChecks(runtime::Device& device, bool quick);

}  // namespace morpho::check
