// One phase's transforms, and the all-to-all: the moves that take their results
// to the next phase's bricks.

export module morpho.plan.bricks.all_to_all;

import morpho.plan.bricks.draft;

export namespace morpho::plan {

// Appends the moves of `phase`, whose bricks are at `views`, and of the
// exchange after it. Returns where that leaves the next phase's bricks.
Views AppendAllToAll(int phase, const Views& views, ItineraryDraft& draft);

}  // namespace morpho::plan
