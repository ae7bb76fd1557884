module;

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

module morpho.assign;

import morpho.assign.places;
import morpho.assign.routing;
import morpho.assign.sweeps;

namespace morpho::assign {
namespace {

// How far the rough cost of a tree can be trusted.
constexpr double kRoughSlack = 1.15;
// Launches over this much data lose about a hundredth to starting and draining.
constexpr int64_t kEfficientChunkBytes = 512 << 20;

// A tree in its buffers, before its kernels are shaped.
struct Draft {
  Schedule schedule;
  // What the strategy minimises before it looks at the time.
  int64_t demerit = 0;
};

int64_t ChunkFor(int64_t item_bytes, int64_t batch, Strategy strategy) {
  if (item_bytes == 0 || strategy == Strategy::kMaxFusion) return batch;
  if (strategy == Strategy::kMinBuffer) return 1;
  const int64_t most = std::max<int64_t>(1, kEfficientChunkBytes / item_bytes);
  return plan::DivideUp(batch, plan::DivideUp(batch, most));
}

Draft MakeDraft(const plan::Problem& problem, const plan::Candidate& candidate,
                const Routing& routing, const plan::Target& target,
                Strategy strategy) {
  Schedule schedule = {.problem = problem,
                       .tree = candidate.root,
                       .cycles = candidate.cycles * routing.traffic};
  const std::vector<const plan::Pass*> passes = plan::Passes(candidate.root);
  for (size_t index = 0; index < passes.size(); ++index) {
    const Place& from = routing.places[index];
    const Place& to = routing.places[index + 1];
    schedule.passes.push_back(
        {.route = {.pass = *passes[index],
                   .input = from.layout,
                   .output = to.layout,
                   .first = index == 0,
                   .last = index + 1 == passes.size(),
                   .overwrites = Aliases(problem, from.buffer, to.buffer)},
         .source = from.buffer,
         .destination = to.buffer});
  }
  const auto [first_bytes, second_bytes] = ItemBytes(schedule);
  SweepBatch(
      ChunkFor(first_bytes + second_bytes, problem.batch.length, strategy),
      target, schedule);
  const bool both = schedule.temporary_bytes[1] > 0;
  const int64_t demerit = strategy == Strategy::kMinBuffer
                              ? schedule.work_bytes()
                              : strategy == Strategy::kBalance && both;
  return {std::move(schedule), demerit};
}

std::optional<Draft> BestDraft(const plan::Problem& problem,
                               const plan::Candidate& candidate,
                               const plan::Target& target, Strategy strategy) {
  const bool frugal = strategy == Strategy::kMinBuffer;
  const int least = frugal ? 0 : strategy == Strategy::kBalance ? 1 : 2;
  for (int temporaries = least; temporaries <= 2; ++temporaries) {
    if (const std::optional<Routing> routing = FindRouting(
            problem, candidate.root, temporaries, /*padded=*/!frugal, target)) {
      return MakeDraft(problem, candidate, *routing, target, strategy);
    }
  }
  return std::nullopt;
}

// Gives each pass its kernel. False if one does not fit the target.
bool ShapeKernels(Schedule& schedule, const plan::Target& target) {
  for (const Stretch& stretch : KernelsOf(schedule)) {
    const std::vector<plan::Team> teams =
        TeamsFor(schedule, stretch, target, 1);
    if (teams.empty()) return false;
    Adopt(teams.front(), stretch, target, schedule);
  }
  return true;
}

}  // namespace

std::vector<Schedule> Schedules(const plan::Problem& problem,
                                const plan::Target& target, Strategy strategy,
                                double slack) {
  std::vector<Draft> drafts;
  for (const plan::Candidate& candidate : plan::Candidates(problem, target)) {
    std::optional<Draft> draft =
        BestDraft(problem, candidate, target, strategy);
    if (!draft) continue;
    for (Schedule& swept : ThroughTheCache(draft->schedule, target)) {
      const int64_t demerit = strategy == Strategy::kMinBuffer
                                  ? swept.work_bytes()
                                  : draft->demerit;
      drafts.push_back({std::move(swept), demerit});
    }
    drafts.push_back(*std::move(draft));
  }
  std::ranges::stable_sort(drafts, {}, [](const Draft& draft) {
    return std::pair(draft.demerit, draft.schedule.cycles);
  });

  std::vector<Schedule> schedules;
  int64_t demerit = 0;
  double rough_cycles = 0;
  for (Draft& draft : drafts) {
    if (schedules.empty()) {
      demerit = draft.demerit;
      rough_cycles = draft.schedule.cycles;
    } else if (draft.demerit > demerit ||
               draft.schedule.cycles > slack * rough_cycles) {
      break;
    }
    if (ShapeKernels(draft.schedule, target)) {
      schedules.push_back(std::move(draft.schedule));
    }
  }
  std::ranges::stable_sort(schedules, {}, &Schedule::cycles);
  return schedules;
}

absl::StatusOr<Schedule> Assign(const plan::Problem& problem,
                                const plan::Target& target, Strategy strategy) {
  std::vector<Schedule> schedules =
      Schedules(problem, target, strategy, kRoughSlack);
  if (schedules.empty()) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "no kernel for this transform fits the LDS and registers of ",
        target.name));
  }
  return std::move(schedules.front());
}

}  // namespace morpho::assign
