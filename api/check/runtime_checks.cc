module;

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "morpho/bricks.h"
#include "morpho/devices.h"
#include "morpho/fft.h"

module morpho.check.runtime_checks;

import morpho.check.callbacks;
import morpho.check.separable;

namespace morpho::check {
namespace {

using runtime::Device;

// It may not change its input, so it needs work memory.
Problem NeedsWork(int64_t length) {
  return {.shape = {length, length, length},
          .axes = {0, 1, 2},
          .domain = Domain::kReal,
          .direction = Direction::kInverse};
}

absl::StatusOr<Plan> PlanWithWork(const Problem& problem) {
  MORPHO_ASSIGN_OR_RETURN(Plan plan, Plan::Create(problem));
  if (plan.work_bytes() == 0)
    return absl::InternalError(
        "the plan needs no work memory, so it shows nothing");
  return plan;
}

// The first that fails, or else the last.
absl::StatusOr<Finding> Worst(
    std::span<const absl::StatusOr<Finding>> findings) {
  const auto failed = std::ranges::find_if(
      findings, [](const auto& each) { return !each.ok() || !each->passes(); });
  return failed != findings.end() ? *failed : findings.back();
}

// Each round enqueues two executions, then waits and compares.
absl::StatusOr<Finding> Repeat(Device& device, const Plan& plan,
                               const Problem& problem, uint32_t seed,
                               int rounds) {
  MORPHO_ASSIGN_OR_RETURN(const runtime::Handle stream, device.CreateStream());
  MORPHO_ASSIGN_OR_RETURN(const Trial trial,
                          Trial::Create(device, ArraysOf(problem, seed)));
  std::string first;
  for (int round = 0; round < rounds; ++round) {
    for (int turn = 0; turn < 2; ++turn)
      MORPHO_RETURN_IF_ERROR(trial.Execute(plan, {.stream = stream.get()}));
    MORPHO_ASSIGN_OR_RETURN(const std::string result, trial.Take(stream.get()));
    if (round == 0) first = result;
    if (result != first)
      return absl::DataLossError(
          absl::StrCat("round ", round, " gave other bits than the first"));
  }
  return Compare(trial.expected(), first);
}

absl::StatusOr<Finding> TryStreams(Device& device, const Problem& problem,
                                   int streams, int rounds) {
  MORPHO_ASSIGN_OR_RETURN(const Plan plan, PlanWithWork(problem));
  std::vector<absl::StatusOr<Finding>> findings(streams);
  {
    std::vector<std::jthread> threads;
    threads.reserve(streams);
    for (int index = 0; index < streams; ++index)
      threads.emplace_back([&, index] {
        findings[index] = Repeat(device, plan, problem, index, rounds);
      });
  }
  return Worst(findings);
}

// Two graphs of one plan, which is made during the first capture, run beside
// each other and beside the plan itself.
absl::StatusOr<Finding> TryGraphs(Device& device, const Problem& problem,
                                  int rounds) {
  constexpr int kGraphs = 2;
  std::vector<runtime::Handle> streams;
  std::vector<Trial> trials;
  for (int index = 0; index <= kGraphs; ++index) {
    MORPHO_ASSIGN_OR_RETURN(streams.emplace_back(), device.CreateStream());
    MORPHO_ASSIGN_OR_RETURN(Trial trial,
                            Trial::Create(device, ArraysOf(problem, index)));
    trials.push_back(std::move(trial));
  }
  absl::StatusOr<Plan> plan;
  std::vector<runtime::Replay> runs;
  for (int index = 0; index < kGraphs; ++index) {
    MORPHO_ASSIGN_OR_RETURN(
        runs.emplace_back(), device.CaptureGraph(streams[0].get(), [&] {
          if (!plan.ok()) plan = PlanWithWork(problem);
          return plan.ok() ? trials[index].Execute(*plan,
                                                   {.stream = streams[0].get()})
                           : plan.status();
        }));
  }
  runs.emplace_back([&](runtime::Stream stream) {
    return trials.back().Execute(*plan, {.stream = stream});
  });
  std::vector<absl::StatusOr<Finding>> findings;
  for (int round = 0; round < rounds; ++round) {
    for (int index = 0; index <= kGraphs; ++index)
      MORPHO_RETURN_IF_ERROR(runs[index](streams[index].get()));
    for (int index = 0; index <= kGraphs; ++index)
      findings.push_back(trials[index].Judge(streams[index].get()));
  }
  return Worst(findings);
}

// Slabs of the slowest axis, which lie end to end in the whole array.
absl::StatusOr<Finding> TryDevices(int count, int64_t length) {
  const Problem problem = {
      .shape = {std::max<int64_t>(length, count), length, length},
      .axes = {0, 1, 2},
      .in_place = true};
  std::vector<int> devices(count);
  std::iota(devices.begin(), devices.end(), 0);
  MORPHO_ASSIGN_OR_RETURN(const Distribution slabs,
                          SplitEvenly(problem, devices));
  MORPHO_ASSIGN_OR_RETURN(const FieldPlan plan,
                          FieldPlan::Create(problem, slabs));
  const auto [input, expected] = ArraysOf(problem);
  std::string whole = input.Stored();
  const int64_t plane_bytes = std::ssize(whole) / problem.shape[0];
  const auto start = [&](const Brick& slab) {
    return &whole[slab.lower[0] * plane_bytes];
  };
  const auto bytes = [&](const Brick& slab) {
    return (slab.upper[0] - slab.lower[0]) * plane_bytes;
  };
  std::vector<std::shared_ptr<void>> owners;
  std::vector<void*> pointers;
  for (const Brick& slab : slabs.input) {
    MORPHO_ASSIGN_OR_RETURN(owners.emplace_back(),
                            AllocateMemory(bytes(slab), slab.device));
    MORPHO_RETURN_IF_ERROR(
        CopyToDevice(pointers.emplace_back(owners.back().get()), start(slab),
                     bytes(slab), slab.device));
  }
  MORPHO_RETURN_IF_ERROR(plan.Execute(
      std::vector<const void*>(pointers.begin(), pointers.end()), pointers));
  for (const Brick& slab : slabs.output)
    MORPHO_RETURN_IF_ERROR(CopyToHost(start(slab), pointers[slab.device],
                                      bytes(slab), slab.device));
  return Compare(expected, whole);
}

}  // namespace

std::vector<Check> RuntimeChecks(Device& device, bool quick) {
  constexpr int kStreams = 8;
  const bool simulated = device.is_simulated();
  const int64_t length = quick || simulated ? 48 : 96;
  const int rounds = simulated ? 2 : quick ? 20 : 625;
  std::vector<Check> checks = CallbackChecks(device);
  for (const int streams : {1, kStreams}) {
    checks.push_back(
        {absl::StrCat("provided work memory: ", 2 * rounds * streams,
                      " executions, streams: ", streams),
         [=, &device] {
           return TryStreams(device, NeedsWork(length), streams, rounds);
         }});
  }
  checks.push_back({"graphs, replayed side by side",
                    [=, &device] {
                      return TryGraphs(device, NeedsWork(length),
                                       std::min(rounds, 20));
                    },
                    simulated ? "the simulator has no graphs" : ""});
  const int count = device.sibling_count();
  checks.push_back({"slabs on all devices",
                    [=] { return TryDevices(count, length); },
                    count == 1 ? "there is one device" : ""});
  return checks;
}

}  // namespace morpho::check
