// A transform of a graph as one pass of the planner, with every shape that it
// could take.

module;

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

export module morpho.graph.planning.routes;

export import morpho.graph;

export namespace morpho::graph {

// The transformed axes of `transform` as its route numbers them: a halved one,
// and then the last first.
std::vector<TransformedAxis> DimensionsOf(const Transform& transform);

// The lines that are planned for in the place of `lines` of `elements` each, so
// that a new batch keeps its kernels.
int64_t StandInLines(int64_t lines, int64_t elements);

struct Option {
  plan::Shape shape;
  // How the first step and the last distribute the elements to threads. Where
  // two transforms meet with equal ones, the elements can stay in registers.
  plan::PerSide<std::vector<int64_t>> distributions = {};
};

struct Options {
  // Its layouts are stand-ins, whose strides are all given.
  plan::Route route = {};
  // Fastest first; empty if it takes several passes.
  std::vector<Option> all = {};
};

// `target`, without what only a plan's own loads and stores can use.
plan::Target ForGraphs(plan::Target target);

// For the transform `node` on `lines` that are rows or `columns` on each side.
// A real one that goes `through_complex` is a complex one of its whole length,
// with no untangling. That has options only where it may pay, which is for a
// cropped spectrum.
std::shared_ptr<const Options> OptionsOf(const Graph& graph, const Node& node,
                                         plan::Scalar precision, int64_t lines,
                                         plan::PerSide<bool> columns,
                                         const plan::Target& target,
                                         bool through_complex = false);

// `options` with just the shape that has this plan::ShapeWord(); null if their
// route has none.
std::shared_ptr<const Options> OptionNamed(std::string_view word,
                                           const Options& options,
                                           const plan::Target& target);

// The planner's trees for the transform `node`, the most promising first.
std::shared_ptr<const plan::Candidates> TreesOf(const Graph& graph,
                                                const Node& node,
                                                const plan::Target& target);

}  // namespace morpho::graph
