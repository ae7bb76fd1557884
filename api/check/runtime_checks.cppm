// A check of each way to run a plan.

module;

#include <vector>

export module morpho.check.runtime_checks;

import morpho.check.trial;
import morpho.runtime;

export namespace morpho::check {

// Provided work memory on many streams, graphs, callbacks and several GPUs, on
// `device`, the default one.
std::vector<Check> RuntimeChecks(runtime::Device& device, bool quick);

}  // namespace morpho::check
