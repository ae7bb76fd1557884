// Times many shapes of each pass of each case, and prints what the cost model
// counted beside what the device took, as JSON lines. It is the data to which
// the model's constants are fitted.

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "nlohmann/json.hpp"
#include "tools/status_macros.h"

import morpho.api.cases;
import morpho.api.translation;
import morpho.plan;
import morpho.runtime;

ABSL_FLAG(std::string, cases, "", "A case file, as for morpho-bench.");
ABSL_FLAG(int, best, 6,
          "How many of the best-ranked shapes of a pass to time.");
ABSL_FLAG(int, others, 6, "How many of the next few hundred to time too.");
ABSL_FLAG(double, slack, 1.5,
          "Trees predicted to be this much slower are left out.");

namespace morpho::bench {
namespace {

constexpr int kRankedShapes = 300;

struct Sample {
  int tree;
  int pass;
  int rank;
  // With the one pass only.
  assign::Schedule schedule;
  absl::StatusOr<std::unique_ptr<runtime::Executable>> executable;
};

nlohmann::json ToJson(const plan::Transfer& transfer) {
  return {transfer.useful_bytes, transfer.lines, transfer.segments,
          transfer.line_requests, transfer.segment_requests};
}

nlohmann::json ToJson(const Sample& sample) {
  const assign::ScheduledPass& pass = sample.schedule.passes.front();
  const plan::Work& work = pass.shape.work;
  return {{"tree", sample.tree},
          {"text", plan::ToString(sample.schedule.tree)},
          {"pass", sample.pass},
          {"rank", sample.rank},
          {"steps", plan::StepsToString(pass.kernel)},
          {"lines", pass.shape.lines},
          {"split", pass.shape.split_exchange},
          {"resident", pass.kernel.resident_groups},
          {"in_place", pass.source == pass.destination},
          {"chunks", static_cast<double>(sample.schedule.problem.batch.length) /
                         static_cast<double>(sample.schedule.chunk)},
          {"cycles", pass.shape.cycles},
          {"scalar_bytes", plan::Bytes(work.precision)},
          {"groups", work.groups},
          {"threads", work.threads},
          {"registers", work.registers},
          {"lds_bytes", work.lds_bytes},
          {"barriers", work.barriers},
          {"load", ToJson(work.load)},
          {"store", ToJson(work.store)},
          {"float_operations", work.float_operations},
          {"other_operations", work.other_operations},
          {"exchanged_bytes", work.exchanged_bytes},
          {"table_bytes", work.table_bytes},
          {"serial_operations", work.serial_operations}};
}

std::vector<Sample> SamplesOf(const std::vector<assign::Schedule>& schedules,
                              const plan::Target& target) {
  std::vector<Sample> samples;
  std::mt19937 random(schedules.size());
  for (int tree = 0; tree < std::ssize(schedules); ++tree) {
    const std::vector<assign::ScheduledPass>& passes = schedules[tree].passes;
    for (int index = 0; index < std::ssize(passes); ++index) {
      assign::ScheduledPass pass = passes[index];
      const std::vector<plan::Shape> shapes =
          plan::BestShapes(pass.route, target, kRankedShapes);
      // The other trees get fewer samples.
      const int share = tree == 0 ? 1 : 3;
      const int best = absl::GetFlag(FLAGS_best) / share;
      const double chance =
          absl::GetFlag(FLAGS_others) / static_cast<double>(share);
      for (int rank = 0; rank < std::ssize(shapes); ++rank) {
        if (rank >= best && !std::bernoulli_distribution(
                                std::min(1.0, chance / 3 / (rank + 8)))(random))
          continue;
        pass.shape = shapes[rank];
        pass.kernel = plan::MakeKernel(pass.route, pass.shape, target);
        samples.push_back({tree, index, rank, schedules[tree], nullptr});
        samples.back().schedule.passes = {pass};
      }
    }
  }
  return samples;
}

absl::Status Calibrate(const api::Case& one, runtime::Device& device) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Problem problem,
                          api::Canonical(one.problem));
  const std::vector<assign::Schedule> schedules =
      assign::Schedules(problem, device.target(), assign::Strategy::kBalance,
                        absl::GetFlag(FLAGS_slack));
  int64_t work_bytes = 0;
  for (const assign::Schedule& schedule : schedules)
    work_bytes = std::max(work_bytes, schedule.work_bytes());
  std::vector<Sample> samples = SamplesOf(schedules, device.target());
  runtime::ParallelFor(std::ssize(samples), [&](int64_t index) {
    samples[index].executable =
        runtime::Executable::Create(device, samples[index].schedule);
  });

  MORPHO_ASSIGN_OR_RETURN(
      runtime::Testbed bed,
      runtime::Testbed::Create(device, problem, work_bytes));
  for (const Sample& sample : samples) {
    MORPHO_RETURN_IF_ERROR(sample.executable.status());
    nlohmann::json json = ToJson(sample);
    json["case"] = one.name;
    MORPHO_ASSIGN_OR_RETURN(json["seconds"], bed.Seconds(1, [&] {
      return (*sample.executable)->Execute(bed.arguments());
    }));
    std::cout << json << "\n";
  }
  return absl::OkStatus();
}

absl::Status Run() {
  MORPHO_ASSIGN_OR_RETURN(const std::vector<api::Case> cases,
                          api::ReadCases(absl::GetFlag(FLAGS_cases)));
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  for (const api::Case& one : cases) {
    MORPHO_RETURN_IF_ERROR(Calibrate(one, *device));
    std::cout.flush();
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace morpho::bench

int main(int count, char** arguments) {
  absl::SetProgramUsageMessage("--cases FILE > samples.jsonl");
  absl::ParseCommandLine(count, arguments);
  const absl::Status status = morpho::bench::Run();
  if (status.ok()) return 0;
  std::cerr << "calibrate: " << status.message() << "\n";
  return 1;
}
