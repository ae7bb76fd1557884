module;

#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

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
import morpho.plan;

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

size_t CountExecutables() { return Executables().size(); }

}  // namespace morpho::api
