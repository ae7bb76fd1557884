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
#include "base/status_macros.h"

module morpho.assign;

import morpho.assign.cache_blocking;
import morpho.assign.placements;
import morpho.assign.routing;

namespace morpho::assign {
namespace {

// How far the rough cost of a tree can be trusted.
constexpr double kRoughSlack = 1.25;
// Each halves the tiles, and a quarter of a tile leaves room for any padding.
constexpr int kAttempts = 3;
// Launches over this much data lose about a hundredth to starting and draining.
constexpr int64_t kEfficientChunkBytes = 512 << 20;
// By default, more work memory than this must repay itself: it is not taken if
// a plan without it needs at most so many times as long.
constexpr int64_t kModestWorkBytes = 512 << 20;
constexpr double kModestSlack = 1.25;

// A tree in its buffers, before its kernels are shaped.
struct Draft {
  Schedule schedule;
  // What the strategy minimises before it looks at the time.
  int64_t memory_cost = 0;
  Shaping shaping = {};
};

int64_t ChunkFor(int64_t item_bytes, const plan::Problem& problem,
                 Strategy strategy) {
  const int64_t batch = problem.batch.length;
  if (item_bytes == 0) return batch;
  if (strategy == Strategy::kMinBuffer) return 1;
  const int64_t room = strategy == Strategy::kBalance
                           ? std::min(kEfficientChunkBytes, problem.work_limit)
                           : problem.work_limit;
  // Each temporary is rounded up to its alignment.
  const int64_t padding =
      item_bytes % kTemporaryAlignment == 0 ? 0 : 2 * kTemporaryAlignment;
  const int64_t most =
      std::clamp<int64_t>((room - padding) / item_bytes, 1, batch);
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
  SweepBatch(ChunkFor(first_bytes + second_bytes, problem, strategy), target,
             schedule);
  const bool both = schedule.temporary_bytes[1] > 0;
  const int64_t memory_cost = strategy == Strategy::kMinBuffer
                                  ? schedule.work_bytes()
                                  : strategy == Strategy::kBalance && both;
  return {std::move(schedule), memory_cost};
}

// The draft that `strategy` likes best. Under a limit, leaner ones follow it.
std::vector<Draft> PlainDrafts(const plan::Problem& problem,
                               const plan::Candidate& candidate,
                               const plan::Target& target, Strategy strategy) {
  std::vector<Draft> drafts;
  const auto add = [&](int temporaries, bool padded) {
    if (const std::optional<Routing> routing =
            FindRouting(problem, candidate.root, temporaries, padded, target))
      drafts.push_back(
          MakeDraft(problem, candidate, *routing, target, strategy));
  };
  const bool frugal = strategy == Strategy::kMinBuffer;
  int temporaries = frugal ? 0 : strategy == Strategy::kBalance ? 1 : 2;
  for (; drafts.empty() && temporaries <= 2; ++temporaries)
    add(temporaries, /*padded=*/!frugal);
  if (frugal || problem.work_limit == plan::kNoWorkLimit) return drafts;
  while (!drafts.empty() && drafts.back().schedule.work_bytes() > 0 &&
         --temporaries >= 0)
    add(temporaries, /*padded=*/false);
  return drafts;
}

// The ways to take `plain` through the cache. Where a relay fits it is the
// fastest, but its counters are work memory.
std::vector<Schedule> Swept(const Schedule& plain, const plan::Target& target,
                            Strategy strategy) {
  using enum plan::Launching;
  std::vector<Schedule> swept =
      CacheBlocked(plain, target.relays ? kRelay : kSeparate, target);
  if (!target.relays || swept.empty() || swept.front().sweeps.size() > 1 ||
      strategy == Strategy::kMinBuffer ||
      plain.problem.work_limit != plan::kNoWorkLimit) {
    const std::vector<Schedule> pipelines =
        CacheBlocked(plain, kPipeline, target);
    swept.insert(swept.end(), pipelines.begin(), pipelines.end());
  }
  return swept;
}

// The drafts of `candidates`, the most promising first.
std::vector<Draft> Drafts(const plan::Problem& problem,
                          const plan::Candidates& candidates,
                          const plan::Target& target, Strategy strategy) {
  std::vector<Draft> drafts;
  for (const plan::Candidate& candidate : candidates) {
    for (Draft& draft : PlainDrafts(problem, candidate, target, strategy)) {
      for (Schedule& swept : Swept(draft.schedule, target, strategy)) {
        const int64_t memory_cost = strategy == Strategy::kMinBuffer
                                        ? swept.work_bytes()
                                        : draft.memory_cost;
        drafts.push_back({std::move(swept), memory_cost});
      }
      drafts.push_back(std::move(draft));
    }
  }
  std::erase_if(drafts, [&](const Draft& draft) {
    return draft.schedule.work_bytes() > problem.work_limit;
  });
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
std::vector<Draft> FastestDrafts(const plan::Problem& problem,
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

// The same, but modest in memory where that costs little.
std::vector<Draft> BestDrafts(const plan::Problem& problem,
                              const plan::Target& target, Strategy strategy,
                              double slack) {
  std::vector<Draft> best = FastestDrafts(problem, target, strategy, slack);
  if (strategy != Strategy::kBalance ||
      problem.work_limit != plan::kNoWorkLimit || best.empty() ||
      best.front().schedule.work_bytes() <= kModestWorkBytes)
    return best;
  plan::Problem limited = problem;
  limited.work_limit = kModestWorkBytes;
  std::vector<Draft> modest = FastestDrafts(limited, target, strategy, slack);
  if (modest.empty() || modest.front().shaping.cycles >
                            kModestSlack * best.front().shaping.cycles)
    return best;
  for (Draft& draft : modest) draft.schedule.problem = problem;
  return modest;
}

// Why nothing was found for `problem`, unless the leanest schedule serves.
absl::StatusOr<Draft> LastResort(const plan::Problem& problem,
                                 const plan::Target& target) {
  plan::Problem unlimited = problem;
  unlimited.work_limit = plan::kNoWorkLimit;
  std::vector<Draft> leanest =
      FastestDrafts(unlimited, target, Strategy::kMinBuffer, kRoughSlack);
  if (leanest.empty()) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "no kernel for this transform fits the LDS and registers of ",
        target.name));
  }
  Draft& draft = leanest.front();
  if (draft.schedule.work_bytes() > problem.work_limit) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "this transform needs at least ", draft.schedule.work_bytes(),
        " bytes of work memory, but the limit is ", problem.work_limit));
  }
  draft.schedule.problem = problem;
  return std::move(draft);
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
  const plan::Candidates candidates =
      plan::CandidatesFor(problem, target, wanted);
  std::vector<Schedule> schedules;
  for (const int64_t limit :
       {problem.work_limit, std::min(problem.work_limit, kModestWorkBytes)}) {
    plan::Problem limited = problem;
    limited.work_limit = limit;
    for (Draft& draft : Drafts(limited, candidates, target, strategy))
      schedules.emplace_back(std::move(draft.schedule)).problem = problem;
  }
  return schedules;
}

absl::StatusOr<Schedule> Assign(const plan::Problem& problem,
                                const plan::Target& target, Strategy strategy) {
  std::vector<Draft> best = BestDrafts(problem, target, strategy, kRoughSlack);
  if (best.empty()) {
    MORPHO_ASSIGN_OR_RETURN(best.emplace_back(), LastResort(problem, target));
  }
  return Shaped(std::move(best.front().schedule),
                std::move(best.front().shaping), target);
}

}  // namespace morpho::assign
