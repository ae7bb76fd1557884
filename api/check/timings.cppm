// A few timings, beside a copy and the vendor's library.

module;

#include <vector>

export module morpho.check.timings;

import morpho.check.trial;
import morpho.runtime;

export namespace morpho::check {

// Each checks a transform on `device`, the default one, and remarks on its
// time.
std::vector<Check> Timings(runtime::Device& device, bool quick);

}  // namespace morpho::check
