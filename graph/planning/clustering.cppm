// Gathers the tasks of a graph into as few passes as it can. Each task in turn,
// from the inputs on, joins those that it reads wherever one pass can do them
// all and none would wait for itself. Then equal transforms join, and so do
// other tasks that read one array.

module;

#include <vector>

export module morpho.graph.planning.clustering;

export import morpho.graph.planning.tasks;

export namespace morpho::graph {

// The tasks of one pass.
struct Cluster {
  // If it is `planned`, its transforms come first.
  std::vector<const LooseTask*> members;
  bool planned = false;
};

// The clusters of `tasks`, each after those that it reads. A store may become a
// task that overlaps and adds. `speculates` is as for CanShape().
std::vector<Cluster> ClustersOf(const Schedule& schedule,
                                std::vector<LooseTask>& tasks,
                                const plan::Target& target, bool speculates);

}  // namespace morpho::graph
