module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

module morpho.assign.routing;

import morpho.assign.plan;

namespace morpho::assign {
namespace {

// In passes' worth of traffic; small enough only to break near ties.
constexpr double kTemporaryPenalty = 0.03;
constexpr double kMovePenalty = 1e-3;
constexpr double kSwitchPenalty = 1e-5;
// This many neighbouring lines fill any cache line.
constexpr int64_t kMostLines = 16;

// The best known way to one placement.
struct Arrival {
  Placement placement;
  double traffic = 0;
  double penalty = 0;
  // An index among the arrivals of the pass before.
  size_t previous = 0;

  double cost() const { return traffic + penalty; }
};

int64_t LikelyLines(const plan::Problem& problem, const plan::Pass& pass,
                    const plan::Target& target) {
  int64_t lines = plan::TileCapacity(plan::Arithmetic(problem.scalar), target);
  for (const plan::Piece& piece : pass.pieces) lines /= piece.length();
  return std::clamp<int64_t>(lines, 1, kMostLines);
}

double Penalty(const plan::Problem& problem, const Placement& from,
               const Placement& to) {
  const bool moves = !Aliases(problem, from.buffer, to.buffer);
  const bool switches =
      from.layout.encoding.format != to.layout.encoding.format;
  return (IsTemporary(to.buffer) ? kTemporaryPenalty : 0) +
         (moves ? kMovePenalty : 0) + (switches ? kSwitchPenalty : 0);
}

}  // namespace

std::optional<Routing> FindRouting(const plan::Problem& problem,
                                   const plan::Node& tree, Allowed allowed,
                                   bool padded, const plan::Target& target) {
  const std::vector<plan::Pass> passes = plan::PassesOf(problem, tree);
  std::vector<std::vector<Arrival>> arrivals = {
      {{CallerPlacement(problem, tree, plan::Side::kInput)}}};
  for (const plan::Pass& pass : passes) {
    std::vector<Placement> placements =
        &pass == &passes.back()
            ? std::vector{CallerPlacement(problem, tree, plan::Side::kOutput)}
            : PlacementsAfter(problem, tree, pass, padded);
    const int64_t lines = LikelyLines(problem, pass, target);
    const std::vector<Arrival>& sources = arrivals.back();
    std::vector<Arrival> reached;
    for (Placement& to : placements) {
      if (!allowed(arrivals.size() - 1, to)) continue;
      std::optional<Arrival> best;
      for (size_t index = 0; index < sources.size(); ++index) {
        const Arrival& from = sources[index];
        if (!CanRoute(problem, pass, from.placement, to)) continue;
        const Arrival arrival = {
            .traffic =
                from.traffic +
                plan::TrafficFactor(pass, {from.placement.layout, to.layout},
                                    lines, target),
            .penalty = from.penalty + Penalty(problem, from.placement, to),
            .previous = index};
        if (!best || arrival.cost() < best->cost()) best = arrival;
      }
      if (!best) continue;
      best->placement = std::move(to);
      reached.push_back(*std::move(best));
    }
    if (reached.empty()) return std::nullopt;
    arrivals.push_back(std::move(reached));
  }

  Routing routing = {.passes = passes,
                     .placements = std::vector<Placement>(arrivals.size()),
                     .traffic = arrivals.back().front().traffic /
                                static_cast<double>(passes.size())};
  for (size_t level = arrivals.size(), index = 0; level-- > 0;) {
    routing.placements[level] = std::move(arrivals[level][index].placement);
    index = arrivals[level][index].previous;
  }
  return routing;
}

}  // namespace morpho::assign
