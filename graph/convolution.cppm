// A convolution as nodes of a graph.

module;

#include <span>

#include "absl/status/statusor.h"

export module morpho.graph.convolution;

export import morpho.graph;

export namespace morpho::graph {

// Which outputs a convolution has, in the order of morpho::ConvolutionMode.
enum class Mode { kFull, kSame, kValid, kCausal, kCircular };

// That of `signal` with `filter` along `axes`, which are valid and not empty.
// The other axes broadcast. If it `correlates`, the filter is reversed and
// conjugated.
absl::StatusOr<int> AddConvolution(Graph& graph, int signal, int filter,
                                   std::span<const int> axes, Mode mode,
                                   bool correlates);

}  // namespace morpho::graph
