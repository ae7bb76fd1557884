// Shapes the passes of a sweep. They are one kernel, so all have as many
// threads, registers and bytes of LDS.

module;

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

export module morpho.graph.planning.joint_shaping;

export import morpho.graph.planning.shaping;

export namespace morpho::graph {

struct JointShaping {
  std::vector<Shaping> passes;
  // The threads, registers and LDS of their kernel.
  plan::Counts needs = {};
  // Their time over that of each one's best shaping, if both went through
  // memory.
  double slowdown = 1;
};

// The ways to shape `passes`, fastest first. For one pass they are all its
// shapings.
std::vector<JointShaping> JointShapingsOf(const Schedule& schedule,
                                          std::span<const Pass> passes,
                                          const plan::Target& target);
// The same for several passes, given the `own` ShapingsOf() each.
std::vector<JointShaping> JointShapingsOf(
    std::span<const Pass> passes, std::span<const std::vector<Shaping>> own,
    const plan::Target& target);

// As Sweep::recipe has it.
std::vector<std::string> RecipeOf(const JointShaping& joint,
                                  const plan::Target& target);

// The one that the recipe of `sweep` names; nothing if that does not fit it.
std::optional<JointShaping> TunedShapingOf(const Schedule& schedule,
                                           const Sweep& sweep,
                                           const plan::Target& target);

// `pass` with spare lines, so that no workgroup of `lines` lies in two slices.
Pass WithWholeSlices(Pass pass, int64_t lines);

}  // namespace morpho::graph
