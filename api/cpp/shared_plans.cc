module;

#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.api.cpp.shared_plans;

import morpho.api.text.report;
import morpho.api.translation;

namespace morpho::api {
namespace {

using Key = std::pair<runtime::Device*, Request>;
using Shared = std::shared_ptr<const runtime::Executable>;

struct KeyHash {
  size_t operator()(const Key& key) const {
    const plan::Problem& problem = key.second.problem;
    size_t hash =
        absl::HashOf(problem.kind, problem.scalar, problem.batch.length);
    for (const plan::Dimension& dimension : problem.dimensions) {
      hash = absl::HashOf(hash, dimension.length, dimension.strides.input);
    }
    return hash;
  }
};

using ConvolutionKey = std::pair<runtime::Device*, ConvolutionRequest>;

struct ConvolutionHash {
  size_t operator()(const ConvolutionKey& key) const {
    return absl::HashOf(key.second.convolution.signal.shape,
                        key.second.convolution.filter_shape);
  }
};

using GraphKey = std::tuple<runtime::Device*, graph::Graph, graph::Limits>;

struct GraphHash {
  size_t operator()(const GraphKey& key) const {
    size_t hash = 0;
    for (const graph::Node& node : std::get<graph::Graph>(key).nodes)
      hash = absl::HashOf(hash, node.op, node.shape);
    return hash;
  }
};

auto& Executables() {
  static absl::NoDestructor<
      runtime::SharedCache<Key, runtime::Executable, KeyHash>>
      cache;
  return *cache;
}

absl::StatusOr<Shared> Make(runtime::Device& device, const Request& request) {
  MORPHO_ASSIGN_OR_RETURN(assign::Schedule schedule,
                          ScheduleFor(request, device.target()));
  if (runtime::Logs(runtime::Topic::kPlan)) {
    runtime::Log(runtime::Topic::kPlan,
                 ToText(ReportOf(schedule, device.target())));
  }
  return std::make_shared<runtime::Executable>(device, std::move(schedule));
}

}  // namespace

absl::StatusOr<Shared> ExecutableFor(const Problem& problem) {
  // A bad problem is reported as such even where there is no device.
  MORPHO_RETURN_IF_ERROR(Canonical(problem).status());
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  MORPHO_ASSIGN_OR_RETURN(const Request request,
                          RequestOf(problem, device->target()));
  return ExecutableFor(*device, request);
}

absl::StatusOr<Shared> ExecutableFor(runtime::Device& device,
                                     const Request& request) {
  return Executables().Get({&device, request},
                           [&] { return Make(device, request); });
}

absl::StatusOr<std::shared_ptr<const runtime::GraphExecutable>> ExecutableFor(
    runtime::Device& device, const graph::Graph& graph,
    const graph::Limits& limits) {
  static absl::NoDestructor<
      runtime::SharedCache<GraphKey, runtime::GraphExecutable, GraphHash>>
      alive;
  return alive->Get({&device, graph, limits}, [&] {
    return runtime::GraphExecutable::Create(device, graph, limits);
  });
}

absl::StatusOr<std::shared_ptr<const SharedConvolution>> ConvolutionFor(
    runtime::Device& device, const ConvolutionRequest& request) {
  static absl::NoDestructor<
      runtime::SharedCache<ConvolutionKey, SharedConvolution, ConvolutionHash>>
      alive;
  return alive->Get(
      {&device, request},
      [&]() -> absl::StatusOr<std::shared_ptr<const SharedConvolution>> {
        MORPHO_ASSIGN_OR_RETURN(ConvolutionParts parts,
                                PartsOf(request, device.target()));
        MORPHO_ASSIGN_OR_RETURN(Shared signal,
                                ExecutableFor(device, parts.signal));
        MORPHO_ASSIGN_OR_RETURN(Shared filter,
                                ExecutableFor(device, parts.filter));
        return std::make_shared<SharedConvolution>(
            std::move(parts.transforms), std::move(signal), std::move(filter));
      });
}

absl::StatusOr<std::unique_ptr<runtime::GroupExecutable>> ExecutableFor(
    runtime::Device& device, plan::Group group) {
  assign::GroupSchedule schedule =
      assign::AssignGroup(std::move(group), device.target());
  std::vector<Shared> own_plans;
  for (const int index : schedule.unshared) {
    MORPHO_ASSIGN_OR_RETURN(
        const Request request,
        RequestOf(Problem(), schedule.group.members[index].problem,
                  device.target()));
    MORPHO_ASSIGN_OR_RETURN(own_plans.emplace_back(),
                            ExecutableFor(device, request));
  }
  auto executable = std::make_unique<runtime::GroupExecutable>(
      device, std::move(schedule), std::move(own_plans));
  if (runtime::Logs(runtime::Topic::kPlan))
    runtime::Log(runtime::Topic::kPlan, Describe(*executable));
  return executable;
}

void TraceExecution(std::string_view name, const void* executable,
                    const runtime::Arguments& arguments,
                    const absl::Status& status) {
  if (!runtime::Logs(runtime::Topic::kTrace)) return;
  runtime::Log(
      runtime::Topic::kTrace,
      absl::StrFormat("%s(%p, input %p, output %p, stream %p, work %p): %s",
                      name, executable, arguments.input[0], arguments.output[0],
                      arguments.stream, arguments.work, status.ToString()));
}

std::string Describe(const runtime::Executable* executable) {
  if (executable == nullptr) return "an empty batch: nothing to do\n";
  return ToText(
      ReportOf(executable->schedule(), executable->device().target()));
}

std::string Describe(const runtime::GroupExecutable& executable) {
  std::vector<assign::Schedule> own_plans;
  for (const Shared& own_plan : executable.own_plans())
    own_plans.push_back(own_plan->schedule());
  return ToText(PartsOf(executable.schedule(), std::move(own_plans)),
                executable.device().target());
}

size_t CountExecutables() { return Executables().size(); }

}  // namespace morpho::api
