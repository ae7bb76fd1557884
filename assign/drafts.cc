module;

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.assign.drafts;

import morpho.assign.cache_blocking;
import morpho.assign.placements;
import morpho.assign.routing;
import morpho.assign.strips;

namespace morpho::assign {
namespace {

// Launches over this much data lose about a hundredth to starting and draining.
constexpr int64_t kEfficientChunkBytes = 512 << 20;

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

// An expression needs the index along each dimension, which a kernel works out
// only where it is given the stride.
void ShowIndices(Plan& plan) {
  const plan::Problem& problem = plan.problem;
  if (problem.expressions.load)
    plan.passes.front().route.layouts.input.given_strides.set();
  if (problem.expressions.store)
    plan.passes.back().route.layouts.output.given_strides.set();
  for (PlannedPass& each : plan.passes) {
    plan::Pass& pass = each.route.pass;
    if (!problem.expressions.product || !pass.spectrum_strides) continue;
    pass.given_spectrum_strides.set();
    absl::c_replace(*pass.spectrum_strides, int64_t{0},
                    plan::SpectrumBytes(problem));
  }
}

std::optional<Draft> MakeDraft(const plan::Problem& problem,
                               const plan::Candidate& candidate,
                               Allowed allowed, bool padded,
                               const plan::Target& target, Strategy strategy) {
  const std::optional<Routing> found =
      FindRouting(problem, candidate.root, allowed, padded, target);
  if (!found) return std::nullopt;
  const Routing& routing = *found;
  Plan plan = {.problem = problem,
               .tree = candidate.root,
               .cycles = candidate.cycles * routing.traffic};
  const std::vector<plan::Pass>& passes = routing.passes;
  const bool conjugates = !plan::IsReal(problem.kind, plan::Side::kInput);
  for (size_t index = 0; index < passes.size(); ++index) {
    const Placement& from = routing.placements[index];
    const Placement& to = routing.placements[index + 1];
    plan.passes.push_back(
        {.route = {.pass = passes[index],
                   .layouts = {from.layout, to.layout},
                   .scaled = {conjugates && index == 0,
                              index + 1 == passes.size()},
                   .overwrites = Aliases(problem, from.buffer, to.buffer),
                   .block_dimension = problem.rank},
         .buffers = {from.buffer, to.buffer}});
  }
  plan.passes.back().route.measure = problem.measure;
  const auto& [load, store] = problem.callback_sources;
  if (!load.empty())
    plan.passes.front().route.callbacks.input = plan::Callback::kSource;
  if (!store.empty())
    plan.passes.back().route.callbacks.output = plan::Callback::kSource;
  ShowIndices(plan);
  const auto [first_bytes, second_bytes] = ItemBytes(plan);
  SweepBatch(ChunkFor(first_bytes + second_bytes, problem, strategy), target,
             plan);
  if (plan.work_bytes() > problem.work_limit)
    plan = InStrips(plan, padded).value_or(plan);
  const bool both = plan.temporary_bytes[1] > 0;
  const int64_t memory_cost = strategy == Strategy::kMinBuffer
                                  ? plan.work_bytes()
                                  : strategy == Strategy::kBalance && both;
  return Draft{std::move(plan), memory_cost, padded};
}

// The ways to take `plain` through the cache. Where a relay fits it is the
// fastest, but its counters are work memory.
std::vector<Plan> Swept(const Plan& plain, const plan::Target& target,
                        Strategy strategy) {
  using enum plan::Launching;
  std::vector<Plan> swept =
      CacheBlocked(plain, target.relays ? kRelay : kSeparate, target);
  if (!target.relays || swept.empty() || swept.front().sweeps.size() > 1 ||
      strategy == Strategy::kMinBuffer ||
      plain.problem.work_limit != plan::kNoWorkLimit) {
    const std::vector<Plan> pipelines = CacheBlocked(plain, kPipeline, target);
    swept.insert(swept.end(), pipelines.begin(), pipelines.end());
  }
  return swept;
}

// Takes `plain` through the cache as `model` goes; nothing if it does not fit.
std::optional<Plan> SweptLike(const Plan& model, Plan plain,
                              const plan::Target& target) {
  const auto blocked = absl::c_find_if(
      model.passes,
      [](const PlannedPass& pass) { return pass.route.caching.share > 0; });
  for (size_t index = 0; index < plain.passes.size(); ++index) {
    const plan::Route& route = model.passes[index].route;
    plain.passes[index].route.caching.cached =
        route.caching.share > 0 ? plan::PerSide<bool>() : route.caching.cached;
  }
  if (blocked == model.passes.end()) return plain;
  for (Plan& swept :
       CacheBlocked(plain, blocked->route.caching.launching, target)) {
    if (std::ranges::equal(swept.sweeps, model.sweeps, {}, &Sweep::pass_count,
                           &Sweep::pass_count))
      return std::move(swept);
  }
  return std::nullopt;
}

}  // namespace

std::vector<Draft> PlainDrafts(const plan::Problem& problem,
                               const plan::Candidate& candidate,
                               const plan::Target& target, Strategy strategy) {
  std::vector<Draft> drafts;
  const auto add = [&](int temporaries, bool padded) {
    const auto allowed = [&](size_t, const Placement& to) {
      return static_cast<int>(to.buffer) <
             static_cast<int>(Buffer::kFirstTemporary) + temporaries;
    };
    if (std::optional<Draft> draft =
            MakeDraft(problem, candidate, allowed, padded, target, strategy))
      drafts.push_back(*std::move(draft));
  };
  const bool frugal = strategy == Strategy::kMinBuffer;
  int temporaries = frugal ? 0 : strategy == Strategy::kBalance ? 1 : 2;
  for (; drafts.empty() && temporaries <= 2; ++temporaries)
    add(temporaries, /*padded=*/!frugal);
  if (frugal || problem.work_limit == plan::kNoWorkLimit) return drafts;
  while (!drafts.empty() && drafts.back().plan.work_bytes() > 0 &&
         --temporaries >= 0)
    add(temporaries, /*padded=*/false);
  return drafts;
}

std::vector<Draft> Drafts(const plan::Problem& problem,
                          const plan::Candidates& candidates,
                          const plan::Target& target, Strategy strategy) {
  std::vector<Draft> drafts;
  for (const plan::Candidate& candidate : candidates) {
    for (Draft& draft : PlainDrafts(problem, candidate, target, strategy)) {
      for (Plan& swept : Swept(draft.plan, target, strategy)) {
        const int64_t memory_cost = strategy == Strategy::kMinBuffer
                                        ? swept.work_bytes()
                                        : draft.memory_cost;
        drafts.push_back({std::move(swept), memory_cost, draft.padded});
      }
      drafts.push_back(std::move(draft));
    }
  }
  std::erase_if(drafts, [&](const Draft& draft) {
    return draft.plan.work_bytes() > problem.work_limit;
  });
  std::ranges::stable_sort(drafts, {}, [](const Draft& draft) {
    return std::pair(draft.memory_cost, draft.plan.cycles);
  });
  return drafts;
}

std::optional<Draft> DraftLike(const Draft& model, plan::Problem problem,
                               const plan::Target& target, Strategy strategy) {
  problem.work_limit = model.plan.problem.work_limit;
  const auto allowed = [&](size_t index, const Placement& to) {
    const PlannedPass& pass = model.plan.passes[index];
    return to.buffer == pass.buffers.output &&
           to.layout.order == pass.route.layouts.output.order;
  };
  std::optional<Draft> draft = MakeDraft(problem, {model.plan.tree}, allowed,
                                         model.padded, target, strategy);
  if (!draft) return std::nullopt;
  std::optional<Plan> swept =
      SweptLike(model.plan, std::move(draft->plan), target);
  if (!swept || swept->work_bytes() > problem.work_limit) return std::nullopt;
  std::optional<Shaping> shaping = ShapingLike(model.shaping, *swept, target);
  if (!shaping) return std::nullopt;
  draft->plan = *std::move(swept);
  draft->shaping = *std::move(shaping);
  return draft;
}

}  // namespace morpho::assign
