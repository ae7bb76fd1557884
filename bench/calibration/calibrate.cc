// Times many shapes of each pass of each case, and prints what the cost model
// counted beside what the device took, as JSON lines. fit.cc fits the
// model's weights to them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "base/status_macros.h"
#include "nlohmann/json.hpp"

import morpho.api.text.cases;
import morpho.api.translation;
import morpho.bench.calibration.counts_json;
import morpho.bench.support.case_flags;
import morpho.codegen;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.gpu.compiler;

ABSL_FLAG(int, plans, 3, "How many of a case's best plans to time.");
ABSL_FLAG(std::vector<std::string>, ranks,
          std::vector<std::string>({"1", "3", "9", "27"}),
          "The ranks, from 0, of further shapes in which the best plan is "
          "timed.");

namespace morpho::bench {
namespace {

using Json = nlohmann::json;

absl::StatusOr<std::vector<assign::Plan>> SamplesOf(
    const api::Case& one, const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Problem problem,
                          api::Canonical(one.problem));
  std::vector<assign::Plan> samples = assign::Plans(
      problem, target, assign::Strategy::kBalance, runtime::kTuningSlack);
  samples.resize(std::min<size_t>(samples.size(), absl::GetFlag(FLAGS_plans)));
  for (const std::string& word : absl::GetFlag(FLAGS_ranks)) {
    int rank = 0;
    if (!absl::SimpleAtoi(word, &rank) || rank < 1 || samples.empty()) {
      return absl::InvalidArgumentError(
          "--ranks takes positive numbers, and cases that plan");
    }
    assign::Plan sample = assign::Reshaped(samples.front(), target, rank);
    if (assign::RecipeOf(sample) != assign::RecipeOf(samples.back()))
      samples.push_back(std::move(sample));
  }
  return samples;
}

// A sample that is ready to run.
struct Loaded {
  std::unique_ptr<runtime::Executable> executable;
  Json json;
};

absl::StatusOr<Loaded> Prepare(runtime::Device& device,
                               const assign::Plan& plan) {
  const plan::Target& target = device.target();
  Loaded loaded = {.json = {{"recipe", assign::RecipeOf(plan)}}};
  MORPHO_ASSIGN_OR_RETURN(loaded.executable,
                          runtime::Executable::Create(device, plan));
  MORPHO_ASSIGN_OR_RETURN(
      const runtime::Binary binary,
      runtime::CompileOnce(
          codegen::Print(runtime::GenerateEntries(plan, target)), target.name));
  Json& kernels = loaded.json["kernels"];
  for (const assign::KernelPasses& passes : assign::KernelsOf(plan)) {
    MORPHO_ASSIGN_OR_RETURN(
        const runtime::Resources resources,
        runtime::ResourcesOf(binary, static_cast<int>(kernels.size()),
                             target.name));

    Json kernel = {{"registers", resources.registers},
                   {"scratch_bytes", resources.scratch_bytes},
                   {"repeats", passes.sweep.repeats()}};
    for (int pass = 0; pass < passes.pass_count; ++pass) {
      kernel["passes"].push_back(Json::parse(
          ToJson(plan.passes[passes.first_pass + pass].shape.counts)));
    }
    kernels.push_back(std::move(kernel));
  }
  return loaded;
}

absl::Status Calibrate(const api::Case& one,
                       std::span<const assign::Plan> samples,
                       runtime::Device& device) {
  std::vector<absl::StatusOr<Loaded>> all(samples.size());
  ParallelFor(std::ssize(samples), [&](int64_t index) {
    all[index] = Prepare(device, samples[index]);
  });
  MORPHO_ASSIGN_OR_RETURN(runtime::Testbed bed,
                          runtime::TestbedFor(device, samples));
  for (absl::StatusOr<Loaded>& loaded : all) {
    MORPHO_RETURN_IF_ERROR(loaded.status());
    MORPHO_ASSIGN_OR_RETURN(loaded->json["seconds"],
                            runtime::KernelSeconds(*loaded->executable, bed));
    // Plans for different limits are no rivals.
    loaded->json["case"] = {one.name, device.target().group_lds_bytes};
    std::cout << loaded->json << "\n";
  }
  std::cout.flush();
  return absl::OkStatus();
}

absl::Status Run() {
  MORPHO_ASSIGN_OR_RETURN(const std::vector<api::Case> cases, CasesOfFlags());
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  std::vector<assign::Plan> samples;
  std::vector<size_t> starts = {0};
  for (const api::Case& one : cases) {
    MORPHO_ASSIGN_OR_RETURN(const std::vector<assign::Plan> more,
                            SamplesOf(one, device->target()));
    samples.insert(samples.end(), more.begin(), more.end());
    starts.push_back(samples.size());
  }
  MORPHO_RETURN_IF_ERROR(
      runtime::Precompile(samples, device->target(), [](int64_t) {}));
  for (size_t index = 0; index < cases.size(); ++index) {
    MORPHO_RETURN_IF_ERROR(
        Calibrate(cases[index],
                  std::span(samples).subspan(starts[index],
                                             starts[index + 1] - starts[index]),
                  *device));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace morpho::bench

int main(int count, char** arguments) {
  absl::SetProgramUsageMessage(
      "--cases FILE | --arrays FILE | --random COUNT [--seed N] > "
      "samples.jsonl");
  absl::ParseCommandLine(count, arguments);
  const absl::Status status = morpho::bench::Run();
  if (status.ok()) return 0;
  std::cerr << "calibrate: " << status.message() << "\n";
  return 1;
}
