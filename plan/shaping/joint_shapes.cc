module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

module morpho.plan.shaping.joint_shapes;

import morpho.plan.cost;

namespace morpho::plan {
namespace {

constexpr int kShapesOfALeg = 48;

// The fastest shapes with `threads` that leave a unit room for `resident`
// workgroups, each charged with what the greediest of them takes.
std::optional<Team> TeamWithin(const std::vector<std::vector<Shape>>& legs,
                               int threads, int resident,
                               const Target& target) {
  Team team;
  int registers = 0;
  int64_t lds_bytes = 0;
  for (const std::vector<Shape>& shapes : legs) {
    const auto shape = std::ranges::find_if(shapes, [&](const Shape& each) {
      return each.work.threads == threads &&
             ResidentGroups(each.work, target) >= resident;
    });
    if (shape == shapes.end()) return std::nullopt;
    team.shapes.push_back(*shape);
    registers = std::max(registers, shape->work.registers);
    lds_bytes = std::max(lds_bytes, shape->work.lds_bytes);
  }
  for (Shape& shape : team.shapes) {
    shape.work.registers = registers;
    shape.work.lds_bytes = lds_bytes;
    shape.cycles = Cycles(shape.work, target);
    team.cycles += shape.cycles;
  }
  return team;
}

}  // namespace

std::vector<Team> BestTeams(std::span<const Route> routes, const Target& target,
                            int count) {
  std::vector<Team> teams;
  if (routes.size() == 1) {
    for (const Shape& shape : BestShapes(routes.front(), target, count)) {
      teams.push_back({{shape}, shape.cycles});
    }
    return teams;
  }
  std::vector<std::vector<Shape>> legs;
  std::set<std::pair<int, int>> bounds;
  for (const Route& route : routes) {
    for (const Shape& shape :
         legs.emplace_back(BestShapes(route, target, kShapesOfALeg))) {
      bounds.emplace(shape.work.threads, ResidentGroups(shape.work, target));
    }
  }
  for (const auto& [threads, resident] : bounds) {
    std::optional<Team> team = TeamWithin(legs, threads, resident, target);
    // A team that leaves more room comes up under that bound.
    if (team && ResidentGroups(team->shapes.front().work, target) == resident) {
      teams.push_back(*std::move(team));
    }
  }
  std::ranges::stable_sort(teams, {}, &Team::cycles);
  teams.resize(std::min<size_t>(teams.size(), count));
  return teams;
}

}  // namespace morpho::plan
