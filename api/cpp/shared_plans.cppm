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
import morpho.graph.planning.schedule;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.graph_executable;

export namespace morpho::api {

// Checks `problem`, and finds or makes its executable on the default device.
absl::StatusOr<std::shared_ptr<const runtime::Executable>> ExecutableFor(
    const Problem& problem);

// The same for a request that is checked already.
absl::StatusOr<std::shared_ptr<const runtime::Executable>> ExecutableFor(
    runtime::Device& device, const Request& request);

// The same for a graph.
absl::StatusOr<std::shared_ptr<const runtime::GraphExecutable>> ExecutableFor(
    runtime::Device& device, const graph::Graph& graph,
    const graph::Limits& limits = {});

// What all equal convolutions on a device share.
struct SharedConvolution {
  plan::ConvolutionTransforms transforms;
  std::shared_ptr<const runtime::Executable> signal;
  std::shared_ptr<const runtime::Executable> filter;
};

absl::StatusOr<std::shared_ptr<const SharedConvolution>> ConvolutionFor(
    runtime::Device& device, const ConvolutionRequest& request);

// A group shares only the executables of its unshared members.
absl::StatusOr<std::unique_ptr<runtime::GroupExecutable>> ExecutableFor(
    runtime::Device& device, plan::Group group);

// Logs the call `name`, if calls are traced.
void TraceExecution(std::string_view name, const void* executable,
                    const runtime::Arguments& arguments,
                    const absl::Status& status);

// For people to read. Null stands for an empty batch.
std::string Describe(const runtime::Executable* executable);

// The same for a group.
std::string Describe(const runtime::GroupExecutable& executable);

// How many executables are alive.
size_t CountExecutables();

}  // namespace morpho::api
