// Lets Ctrl-C end the wait for a graph's kernels. A compiler cannot be stopped,
// so another thread does the work, and is left to finish the kernels that it
// has begun.

module;

#include <functional>
#include <memory>

#include "absl/status/statusor.h"

export module morpho.api.python.interruption;

import morpho.api.python.operation;

export namespace morpho::python {

// What `prepare` gives, which owns all that it uses. It needs the GIL, and
// raises the error of that, or of a signal's handler.
std::shared_ptr<Operation> Interruptibly(
    std::function<absl::StatusOr<std::shared_ptr<Operation>>()> prepare);

}  // namespace morpho::python
