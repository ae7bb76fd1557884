module;

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <optional>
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

import morpho.api.cpp.graph_tuning;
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

using GraphKey =
    std::tuple<runtime::Device*, graph::Graph, assign::Strategy, int64_t,
               std::shared_ptr<const std::vector<Tuning>>>;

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

bool HasGraph(const runtime::Executable& executable) {
  return !executable.schedule().graph.nodes.empty();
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
  return Executables().Get({&device, request}, [&]() -> absl::StatusOr<Shared> {
    MORPHO_ASSIGN_OR_RETURN(assign::Plan plan,
                            PlanFor(request, device.target()));
    return ExecutableOf(device, graph::ScheduleOf(std::move(plan)));
  });
}

absl::StatusOr<Shared> ExecutableFor(runtime::Device& device,
                                     const graph::Graph& graph,
                                     assign::Strategy strategy,
                                     int64_t work_limit) {
  static absl::NoDestructor<
      runtime::SharedCache<GraphKey, runtime::Executable, GraphHash>>
      alive;
  MORPHO_ASSIGN_OR_RETURN(const auto tunings, TuningsFor({}));
  return alive->Get(
      {&device, graph, strategy, work_limit,
       tunings->empty() ? nullptr : tunings},
      [&]() -> absl::StatusOr<Shared> {
        MORPHO_ASSIGN_OR_RETURN(
            graph::Schedule schedule,
            runtime::ScheduleFor(graph, device.target(),
                                 {strategy, work_limit, PlanWithinGraph}));
        FollowTunings(*tunings, device.target(), schedule);
        return ExecutableOf(device, std::move(schedule));
      });
}

absl::StatusOr<Shared> ExecutableOf(runtime::Device& device,
                                    absl::StatusOr<graph::Schedule> schedule) {
  MORPHO_RETURN_IF_ERROR(schedule.status());
  auto executable =
      std::make_shared<const runtime::Executable>(device, *std::move(schedule));
  if (HasGraph(*executable)) MORPHO_RETURN_IF_ERROR(executable->Prepare());
  if (runtime::Logs(runtime::Topic::kPlan))
    runtime::Log(runtime::Topic::kPlan, Describe(executable.get()));
  return executable;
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

absl::Status Precompile(const runtime::Executable& executable) {
  const std::optional<runtime::DiskCache> cache =
      runtime::DiskCache::FromEnvironment();
  if (!cache)
    return absl::FailedPreconditionError(
        "the kernel cache is off; set MORPHO_CACHE_DIR to a directory");
  MORPHO_RETURN_IF_ERROR(cache->CheckWritable());
  return runtime::Precompile(executable.schedule(),
                             executable.device().target());
}

absl::Status Execute(std::string_view name,
                     const runtime::Executable& executable,
                     const runtime::Arguments& arguments) try {
  if (HasGraph(executable))
    MORPHO_RETURN_IF_ERROR(TuneIfAsked(executable, arguments));
  absl::Status status = executable.Execute(arguments);
  if (runtime::Logs(runtime::Topic::kTrace))
    runtime::Log(
        runtime::Topic::kTrace,
        absl::StrFormat("%s(%p, input %p, output %p, stream %p, work %p): %s",
                        name, &executable,
                        arguments.input.empty() ? nullptr : arguments.input[0],
                        arguments.output[0], arguments.stream, arguments.work,
                        status.ToString()));
  return status;
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("the host has too little memory");
}

std::string Describe(const runtime::Executable* executable) {
  if (executable == nullptr) return "an empty batch: nothing to do\n";
  return HasGraph(*executable)
             ? graph::ToString(executable->schedule(), executable->Words())
             : ToText(executable->schedule(), executable->device().target());
}

size_t CountExecutables() { return Executables().size(); }

}  // namespace morpho::api
