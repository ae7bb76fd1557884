// From a schedule to the IR and the source of its kernels.

module;

#include <string>
#include <vector>

export module morpho.runtime.entries;

import morpho.assign;
import morpho.codegen;
import morpho.plan;

export namespace morpho::runtime {

// The IR of each kernel of `schedule`.
std::vector<codegen::Entry> GenerateEntries(const assign::Schedule& schedule,
                                            const plan::Target& target);

// All of them as one translation unit.
std::string SourceOf(const assign::Schedule& schedule,
                     const plan::Target& target);

}  // namespace morpho::runtime
