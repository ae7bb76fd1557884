// The classes Graph and Fused of morpho_fft._native.

module;

#include "nanobind/nanobind.h"

export module morpho.api.python.graph_binding;

export namespace morpho::python {

// Adds both to `native`.
void BindGraphs(nanobind::module_& native);

}  // namespace morpho::python
