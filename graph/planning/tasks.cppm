// The tasks of a divided graph, and what each reads, before they are gathered
// into passes.

module;

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

export module morpho.graph.planning.tasks;

export import morpho.graph.planning.schedule;
export import morpho.graph.views;

export namespace morpho::graph {

// One way in which a task reads an input, a transform, or what another stores.
struct Read {
  int node = 0;
  // One for each axis of `node`.
  std::vector<Source> sources = {};

  auto operator<=>(const Read&) const = default;
};

struct LooseTask {
  Task task = {};
  // The node that it helps to make, which others wait for; -1 for an output.
  int makes = -1;
  std::vector<Read> reads = {};

  bool Reads(int node) const {
    return std::ranges::count(reads, node, &Read::node) > 0;
  }
  bool Sums(const Graph& graph) const {
    return makes >= 0 && graph[makes].op == Op::kReduce;
  }
  // Whether it writes all of a kStored node, as it stands.
  bool StoresWhole(const Graph& graph) const {
    return task.kind == Task::Kind::kStore && makes >= 0 &&
           graph[makes].op == Op::kStored &&
           graph[makes].operands.front() == task.node;
  }
};

// Gives `schedule`, which has its graph, the places of all but its transforms.
// The task of a sum is a store of its operand, with no
// place yet.
std::vector<LooseTask> TasksOf(Schedule& schedule, const plan::Target& target);

// `store` as a task of the kind kOverlap, if its node is made of an overlap-add
// element by element.
std::optional<LooseTask> AsOverlap(const Schedule& schedule,
                                   const LooseTask& store);

// Whether each element that `task` stores or transforms needs no element of
// `transform` but the one with the same indices.
bool TakesInStep(const Schedule& schedule, const Task& task, int transform);

// Fewer numbers than this stay in the cache, in whatever order they are moved.
inline constexpr int64_t kLeastTransposed = 1 << 20;

// The real numbers of `node`.
inline int64_t NumbersOf(const Node& node) {
  return node.elements() * (node.complex ? 2 : 1);
}

// The read of each element of `node` at its own indices.
Read WholeOf(const Graph& graph, int node);

// The task's axis that moves `read` by the least stride of `place`, by default
// its own or else a packed one; -1 if none moves it.
int FastestSource(const Schedule& schedule, const Read& read,
                  std::optional<Place> place = {});

// Whether `store` is large, and would fill less than half as much of each
// sector as a packed array would, if neighbouring threads count `axes` of what
// it writes, the fastest first. It is then done sooner by a pass of its own.
bool WastesSectors(const Graph& graph, const Task& store,
                   std::span<const int> axes);

}  // namespace morpho::graph
