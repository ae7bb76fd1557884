module;

#include <iostream>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/status/status.h"
#include "api/command/flags.h"
#include "base/status_macros.h"
#include "morpho/bricks.h"
#include "morpho/fft.h"
#include "nlohmann/json.hpp"

module morpho.command.plan_verb;

import morpho.api.cpp.fields;
import morpho.api.cpp.planning;
import morpho.api.text.cases;
import morpho.api.text.explanation;
import morpho.api.text.report;
import morpho.plan.bricks;
import morpho.runtime;

namespace morpho::command {
namespace {

using Json = nlohmann::ordered_json;

Json ToJson(const api::KernelReport& kernel) {
  Json json = {{"threads", kernel.threads},
               {"groups", kernel.groups},
               {"launches", kernel.launches},
               {"lds_bytes", kernel.lds_bytes}};
  for (const api::PassReport& pass : kernel.passes) {
    json["passes"].push_back({{"source", pass.source},
                              {"destination", pass.destination},
                              {"steps", pass.steps},
                              {"lines", pass.lines},
                              {"split_exchange", pass.split_exchange},
                              {"cached_output", pass.cached_output},
                              {"useful_bytes", pass.useful_bytes}});
  }
  if (kernel.compiled) {
    json.update({{"compile_ms", kernel.compiled->compile_ms},
                 {"vgprs", kernel.compiled->vgprs},
                 {"scratch_bytes", kernel.compiled->scratch_bytes}});
  }
  return json;
}

absl::Status PrintSchedule(const Problem& problem, const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(assign::Schedule schedule,
                          api::ScheduleFor(problem, target));
  if (absl::GetFlag(FLAGS_compile)) {
    MORPHO_RETURN_IF_ERROR(runtime::Unspill(schedule, target).status());
  }
  api::Report report = api::ReportOf(schedule, target);
  if (absl::GetFlag(FLAGS_compile))
    MORPHO_RETURN_IF_ERROR(api::AddResources(schedule, target, report));
  const std::string source =
      absl::GetFlag(FLAGS_source) ? runtime::SourceOf(schedule, target) : "";
  std::string explanation;
  if (absl::GetFlag(FLAGS_explain)) {
    MORPHO_ASSIGN_OR_RETURN(explanation, api::Explain(schedule, target));
  }
  if (!absl::GetFlag(FLAGS_json)) {
    // An explanation ends with the source.
    const std::string& more = explanation.empty() ? source : explanation;
    std::cout << api::ToText(report) << (more.empty() ? "" : "\n") << more;
    return absl::OkStatus();
  }
  Json json = {{"target", report.target},
               {"tree", report.tree},
               {"work_bytes", report.work_bytes}};
  for (const api::KernelReport& kernel : report.kernels)
    json["kernels"].push_back(ToJson(kernel));
  if (!source.empty()) json["source"] = source;
  if (!explanation.empty()) json["explanation"] = explanation;
  std::cout << json.dump(2) << "\n";
  return absl::OkStatus();
}

absl::Status PrintItinerary(const Problem& problem) {
  constexpr int kMaxDevices = 256;
  const int count = absl::GetFlag(FLAGS_devices);
  if (count < 1 || count > kMaxDevices)
    return Invalid("--devices takes 1 to ", kMaxDevices);
  if (absl::GetFlag(FLAGS_source) || absl::GetFlag(FLAGS_compile) ||
      absl::GetFlag(FLAGS_explain))
    return Invalid(
        "--explain, --source and --compile do not go with --devices");
  const bool transposed = absl::GetFlag(FLAGS_transposed);
  if (transposed && problem.axes.size() < 2)
    return Invalid("--transposed needs two lengths or more");
  std::vector<int> devices(count);
  std::iota(devices.begin(), devices.end(), 0);
  MORPHO_ASSIGN_OR_RETURN(
      const Distribution slabs,
      SplitEvenly(problem, devices, std::nullopt,
                  transposed ? std::optional(problem.axes[1]) : std::nullopt));
  MORPHO_ASSIGN_OR_RETURN(const plan::Field field,
                          api::FieldOf(problem, slabs, 0));
  MORPHO_ASSIGN_OR_RETURN(const plan::Itinerary itinerary,
                          plan::ItineraryOf(field, 0));
  Json json = {{"exchanges", Json::array()}};
  for (const auto& [messages, bytes, local_bytes] : itinerary.exchanges)
    json["exchanges"].push_back({{"messages", messages},
                                 {"bytes", bytes},
                                 {"local_bytes", local_bytes}});
  std::cout << (absl::GetFlag(FLAGS_json) ? json.dump(2) + "\n"
                                          : plan::ToString(itinerary));
  return absl::OkStatus();
}

}  // namespace

absl::Status PrintPlan(const plan::Target& target) {
  if (absl::GetFlag(FLAGS_lengths).empty()) {
    return absl::InvalidArgumentError(
        "plan needs --lengths, such as --lengths 256x256");
  }
  MORPHO_ASSIGN_OR_RETURN(Problem problem,
                          api::ParseProblem(absl::GetFlag(FLAGS_kind),
                                            absl::GetFlag(FLAGS_precision),
                                            absl::GetFlag(FLAGS_lengths),
                                            absl::GetFlag(FLAGS_batch)));
  problem.in_place = absl::GetFlag(FLAGS_in_place);
  problem.work_limit = absl::GetFlag(FLAGS_work_limit);
  MORPHO_ASSIGN_OR_RETURN(problem.strategy,
                          api::ParseStrategy(absl::GetFlag(FLAGS_strategy)));
  return absl::GetFlag(FLAGS_devices) != 0 || absl::GetFlag(FLAGS_transposed)
             ? PrintItinerary(problem)
             : PrintSchedule(problem, target);
}

}  // namespace morpho::command
