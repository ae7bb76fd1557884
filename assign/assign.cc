module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

module morpho.assign;

import morpho.assign.cache_blocking;
import morpho.assign.placements;
import morpho.assign.routing;

namespace morpho::assign {
namespace {

// How far the rough cost of a tree can be trusted.
constexpr double kRoughSlack = 1.25;
// Each halves the tiles, and a quarter of a tile has always fitted.
constexpr int kAttempts = 3;
// Launches over this much data lose about a hundredth to starting and draining.
constexpr int64_t kEfficientChunkBytes = 512 << 20;

// A tree in its buffers, before its kernels are shaped.
struct Draft {
  Schedule schedule;
  // What the strategy minimises before it looks at the time.
  int64_t memory_cost = 0;
  Shaping shaping = {};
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
  const std::vector<plan::Pass>& passes = routing.passes;
  for (size_t index = 0; index < passes.size(); ++index) {
    const Placement& from = routing.placements[index];
    const Placement& to = routing.placements[index + 1];
    schedule.passes.push_back(
        {.route = {.pass = passes[index],
                   .layouts = {from.layout, to.layout},
                   .scaled = {index == 0, index + 1 == passes.size()},
                   .overwrites = Aliases(problem, from.buffer, to.buffer),
                   .block_dimension = problem.rank},
         .buffers = {from.buffer, to.buffer}});
  }
  schedule.passes.back().route.measure = problem.measure;
  const auto& [load, store] = problem.callback_sources;
  if (!load.empty())
    schedule.passes.front().route.callbacks.input = plan::Callback::kSource;
  if (!store.empty())
    schedule.passes.back().route.callbacks.output = plan::Callback::kSource;
  const auto [first_bytes, second_bytes] = ItemBytes(schedule);
  SweepBatch(
      ChunkFor(first_bytes + second_bytes, problem.batch.length, strategy),
      target, schedule);
  const bool both = schedule.temporary_bytes[1] > 0;
  const int64_t memory_cost = strategy == Strategy::kMinBuffer
                                  ? schedule.work_bytes()
                                  : strategy == Strategy::kBalance && both;
  return {std::move(schedule), memory_cost};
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

// The drafts of `candidates`, the most promising first.
std::vector<Draft> Drafts(const plan::Problem& problem,
                          const plan::Candidates& candidates,
                          const plan::Target& target, Strategy strategy) {
  std::vector<Draft> drafts;
  for (const plan::Candidate& candidate : candidates) {
    std::optional<Draft> draft =
        BestDraft(problem, candidate, target, strategy);
    if (!draft) continue;
    for (Schedule& swept : CacheBlocked(draft->schedule, target)) {
      const int64_t memory_cost = strategy == Strategy::kMinBuffer
                                      ? swept.work_bytes()
                                      : draft->memory_cost;
      drafts.push_back({std::move(swept), memory_cost});
    }
    drafts.push_back(*std::move(draft));
  }
  std::ranges::stable_sort(drafts, {}, [](const Draft& draft) {
    return std::pair(draft.memory_cost, draft.schedule.cycles);
  });
  return drafts;
}

// Shapes the first of `drafts` that fits, and those that are nearly as good.
std::vector<Draft> Shortlist(std::vector<Draft> drafts,
                             const plan::Target& target, double slack) {
  std::vector<Draft> shaped;
  double rough_cycles = 0;
  for (Draft& draft : drafts) {
    if (shaped.empty()) {
      rough_cycles = draft.schedule.cycles;
    } else if (draft.memory_cost > shaped.front().memory_cost ||
               draft.schedule.cycles > slack * rough_cycles) {
      break;
    }
    if (std::optional<Shaping> shaping = ShapingOf(draft.schedule, target))
      shaped.emplace_back(std::move(draft)).shaping = *std::move(shaping);
  }
  return shaped;
}

// Those that are within `slack` of the best, fastest first.
std::vector<Draft> BestDrafts(const plan::Problem& problem,
                              const plan::Target& target, Strategy strategy,
                              double slack) {
  // A tile that looked as if it would just fit may not. If that rules out what
  // the strategy wants, smaller tiles get a turn.
  std::vector<Draft> best;
  plan::Target tiled = target;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    std::vector<Draft> drafts =
        Drafts(problem, plan::CandidatesFor(problem, tiled), target, strategy);
    const int64_t wanted = drafts.empty() ? 0 : drafts.front().memory_cost;
    drafts = Shortlist(std::move(drafts), target, slack);
    if (best.empty() || (!drafts.empty() && drafts.front().memory_cost <
                                                best.front().memory_cost)) {
      best = std::move(drafts);
    }
    if (!best.empty() && best.front().memory_cost <= wanted) break;
    tiled.group_lds_bytes =
        static_cast<int>(plan::TileCapacity(plan::Scalar::kSingle, tiled) *
                         plan::Bytes(plan::Scalar::kSingle) / 2);
  }
  std::ranges::stable_sort(best, {}, [](const Draft& draft) {
    return std::pair(draft.shaping.may_spill, draft.shaping.cycles);
  });
  return best;
}

}  // namespace

std::vector<Schedule> Schedules(const plan::Problem& problem,
                                const plan::Target& target, Strategy strategy,
                                double slack) {
  std::vector<Schedule> schedules;
  for (const Draft& draft : BestDrafts(problem, target, strategy, slack))
    schedules.push_back(Shaped(draft.schedule, draft.shaping, target));
  return schedules;
}

double CyclesOf(const plan::Problem& problem, const plan::Target& target,
                Strategy strategy) {
  const std::vector<Draft> best =
      BestDrafts(problem, target, strategy, kRoughSlack);
  return best.empty() ? INFINITY : best.front().shaping.cycles;
}

std::vector<Schedule> Placed(const plan::Problem& problem,
                             const plan::Target& target, Strategy strategy,
                             std::span<const int64_t> wanted) {
  std::vector<Schedule> schedules;
  for (Draft& draft :
       Drafts(problem, plan::CandidatesFor(problem, target, wanted), target,
              strategy))
    schedules.push_back(std::move(draft.schedule));
  return schedules;
}

absl::StatusOr<Schedule> Assign(const plan::Problem& problem,
                                const plan::Target& target, Strategy strategy) {
  std::vector<Draft> best = BestDrafts(problem, target, strategy, kRoughSlack);
  if (best.empty()) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "no kernel for this transform fits the LDS and registers of ",
        target.name));
  }
  return Shaped(std::move(best.front().schedule),
                std::move(best.front().shaping), target);
}

}  // namespace morpho::assign
