// Planning one transform across several devices or processes. Nothing here
// touches either.

module;

#include "absl/status/statusor.h"

export module morpho.plan.bricks;

export import morpho.plan.bricks.field;
export import morpho.plan.bricks.itinerary;
export import morpho.plan.bricks.ordering;
export import morpho.plan.bricks.splitting;

export namespace morpho::plan {

// Checks the bricks of `field`, and plans the part of the process `rank`. It
// needs the strides of only that one's bricks.
absl::StatusOr<Itinerary> ItineraryOf(const Field& field, int rank);

}  // namespace morpho::plan
