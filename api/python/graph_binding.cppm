// The class Graph of morpho_fft._native.

module;

#include "nanobind/nanobind.h"

export module morpho.api.python.graph_binding;

export namespace morpho::python {

// Adds it to `native`. Its methods add nodes and return their numbers.
void BindGraph(nanobind::module_& native);

}  // namespace morpho::python
