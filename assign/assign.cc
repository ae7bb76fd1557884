module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.assign;

import morpho.assign.drafts;
import morpho.base.recent;

namespace morpho::assign {
namespace {

// How far the rough cost of a tree can be trusted.
constexpr double kRoughSlack = 1.25;
// Each halves the tiles, and a quarter of a tile leaves room for any padding.
constexpr int kAttempts = 3;
// By default, more work memory than this must repay itself: it is not taken if
// a plan without it needs at most so many times as long.
constexpr int64_t kModestWorkBytes = 512 << 20;
constexpr double kModestSlack = 1.25;
// Whoever works in place is short of memory.
constexpr double kModestSlackInPlace = 1.5;

// Far more size classes than a program uses at a time.
constexpr int kRememberedClasses = 256;

// Shapes the first of `drafts` that fits, and those that are nearly as good.
std::vector<Draft> Shortlist(std::vector<Draft> drafts,
                             const plan::Target& target, double slack) {
  std::vector<Draft> shaped;
  double rough_cycles = 0;
  for (Draft& draft : drafts) {
    if (shaped.empty()) {
      rough_cycles = draft.plan.cycles;
    } else if (draft.memory_cost > shaped.front().memory_cost ||
               draft.plan.cycles > slack * rough_cycles) {
      break;
    }
    if (std::optional<Shaping> shaping = ShapingOf(draft.plan, target))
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
      best.front().plan.work_bytes() <= kModestWorkBytes)
    return best;
  plan::Problem limited = problem;
  limited.work_limit = kModestWorkBytes;
  std::vector<Draft> modest = FastestDrafts(limited, target, strategy, slack);
  const double most = problem.in_place ? kModestSlackInPlace : kModestSlack;
  if (modest.empty() ||
      modest.front().shaping.cycles > most * best.front().shaping.cycles)
    return best;
  return modest;
}

// Why nothing was found for `problem`, unless the leanest plan serves.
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
  if (draft.plan.work_bytes() > problem.work_limit) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "this transform needs at least ", draft.plan.work_bytes(),
        " bytes of work memory, but the limit is ", problem.work_limit));
  }
  return std::move(draft);
}

// The best draft of the size class of `problem`, if it serves `problem` too.
std::optional<Draft> DraftOfClass(const plan::Problem& problem,
                                  const plan::Target& target,
                                  Strategy strategy) {
  using Key = std::tuple<plan::Problem, Strategy, plan::Target>;
  static absl::NoDestructor<Recent<Key, std::optional<Draft>>> classes(
      kRememberedClasses);
  plan::Problem stand_in = plan::StandInFor(problem, target);
  stand_in.work_limit = plan::kNoWorkLimit;
  const auto model = classes->Get({stand_in, strategy, target}, [&] {
    std::vector<Draft> best =
        BestDrafts(stand_in, target, strategy, kRoughSlack);
    return best.empty() ? std::nullopt : std::optional(std::move(best.front()));
  });
  if (!*model) return std::nullopt;
  std::optional<Draft> draft = DraftLike(**model, problem, target, strategy);
  // A limit of the caller's own is in place of the modest one.
  const bool limited = problem.work_limit != plan::kNoWorkLimit;
  if (!draft || draft->plan.work_bytes() > problem.work_limit ||
      (limited && draft->plan.problem.work_limit != plan::kNoWorkLimit))
    return std::nullopt;
  // Its own extents may divide into strips where the class's do not.
  if (!limited && strategy == Strategy::kBalance &&
      draft->plan.work_bytes() > kModestWorkBytes &&
      stand_in.dimensions != problem.dimensions)
    return std::nullopt;
  return draft;
}

Plan Finished(Draft draft, const plan::Problem& problem,
              const plan::Target& target) {
  draft.plan.problem = problem;
  return Shaped(std::move(draft.plan), std::move(draft.shaping), target);
}

}  // namespace

std::vector<Plan> Plans(const plan::Problem& problem,
                        const plan::Target& target, Strategy strategy,
                        double slack) {
  std::vector<Plan> plans;
  for (Draft& draft : BestDrafts(problem, target, strategy, slack))
    plans.push_back(Finished(std::move(draft), problem, target));
  return plans;
}

double CyclesOf(const plan::Problem& problem, const plan::Target& target,
                Strategy strategy) {
  const std::vector<Draft> best =
      BestDrafts(problem, target, strategy, kRoughSlack);
  return best.empty() ? INFINITY : best.front().shaping.cycles;
}

std::vector<Plan> Placed(const plan::Problem& problem,
                         const plan::Target& target, Strategy strategy,
                         std::span<const int64_t> wanted) {
  const plan::Candidates candidates =
      plan::CandidatesFor(problem, target, wanted);
  std::vector<Plan> plans;
  for (const int64_t limit :
       {problem.work_limit, std::min(problem.work_limit, kModestWorkBytes)}) {
    plan::Problem limited = problem;
    limited.work_limit = limit;
    for (const plan::Candidate& candidate : candidates) {
      for (Draft& draft : PlainDrafts(limited, candidate, target, strategy))
        plans.emplace_back(std::move(draft.plan)).problem = problem;
    }
  }
  return plans;
}

absl::StatusOr<Plan> Assign(const plan::Problem& problem,
                            const plan::Target& target, Strategy strategy) {
  if (std::optional<Draft> draft = DraftOfClass(problem, target, strategy))
    return Finished(*std::move(draft), problem, target);
  std::vector<Draft> best = BestDrafts(problem, target, strategy, kRoughSlack);
  if (best.empty()) {
    MORPHO_ASSIGN_OR_RETURN(best.emplace_back(), LastResort(problem, target));
  }
  return Finished(std::move(best.front()), problem, target);
}

}  // namespace morpho::assign
