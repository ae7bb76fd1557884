// Whether some tasks can be one pass, and what its lines then are.

module;

#include <optional>
#include <span>
#include <vector>

export module morpho.graph.planning.fusion;

export import morpho.graph.planning.tasks;

export namespace morpho::graph {

// Whether the two are the same transform of different arrays.
bool AreEqualTransforms(const Graph& graph, const Task& one, const Task& other);

// Whether `members` are totals and stores so small that one workgroup can do
// them all, one after another, sooner than several launches would.
bool FitsOneWorkgroup(const Schedule& schedule,
                      std::span<const LooseTask* const> members,
                      const plan::Target& target);

// The pass that does `members`, which it puts in the order of its tasks. There
// is none unless each reads the others' results only on its own line, and a
// workgroup of `target` has room for them all. `speculates` is as for
// CanShape().
std::optional<Pass> Fused(const Schedule& schedule,
                          std::vector<const LooseTask*>& members,
                          const plan::Target& target, bool speculates);

}  // namespace morpho::graph
