// An expression is all that a kernel computes for one element of a node, down
// to the arrays that it reads: inputs, tables, and the results of other tasks.

module;

#include <set>
#include <vector>

#include "absl/functional/function_ref.h"

export module morpho.graph.rewriting.expressions;

export import morpho.graph;

export namespace morpho::graph {

// The most instructions of an expression that is repeated for each of a
// thread's elements of a transform, and of any other. A longer one is bound by
// arithmetic, so that fusing it gains little, and its kernel is slow to
// compile.
inline constexpr int kMostFusedInstructions = 300;
inline constexpr int kMostInstructions = 800;

// Whether an expression reads `node`, and does not compute it.
bool IsRead(const Node& node);

// What an expression takes.
struct Work {
  // About as many as its code has.
  int instructions = 0;
  // Those that it reads which have at least half its elements.
  int arrays = 0;
  // Whether it reads the result of a task.
  bool waits = false;
};
Work WorkOf(const Graph& graph, int node);

// Those of several expressions together.
int InstructionsOf(const Graph& graph, const std::set<int>& nodes);

// Those of `transform` for each element.
double InstructionsOf(const Transform& transform);

// Those of its shape that `node` is made of element by element, and that are
// not so made themselves or are `ends`. The last come first.
std::vector<int> NodesInStep(const Graph& graph, int node,
                             absl::FunctionRef<bool(int)> ends);

// The transforms among those.
std::vector<int> TransformsInStep(const Graph& graph, int node);

}  // namespace morpho::graph
