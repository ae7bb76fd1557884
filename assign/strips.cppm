// Work memory for less than one item. The passes round a temporary often leave
// some axis alone, as those of a matrix's columns do its rows. They can then
// take the array a strip of that axis at a time, and the temporary holds one.

module;

#include <optional>

export module morpho.assign.strips;

import morpho.assign.plan;

export namespace morpho::assign {

// `plain`, a single sweep of one item, in the widest equal strips that keep it
// within its problem's limit; nothing if there are none.
std::optional<Plan> InStrips(const Plan& plain, bool padded);

}  // namespace morpho::assign
