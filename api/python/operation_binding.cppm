// An operation as a class of Python.

module;

#include "nanobind/nanobind.h"

export module morpho.api.python.operation_binding;

export namespace morpho::python {

// Adds the class Operation.
void BindOperation(nanobind::module_& native);

}  // namespace morpho::python
