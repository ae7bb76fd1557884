module;

#include <iterator>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.plan.bricks;

import morpho.plan;
import morpho.plan.bricks.all_to_all;
import morpho.plan.bricks.cover;
import morpho.plan.bricks.draft;
import morpho.plan.bricks.phases;
import morpho.plan.bricks.view;

namespace morpho::plan {
namespace {

absl::Status CheckStrides(const ItineraryDraft& draft, Side side,
                          const Brick& brick) {
  const Field& field = draft.field;
  const Extents extents = brick.box.extents();
  const View view = draft.ViewOf(side, brick);
  if (view.strides.size() != extents.size())
    return Invalid(NameOf(field, side, brick), " has ", view.strides.size(),
                   " strides for ", extents.size(), " axes");
  // Inputs may overlap themselves, and outputs may not.
  const absl::Status status =
      MakeProblem(
          CopyOf(field.whole.scalar, IsReal(field.whole.kind, side), extents,
                 view.strides,
                 side == Side::kOutput ? view.strides : PackedStrides(extents)))
          .status();
  return status.ok()
             ? status
             : Invalid(NameOf(field, side, brick), ": ", status.message());
}

}  // namespace

absl::StatusOr<Itinerary> ItineraryOf(const Field& field, int rank) {
  for (const Side side : kSides)
    MORPHO_RETURN_IF_ERROR(CheckCover(field, side));
  const bool empty = Product(field.whole.shape) == 0;
  ItineraryDraft draft = {field,
                          rank,
                          empty ? std::vector<Phase>() : PhasesOf(field),
                          {.in_place = field.whole.in_place}};
  for (const Side side : kSides) {
    for (const Brick& brick : field.bricks[side]) {
      if (brick.owner.rank != rank) continue;
      draft.itinerary.occupied[side].push_back(brick.box.volume() > 0);
      if (brick.box.volume() == 0) continue;
      MORPHO_RETURN_IF_ERROR(CheckStrides(draft, side, brick));
      draft.itinerary.work_bytes[brick.owner.device] = {};
    }
  }
  if (empty) return std::move(draft.itinerary);

  Views views;
  const Bricks& first = draft.phases.front().bricks;
  for (int index = 0; index < std::ssize(first); ++index) {
    if (first[index].owner.rank == rank)
      views[index] = draft.ViewOf(Side::kInput, first[index]);
  }
  const int last = static_cast<int>(draft.phases.size()) - 1;
  for (int phase = 0; phase < last; ++phase)
    views = AppendAllToAll(phase, views, draft);
  if (!draft.phases[last].axes.empty()) {
    for (const auto& [index, view] : views) {
      draft.itinerary.moves.emplace_back(draft.TransformOf(
          last, view,
          draft.ViewOf(Side::kOutput, draft.phases[last].bricks[index])));
    }
  }
  return std::move(draft.itinerary);
}

}  // namespace morpho::plan
