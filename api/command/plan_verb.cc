module;

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <iterator>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/flags/flag.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "api/command/flags.h"
#include "base/status_macros.h"
#include "morpho/bricks.h"
#include "morpho/fft.h"
#include "nlohmann/json.hpp"

module morpho.command.plan_verb;

import morpho.api.cpp.fields;
import morpho.api.text.array_options;
import morpho.api.text.cases;
import morpho.api.text.explanation;
import morpho.api.text.report;
import morpho.command.array_verbs;
import morpho.command.job_schedule;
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

// What is printed of one part of a job.
struct Printed {
  api::Report report;
  std::string source = {};
  std::string explanation = {};
};

absl::StatusOr<Printed> PrintedOf(graph::Planned part,
                                  const plan::Target& target) {
  assign::Plan& plan = part.plan;
  if (absl::GetFlag(FLAGS_compile)) {
    MORPHO_RETURN_IF_ERROR(runtime::Unspill(plan, target).status());
  }
  Printed printed = {api::ReportOf(part, target)};
  if (absl::GetFlag(FLAGS_compile))
    MORPHO_RETURN_IF_ERROR(api::AddResources(plan, target, printed.report));
  if (absl::GetFlag(FLAGS_source))
    printed.source = runtime::SourceOf(plan, target);
  if (absl::GetFlag(FLAGS_explain)) {
    MORPHO_ASSIGN_OR_RETURN(
        printed.explanation,
        api::Explain(graph::ScheduleOf(plan), target, /*compiles=*/false));
  }
  return printed;
}

absl::Status PrintJob(const api::Job& job, const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(const graph::Schedule schedule,
                          ScheduleOf(job, target));
  std::string text;
  Json json = {{"target", target.name},
               {"tree", ""},
               {"work_bytes", 0},
               {"kernels", Json::array()}};
  const auto append = [&](const char* key, const std::string& more) {
    if (!more.empty()) json[key] = json.value(key, "") + more;
  };
  for (const graph::Pass& pass : schedule.passes) {
    const graph::Planned& part = pass.planned.value();
    MORPHO_ASSIGN_OR_RETURN(const Printed printed, PrintedOf(part, target));
    const auto& [report, source, explanation] = printed;
    // An explanation ends with the source.
    const std::string& more = explanation.empty() ? source : explanation;
    absl::StrAppend(&text, api::HeadingOf(part), api::ToText(report),
                    more.empty() ? "" : "\n", more);
    append("tree", report.tree);
    append("source", source);
    append("explanation", explanation);
    json["work_bytes"] =
        std::max(json["work_bytes"].get<int64_t>(), report.work_bytes);
    for (const api::KernelReport& kernel : report.kernels)
      json["kernels"].push_back(ToJson(kernel));
  }
  // A callback need not be UTF-8.
  std::cout << (absl::GetFlag(FLAGS_json)
                    ? json.dump(2, ' ', false, Json::error_handler_t::replace) +
                          "\n"
                    : text);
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

absl::StatusOr<api::Job> JobOfFlags() {
  const std::string lengths = absl::GetFlag(FLAGS_lengths);
  std::vector<std::string_view> names = JobFlags();
  if (!lengths.empty())
    std::erase_if(names, [](std::string_view name) {
      return name == "precision" || name == "batch" || name == "in_place";
    });
  MORPHO_ASSIGN_OR_RETURN(const api::ArrayOptions options,
                          OptionsOfFlags(names));
  api::Job job;
  if (!lengths.empty()) {
    if (!options.names.empty())
      return Invalid("--", options.names.front(),
                     " does not apply to --lengths; use --array");
    MORPHO_ASSIGN_OR_RETURN(
        job.problem, api::ParseProblem(absl::GetFlag(FLAGS_kind),
                                       absl::GetFlag(FLAGS_precision), lengths,
                                       absl::GetFlag(FLAGS_batch)));
    job.problem.in_place = absl::GetFlag(FLAGS_in_place);
  } else if (options.array.empty() && options.group.empty()) {
    return Invalid(
        "plan needs --lengths, --array or --group, such as --lengths 256x256");
  } else if (absl::GetFlag(FLAGS_kind) != "c2c") {
    return Invalid(
        "--kind goes with --lengths; otherwise say --real, and --inverse");
  } else {
    MORPHO_ASSIGN_OR_RETURN(job, api::JobOf(options));
  }
  job.problem.strategy = options.strategy;
  job.problem.work_limit = absl::GetFlag(FLAGS_work_limit);
  return job;
}

}  // namespace

std::vector<std::string_view> JobFlags() {
  std::vector<std::string_view> names = {
      "precision",     "batch",          "in_place",
      "array",         "group",          "filter",
      "mode",          "correlate",      "input_type",
      "input_strides", "output_strides", "input_first",
      "planar_input",  "planar_output",  "may_destroy_input",
      "load_callback", "store_callback"};
  absl::c_copy(kFftFlags, std::back_inserter(names));
  return names;
}

absl::Status PrintPlan(const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(api::Job job, JobOfFlags());
  const bool split =
      absl::GetFlag(FLAGS_devices) != 0 || absl::GetFlag(FLAGS_transposed);
  if ((job.convolution || job.members) && (split || job.problem.work_limit))
    return Invalid(
        "--devices and --work-limit do not go with --filter or --group");
  if (!split) return PrintJob(job, target);
  MORPHO_ASSIGN_OR_RETURN(job, WithCallbacks(std::move(job)));
  return PrintItinerary(job.problem);
}

}  // namespace morpho::command
