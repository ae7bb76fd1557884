// Records what is planned and generated for a wide spread of plans, groups,
// graphs and headers on three targets. `./dev replay` compares two commits by
// it. Each line has a case, a checksum of its source, and its schedule.

#include <cstdint>
#include <functional>
#include <iostream>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"
#include "morpho/group.h"
#include "morpho/header.h"

import morpho.api.cpp.planning;
import morpho.api.text.cases;
import morpho.api.translation;
import morpho.check.random_cases;
import morpho.runtime;
import morpho.runtime.kernels.sweep_kernels;
import morpho.test.graph_jobs;
import morpho.test.random_groups;

namespace morpho::test {
namespace {

constexpr int kPlans = 300;
constexpr int kGroups = 10;

// The record of a case on a target.
using Recorder =
    std::function<absl::StatusOr<std::string>(const plan::Target& target)>;

struct Case {
  std::string name;
  Recorder record;
};

std::string Checksum(std::string_view source) {
  return absl::StrCat(
      absl::Hex(std::hash<std::string_view>()(source), absl::kZeroPad16));
}

std::string RecordOf(const assign::Plan& plan, const plan::Target& target) {
  return absl::StrCat(Checksum(runtime::SourceOf(plan, target)), " ",
                      absl::StrJoin(assign::RecipeOf(plan), " "),
                      " work=", plan.work_bytes(), " ");
}

absl::StatusOr<std::string> RecordPlan(const Problem& problem,
                                       const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(const assign::Plan plan,
                          api::PlanFor(problem, target));
  return RecordOf(plan, target);
}

absl::StatusOr<std::string> RecordConvolution(const ConvolutionProblem& problem,
                                              const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(const api::ConvolutionRequest request,
                          api::RequestOf(problem, target));
  MORPHO_ASSIGN_OR_RETURN(const api::ConvolutionParts parts,
                          api::PartsOf(request, target));
  MORPHO_ASSIGN_OR_RETURN(const assign::Plan plan,
                          api::PlanFor(parts.signal, target));
  return RecordOf(plan, target);
}

absl::StatusOr<std::string> RecordGroup(int seed, const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Group group,
                          api::GroupOf(RandomGroup(seed)));
  std::string record;
  for (const auto& kernel : assign::AssignGroup(group, target).kernels)
    record += RecordOf(kernel.plan, target);
  return record;
}

absl::StatusOr<std::string> RecordGraph(GraphJob job, int64_t batch,
                                        const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(const graph::Schedule schedule,
                          runtime::ScheduleFor(job(batch), target));
  std::string source;
  std::vector<std::string> words;
  for (const graph::Sweep& sweep : schedule.sweeps) {
    MORPHO_ASSIGN_OR_RETURN(
        const runtime::Kernels chosen,
        runtime::KernelsOf(schedule, sweep, target, /*compiles=*/false));
    source += codegen::Print(chosen.entries);
    words.insert(words.end(), chosen.words.begin(), chosen.words.end());
  }
  return absl::StrCat(Checksum(source), " ", graph::ToString(schedule, words));
}

absl::StatusOr<std::string> RecordHeader(int64_t length,
                                         const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(
      const std::string header,
      EmitHeader({.shape = {length}, .target = target.name}));
  return Checksum(header);
}

std::vector<Case> Cases() {
  std::vector<Case> cases;
  const std::vector<api::Case> plans =
      api::ParseCases(check::RandomCases(kPlans, /*seed=*/1),
                      api::CaseForm::kArray)
          .value();
  cases.reserve(plans.size());
  for (const api::Case& one : plans)
    cases.push_back({absl::StrCat("plan ", cases.size()),
                     std::bind_front(RecordPlan, one.problem)});
  for (const Domain domain : {Domain::kComplex, Domain::kReal}) {
    for (const int64_t taps : {9, 129, 4000, 65536})
      cases.push_back(
          {absl::StrCat("convolution ", cases.size()),
           std::bind_front(RecordConvolution,
                           ConvolutionProblem{.shape = {512, 65536},
                                              .axes = {1},
                                              .filter_shape = {1, taps},
                                              .domain = domain})});
  }
  for (int seed = 0; seed < kGroups; ++seed)
    cases.push_back(
        {absl::StrCat("group ", seed), std::bind_front(RecordGroup, seed)});
  for (const GraphJob& job : GraphJobs()) {
    for (const int64_t batch : {1, 24, 512})
      cases.push_back(
          {absl::StrCat("graph ", &job - GraphJobs().data(), " of ", batch),
           std::bind_front(RecordGraph, job, batch)});
  }
  for (const int64_t length : {64, 360, 1009, 4096})
    cases.push_back({absl::StrCat("header ", length),
                     std::bind_front(RecordHeader, length)});
  return cases;
}

void RecordAll() {
  const std::vector<Case> cases = Cases();
  for (const char* name : {"gfx942", "gfx1100", "sm_90"}) {
    const plan::Target target = plan::FindTarget(name).value();
    std::vector<absl::StatusOr<std::string>> records(cases.size());
    ParallelFor(std::ssize(cases), 1, [&](int64_t index) {
      records[index] = cases[index].record(target);
    });
    for (int index = 0; index < std::ssize(cases); ++index)
      std::cout << name << " " << cases[index].name << ": "
                << absl::StrReplaceAll(records[index].value_or(
                                           records[index].status().ToString()),
                                       {{"\n", " | "}})
                << "\n";
  }
}

}  // namespace
}  // namespace morpho::test

int main() { morpho::test::RecordAll(); }
