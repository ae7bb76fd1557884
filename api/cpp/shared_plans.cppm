// The executables of all plans. Equal requests on one device share one.

module;

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/fft.h"

export module morpho.api.cpp.shared_plans;

import morpho.api.cpp.planning;
import morpho.graph;
import morpho.plan;
import morpho.runtime;

export namespace morpho::api {

// Checks `problem`, and finds or makes its executable on the default device.
absl::StatusOr<std::shared_ptr<const runtime::Executable>> ExecutableFor(
    const Problem& problem);

// The same for a request that is checked already.
absl::StatusOr<std::shared_ptr<const runtime::Executable>> ExecutableFor(
    runtime::Device& device, const Request& request);

// The same for a graph, which is also prepared.
absl::StatusOr<std::shared_ptr<const runtime::Executable>> ExecutableFor(
    runtime::Device& device, const graph::Graph& graph,
    assign::Strategy strategy = assign::Strategy::kBalance,
    int64_t work_limit = plan::kNoWorkLimit);

// One that is not shared. It logs `schedule`.
absl::StatusOr<std::shared_ptr<const runtime::Executable>> ExecutableOf(
    runtime::Device& device, absl::StatusOr<graph::Schedule> schedule);

// What all equal convolutions on a device share.
struct SharedConvolution {
  plan::ConvolutionTransforms transforms;
  std::shared_ptr<const runtime::Executable> signal;
  std::shared_ptr<const runtime::Executable> filter;
};

absl::StatusOr<std::shared_ptr<const SharedConvolution>> ConvolutionFor(
    runtime::Device& device, const ConvolutionRequest& request);

// Compiles the kernels of `executable` into the kernel cache, even if its
// device is simulated.
absl::Status Precompile(const runtime::Executable& executable);

// Executes it, and logs the call `name` if calls are traced.
absl::Status Execute(std::string_view name,
                     const runtime::Executable& executable,
                     const runtime::Arguments& arguments);

// For people to read. Null stands for an empty batch.
std::string Describe(const runtime::Executable* executable);

// How many executables are alive.
size_t CountExecutables();

}  // namespace morpho::api
