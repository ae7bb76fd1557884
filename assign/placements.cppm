// The buffers and layouts in which data can rest between two passes.

module;

#include <vector>

export module morpho.assign.placements;

import morpho.assign.plan;
import morpho.plan;

export namespace morpho::assign {

struct Placement {
  Buffer buffer = Buffer::kInput;
  plan::Layout layout;
};

// The caller's array on `side`, as the passes of `tree` see it.
Placement CallerPlacement(const plan::Problem& problem, const plan::Node& tree,
                          plan::Side side);

// Everywhere that the result of `pass`, of `tree`, can go. A caller's array is
// offered only where the result fits in its own elements. Temporaries are
// `padded` against strides that would send every row to one memory channel.
std::vector<Placement> PlacementsAfter(const plan::Problem& problem,
                                       const plan::Node& tree,
                                       const plan::Pass& pass, bool padded);

// Whether `pass` can read `from` and write `to`: either they are different
// memory, or every workgroup writes where it read.
bool CanRoute(const plan::Problem& problem, const plan::Pass& pass,
              const Placement& from, const Placement& to);

// Whether the two are the same memory.
bool Aliases(const plan::Problem& problem, Buffer first, Buffer second);

// A packed array for the result of `pass`, in the order and the nesting of
// `model`.
plan::Layout TemporaryLayout(const plan::Layout& model, plan::Scalar scalar,
                             const plan::Pass& pass, bool padded);

}  // namespace morpho::assign
