// SciPy's fftconvolve and correlate.

module;

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.api.python.convolutions;

import morpho.api.python.arrays;
import morpho.api.python.operation;
import morpho.graph;

export namespace morpho::python {

// The arguments of a call.
struct Filtering {
  // "full", "same", "valid", "causal" or "circular".
  std::string mode;
  bool correlates = false;
  std::optional<std::vector<int64_t>> axes;
};

// Plans and compiles, for two arrays of one type, which the result has too. The
// filter's spectrum is part of the work memory.
absl::StatusOr<std::shared_ptr<Operation>> Prepare(const Filtering& filtering,
                                                   const Array& signal,
                                                   const Array& filter,
                                                   const Place& place);

// The same as nodes of `graph`.
absl::StatusOr<int> AddConvolution(graph::Graph& graph, int signal, int filter,
                                   const Filtering& filtering,
                                   const Place& place);

}  // namespace morpho::python
