// What runs one local move of an itinerary: an ordinary plan, or a graph where
// it multiplies by a spectrum.

module;

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.bricks.local_executable;

import morpho.plan;
import morpho.plan.bricks;
import morpho.runtime;
import morpho.runtime.graph_executable;

export namespace morpho::runtime {

// Copies are cheap, and share everything.
class LocalExecutable {
 public:
  using Planner =
      absl::FunctionRef<absl::StatusOr<std::shared_ptr<const Executable>>(
          Device&, const plan::Problem&)>;

  static absl::StatusOr<LocalExecutable> Create(Device& device,
                                                const plan::Local& local,
                                                Planner plan);

  // Whether the two can have one executable, if they are on one device.
  static bool AreAlike(const plan::Local& one, const plan::Local& other);

  int64_t work_bytes() const;

  // As those of Executable.
  absl::Status PrepareFor(const Arguments& arguments) const;
  absl::Status Execute(const Arguments& arguments) const;

 private:
  std::shared_ptr<const Executable> plan_;
  std::shared_ptr<const GraphExecutable> graph_;
};

}  // namespace morpho::runtime
