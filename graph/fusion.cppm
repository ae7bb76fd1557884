// Whether some tasks can be one pass, and what its lines then are.

module;

#include <optional>
#include <vector>

export module morpho.graph.fusion;

export import morpho.graph.tasks;

export namespace morpho::graph {

// The pass that does `members`, which it puts in the order of its tasks. There
// is none unless each reads the others' results only on its own line, and a
// workgroup of `target` has room for them all.
std::optional<Pass> Fused(const Schedule& schedule,
                          std::vector<const LooseTask*>& members,
                          const plan::Target& target);

}  // namespace morpho::graph
