// One process's way through the phases of a field, while it is being planned.

module;

#include <map>
#include <vector>

export module morpho.plan.bricks.draft;

import morpho.plan;
import morpho.plan.bricks.field;
import morpho.plan.bricks.itinerary;
import morpho.plan.bricks.phases;
import morpho.plan.bricks.view;

export namespace morpho::plan {

// Where the process has the bricks of a phase, by their places in it.
using Views = std::map<int, View>;

struct ItineraryDraft {
  const Field& field;
  int rank = 0;
  std::vector<Phase> phases;
  Itinerary itinerary = {};

  // What the data is once `count` phases are done, how its numbers are stored,
  // and its elements' size. Between two transforms 16 bits would round or
  // overflow, so there it has the computing precision.
  const Contents& FormAfter(int count) const;
  Scalar ScalarAfter(int count) const;
  int ElementBytesAfter(int count) const;

  // The box of a brick of `phase` once `count` phases are done.
  Cuboid BoxOf(int phase, const Brick& brick, int count) const;

  // The caller's own memory for `brick`, in its `store`.
  View ViewOf(Store store, const Brick& brick) const;

  // The transform of phase `number`, from one view of a part of `brick` to
  // another.
  Local TransformOf(int number, const Brick& brick, const View& from,
                    const View& to) const;
};

}  // namespace morpho::plan
