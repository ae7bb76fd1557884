module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

module morpho.graph.joint_shaping;

namespace morpho::graph {
namespace {

// Of `shapings` of `pass`, the fastest that has the threads of `widest` and
// fits within its `registers` and `lds_bytes`; and its cycles there.
std::pair<const Shaping*, double> FastestWithin(
    std::span<const Shaping> shapings, const Pass& pass, int threads,
    int registers, int64_t lds_bytes, const plan::Target& target) {
  std::pair<const Shaping*, double> best = {
      nullptr, std::numeric_limits<double>::infinity()};
  const LineAxis& fastest = pass.axes.front();
  for (const Shaping& shaping : shapings) {
    if (shaping.threads != threads || shaping.registers > registers ||
        shaping.lds_bytes > lds_bytes)
      continue;
    const int64_t lines = fastest.extent + fastest.spare;
    const double cycles =
        CyclesOf(shaping, registers, lds_bytes, target) *
        static_cast<double>(plan::RoundUp(lines, shaping.lines)) /
        static_cast<double>(lines);
    if (cycles < best.second) best = {&shaping, cycles};
  }
  return best;
}

}  // namespace

std::vector<JointShaping> JointShapingsOf(const Schedule& schedule,
                                          std::span<const Pass> passes,
                                          const plan::Target& target) {
  std::vector<std::vector<Shaping>> own;
  for (const Pass& pass : passes)
    own.push_back(ShapingsOf(schedule, pass, target));
  std::vector<JointShaping> all;
  if (passes.size() == 1) {
    for (Shaping& shaping : own.front()) all.push_back({{std::move(shaping)}});
    return all;
  }
  // For each count of threads, the registers and the LDS that any pass wants.
  std::map<int, std::pair<std::set<int>, std::set<int64_t>>> wants;
  double bytes = 0;
  for (size_t index = 0; index < passes.size(); ++index) {
    bytes += passes[index].bytes;
    for (const Shaping& shaping : own[index]) {
      wants[shaping.threads].first.insert(shaping.registers);
      wants[shaping.threads].second.insert(shaping.lds_bytes);
    }
  }
  std::set<std::vector<const Shaping*>> seen;
  for (const auto& [threads, rooms] : wants) {
    for (const int registers : rooms.first) {
      for (const int64_t lds_bytes : rooms.second) {
        JointShaping joint = {.slowdown = 0};
        std::vector<const Shaping*> chosen;
        for (size_t index = 0; index < passes.size(); ++index) {
          const auto [shaping, cycles] = FastestWithin(
              own[index], passes[index], threads, registers, lds_bytes, target);
          if (shaping == nullptr) break;
          chosen.push_back(shaping);
          joint.slowdown +=
              cycles / own[index].front().cycles * passes[index].bytes / bytes;
        }
        // The least room that has these comes first.
        if (chosen.size() < passes.size() || !seen.insert(chosen).second)
          continue;
        for (const Shaping* shaping : chosen) joint.passes.push_back(*shaping);
        all.push_back(std::move(joint));
      }
    }
  }
  std::ranges::stable_sort(all, {}, &JointShaping::slowdown);
  return all;
}

Pass WithWholeSlices(Pass pass, int64_t lines) {
  if (pass.slice_axes == 0) return pass;
  LineAxis& fastest = pass.axes.front();
  fastest.spare =
      plan::RoundUp(fastest.extent + fastest.spare, lines) - fastest.extent;
  return pass;
}

}  // namespace morpho::graph
