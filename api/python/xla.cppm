// Operations as targets of XLA's foreign function interface, by which JAX runs
// them on its own stream and memory.

module;

#include <cstdint>
#include <memory>

export module morpho.api.python.xla;

import morpho.api.python.operation;

export namespace morpho::python {

// The handler for a GPU, or for the host. A call's attributes are a key and
// any scalars, and its last result is the work buffer.
void* XlaHandler(bool on_gpu);

// Makes `operation` what that key stands for on the GPU `ordinal`, or with -1
// on the host. It is kept for good, as XLA does not say when it is done with a
// program.
void RegisterWithXla(int64_t key, int ordinal,
                     const std::shared_ptr<const Operation>& operation);

}  // namespace morpho::python
