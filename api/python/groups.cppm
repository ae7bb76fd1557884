// Groups whose members lie one after another along the last axis of an array.

module;

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.api.python.groups;

import morpho.api.python.arrays;
import morpho.api.python.operation;

export namespace morpho::python {

// The arguments of a call.
struct Members {
  std::vector<int64_t> lengths;
  // One for each length.
  std::vector<int64_t> counts;
  bool real = false;
  bool inverse = false;
  std::string norm;
};

// Plans and compiles. `input` has one axis; or two, if every count is 1.
absl::StatusOr<std::shared_ptr<Operation>> Prepare(const Members& members,
                                                   const Array& input,
                                                   const Place& place);

}  // namespace morpho::python
