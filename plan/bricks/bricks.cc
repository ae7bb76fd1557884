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

absl::Status CheckStrides(const ItineraryDraft& draft, Side side, Store store,
                          const Brick& brick) {
  const Field& field = draft.field;
  const Extents extents = brick.box.extents();
  const View view = draft.ViewOf(store, brick);
  if (view.strides.size() != extents.size())
    return Invalid(NameOf(field, side, brick), " has ", view.strides.size(),
                   " strides for ", extents.size(), " axes");
  // Inputs may overlap themselves, and outputs may not.
  const absl::Status status =
      MakeProblem(CopyOf(field.whole.scalar,
                         view.element_bytes == Bytes(field.whole.scalar),
                         extents, view.strides,
                         store == Store::kOutput ? view.strides
                                                 : PackedStrides(extents)))
          .status();
  return status.ok()
             ? status
             : Invalid(NameOf(field, side, brick), ": ", status.message());
}

// Checks this process's bricks of `side`, as they lie in `store`. Returns
// whether each has any element.
absl::StatusOr<std::vector<bool>> Admit(Side side, Store store,
                                        ItineraryDraft& draft) {
  std::vector<bool> occupied;
  for (const Brick& brick : draft.field.bricks[side]) {
    if (brick.owner.rank != draft.rank) continue;
    occupied.push_back(brick.box.volume() > 0);
    if (!occupied.back()) continue;
    MORPHO_RETURN_IF_ERROR(CheckStrides(draft, side, store, brick));
    draft.itinerary.work_bytes[brick.owner.device] = {};
  }
  return occupied;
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
  Itinerary& itinerary = draft.itinerary;
  MORPHO_ASSIGN_OR_RETURN(itinerary.occupied.input,
                          Admit(Side::kInput, Store::kInput, draft));
  MORPHO_ASSIGN_OR_RETURN(itinerary.occupied.output,
                          Admit(field.filter ? Side::kInput : Side::kOutput,
                                Store::kOutput, draft));
  if (field.filter) {
    MORPHO_ASSIGN_OR_RETURN(itinerary.filtered,
                            Admit(Side::kOutput, Store::kSpectrum, draft));
  }
  if (empty) return std::move(draft.itinerary);

  Views views;
  const Bricks& first = draft.phases.front().bricks;
  for (int index = 0; index < std::ssize(first); ++index) {
    if (first[index].owner.rank == rank)
      views[index] = draft.ViewOf(Store::kInput, first[index]);
  }
  const int last = static_cast<int>(draft.phases.size()) - 1;
  for (int phase = 0; phase < last; ++phase)
    views = AppendAllToAll(phase, views, draft);
  if (draft.phases[last].computes()) {
    for (const auto& [index, view] : views) {
      const Brick& brick = draft.phases[last].bricks[index];
      itinerary.moves.emplace_back(draft.TransformOf(
          last, brick, view, draft.ViewOf(Store::kOutput, brick)));
    }
  }
  return std::move(draft.itinerary);
}

}  // namespace morpho::plan
