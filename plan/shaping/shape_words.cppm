// What a tuning file calls the shape of a pass. A word is read back into the
// choices that it names, so it holds whichever shapes the search tries.

module;

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

export module morpho.plan.shaping.shape_words;

import morpho.plan.kernel;
import morpho.plan.shaping;
import morpho.plan.target;
import morpho.plan.tree.route;

export namespace morpho::plan {

// As in "16|16,lines=8,threads=128".
std::string ShapeWord(const Kernel& kernel);

// The shape of `route` that has this `word`, in either case. An error says why
// there is none on `target`.
absl::StatusOr<Shape> ShapeNamed(std::string_view word, const Route& route,
                                 const Target& target);

}  // namespace morpho::plan
