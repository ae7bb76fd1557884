module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/bricks.h"
#include "morpho/fft.h"

module morpho.hipfft.spread;

import morpho.api.cpp.communicator;

namespace morpho::hipfft {
namespace {

// Shuffled, a two-dimensional array is cut along the halved axis. That suits
// the spectrum, but not the padded rows of reals.
bool MayShuffle(const Spread& spread, bool input) {
  return spread.can_shuffle() && (spread.transform.lengths.size() > 2 ||
                                  !rocfft::IsReal(spread.transform, input));
}

Problem Unspread(const rocfft::Transform& transform) {
  Problem problem = rocfft::ProblemOf(transform);
  problem.input = problem.output = {};
  problem.compile_on_first_use = true;
  return problem;
}

// Cuts one row of reals where its spectrum is cut, so that in place each GPU
// has a part of the padded row.
void AlignWithSpectrum(const rocfft::Transform& transform,
                       Distribution& slabs) {
  const bool forward = rocfft::IsReal(transform, /*input=*/true);
  std::vector<Brick>& reals = forward ? slabs.input : slabs.output;
  reals = forward ? slabs.output : slabs.input;
  for (Brick& brick : reals) {
    for (int64_t* bound : {&brick.lower.back(), &brick.upper.back()})
      *bound = std::min(2 * *bound, static_cast<int64_t>(transform.lengths[0]));
  }
}

}  // namespace

bool Spread::EndsShuffled(bool begins_shuffled) const {
  return !begins_shuffled && MayShuffle(*this, /*input=*/false);
}

absl::StatusOr<std::vector<Brick>> Spread::BricksOf(bool input,
                                                    bool shuffled) const {
  if (!given.input.empty()) return input ? given.input : given.output;
  const Communicator* const ranks = given.communicator.get();
  MORPHO_ASSIGN_OR_RETURN(
      Distribution slabs,
      SplitEvenly(
          Unspread(transform),
          ranks != nullptr ? std::vector(ranks->rank_count(), gpus[0]) : gpus,
          transform.batch > 1 ? 0 : 1 + shuffled));
  if (transform.is_real() && transform.batch == 1 &&
      transform.lengths.size() == 1)
    AlignWithSpectrum(transform, slabs);
  std::vector<Brick>& bricks = input ? slabs.input : slabs.output;
  return ranks != nullptr ? std::vector{bricks[ranks->rank()]} : bricks;
}

size_t Spread::BytesOf(const Brick& brick, bool input) const {
  size_t volume = 1;
  size_t reach = 1;
  for (size_t axis = 0; axis < brick.lower.size(); ++axis) {
    const int64_t extent = brick.upper[axis] - brick.lower[axis];
    volume *= extent;
    if (!brick.strides.empty()) reach += (extent - 1) * brick.strides[axis];
  }
  return (volume == 0 || brick.strides.empty() ? volume : reach) *
         rocfft::ElementBytes(transform, input);
}

absl::Status Spread::Plan() {
  work_bytes.assign(gpus.size(), 0);
  Problem problem = Unspread(transform);
  const bool inverse_only = problem.direction == Direction::kInverse;
  for (const auto& [in_place, shuffled] :
       {std::pair(false, false), {true, false}, {true, true}}) {
    if (shuffled && !MayShuffle(*this, /*input=*/true)) continue;
    Distribution distribution = given;
    MORPHO_ASSIGN_OR_RETURN(distribution.input,
                            BricksOf(/*input=*/true, shuffled));
    MORPHO_ASSIGN_OR_RETURN(
        distribution.output,
        BricksOf(/*input=*/false, in_place && EndsShuffled(shuffled)));
    problem.in_place = in_place;
    for (const bool inverse : {false, true}) {
      if (transform.is_real() && inverse != inverse_only) continue;
      problem.direction = inverse ? Direction::kInverse : Direction::kForward;
      MORPHO_ASSIGN_OR_RETURN(const FieldPlan plan,
                              FieldPlan::Create(problem, distribution));
      plans.insert({{in_place, shuffled, inverse}, plan});
      // A GPU that is named twice has one work area, at its first place.
      for (const int gpu : gpus) {
        size_t& bytes = work_bytes[std::ranges::find(gpus, gpu) - gpus.begin()];
        bytes = std::max(bytes, plan.work_bytes(gpu));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace morpho::hipfft
