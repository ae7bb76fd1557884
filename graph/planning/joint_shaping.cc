module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

module morpho.graph.planning.joint_shaping;

namespace morpho::graph {
namespace {

// In a sweep no workgroup lies in two slices. This is how many lines `pass`
// then has for each that it needs.
double Padding(const Pass& pass, const Shaping& shaping) {
  const int64_t lines = pass.axes.front().extent + pass.axes.front().spare;
  return static_cast<double>(plan::RoundUp(lines, shaping.lines)) /
         static_cast<double>(lines);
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
  std::vector<std::vector<plan::Counts>> needs;
  std::vector<double> least;
  double bytes = 0;
  for (const Pass& pass : passes) {
    std::vector<Shaping>& shapings = own[needs.size()];
    least.push_back(shapings.empty() ? 0 : shapings.front().cycles);
    std::ranges::stable_sort(shapings, {}, [&](const Shaping& shaping) {
      return shaping.cycles * Padding(pass, shaping);
    });
    std::ranges::transform(shapings, std::back_inserter(needs.emplace_back()),
                           [](const Shaping& shaping) {
                             return plan::Counts{
                                 .threads = shaping.threads,
                                 .registers = shaping.registers,
                                 .lds_bytes = shaping.lds_bytes};
                           });
    bytes += pass.bytes;
  }
  for (const auto& [shapes, most] : plan::JointChoices(needs, target)) {
    JointShaping& joint = all.emplace_back(JointShaping{.slowdown = 0});
    for (size_t index = 0; index < passes.size(); ++index) {
      const Shaping& shaping =
          joint.passes.emplace_back(own[index][shapes[index]]);
      joint.slowdown +=
          CyclesOf(shaping, most.registers, most.lds_bytes, target) *
          Padding(passes[index], shaping) / least[index] * passes[index].bytes /
          bytes;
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
