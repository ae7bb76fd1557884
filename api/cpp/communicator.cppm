// What the public headers only declare.

module;

#include <memory>

#include "absl/status/statusor.h"
#include "morpho/bricks.h"

export module morpho.api.cpp.communicator;

export import morpho.runtime.bricks.transport;

export extern "C++" {
  namespace morpho {
  class Communicator : public runtime::Transport {};
  }  // namespace morpho
}

export namespace morpho::api {

// The one function of libmorpho_mpi, morpho_open_mpi, which does the work of
// MpiCommunicator().
using OpenMpi = void(const void* mpi_comm,
                     absl::StatusOr<std::shared_ptr<Communicator>>* result);

}  // namespace morpho::api
