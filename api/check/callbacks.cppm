// The checks of callbacks.

module;

#include <vector>

export module morpho.check.callbacks;

import morpho.check.trial;
import morpho.runtime;

export namespace morpho::check {

// As source and as function pointers, on `device`, the default one.
std::vector<Check> CallbackChecks(runtime::Device& device);

}  // namespace morpho::check
