module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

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
  if (passes.size() > 1) return JointShapingsOf(passes, own, target);
  std::vector<JointShaping> all;
  for (Shaping& shaping : own.front()) all.push_back({{std::move(shaping)}});
  return all;
}

std::vector<JointShaping> JointShapingsOf(
    std::span<const Pass> passes, std::span<const std::vector<Shaping>> own,
    const plan::Target& target) {
  std::vector<JointShaping> all;
  std::vector<std::vector<plan::Counts>> needs;
  std::vector<double> least;
  double bytes = 0;
  for (const Pass& pass : passes) {
    const std::vector<Shaping>& shapings = own[needs.size()];
    least.push_back(shapings.empty() ? 0 : shapings.front().cycles);
    std::ranges::transform(shapings, std::back_inserter(needs.emplace_back()),
                           &Shaping::needs);
    bytes += pass.bytes;
  }
  const auto cycles = [&](int pass, int shape, const plan::Counts& most) {
    return CyclesOf(own[pass][shape], std::nullopt, most, {}, target) *
           Padding(passes[pass], own[pass][shape]);
  };
  for (const auto& [shapes, most] : plan::JointChoices(needs, cycles, target)) {
    JointShaping& joint = all.emplace_back(JointShaping{{}, most, 0});
    for (int index = 0; index < std::ssize(passes); ++index) {
      joint.passes.push_back(own[index][shapes[index]]);
      joint.slowdown += cycles(index, shapes[index], most) / least[index] *
                        passes[index].bytes / bytes;
    }
  }
  std::ranges::stable_sort(all, {}, &JointShaping::slowdown);
  return all;
}

std::vector<std::string> RecipeOf(const JointShaping& joint,
                                  const plan::Target& target) {
  std::vector<std::string> words;
  for (const Shaping& shaping : joint.passes)
    absl::c_transform(KernelsOf(shaping, target), std::back_inserter(words),
                      plan::ShapeWord);
  return words;
}

std::optional<JointShaping> TunedShapingOf(const Schedule& schedule,
                                           const Sweep& sweep,
                                           const plan::Target& target) {
  if (sweep.recipe.empty()) return std::nullopt;
  JointShaping joint;
  std::span<const std::string> words = sweep.recipe;
  for (const Pass& pass : schedule.PassesOf(sweep)) {
    std::optional<Shaping> shaping =
        ShapingNamed(words, schedule, pass, target);
    if (!shaping || (!joint.passes.empty() &&
                     shaping->threads != joint.passes.front().threads))
      return std::nullopt;
    joint.passes.push_back(*std::move(shaping));
  }
  return words.empty() ? std::optional(std::move(joint)) : std::nullopt;
}

Pass WithWholeSlices(Pass pass, int64_t lines) {
  LineAxis& fastest = pass.axes.front();
  fastest.spare =
      plan::RoundUp(fastest.extent + fastest.spare, lines) - fastest.extent;
  return pass;
}

}  // namespace morpho::graph
