module;

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.calibration.sampling;

import morpho.api.cpp.shared_plans;
import morpho.api.text.cases;
import morpho.api.translation;
import morpho.assign.recipe;
import morpho.check.projection;
import morpho.check.random_cases;
import morpho.graph.reductions;
import morpho.graph.writer;

namespace morpho::calibration {
namespace {

// A poor model may be this far off.
constexpr double kSlack = 3;
constexpr int kRanks[] = {2, 6, 18};
constexpr int kSamples = 3;

// Tells whether a result is as one that was checked.
class Reference {
 public:
  // It keeps a copy of `output`, the packed result of `problem`.
  static absl::StatusOr<Reference> Create(runtime::Device& device,
                                          const plan::Problem& problem,
                                          const void* output) {
    Reference reference(device, problem.scalar);
    const int64_t count =
        plan::FootprintOf(problem, plan::Side::kOutput).last + 1;
    reference.bytes_ = count * plan::Bytes(problem.scalar);
    graph::Graph graph;
    graph::Writer writer(graph);
    const int known =
        writer.Checked(graph::AddInput(graph, {count}, {problem.scalar}));
    const int other =
        writer.Checked(graph::AddInput(graph, {count}, {problem.scalar}));
    const auto squares = [&](int x) {
      return writer.Checked(graph::Sum(graph, writer.Times(x, x), {0}, false));
    };
    MORPHO_ASSIGN_OR_RETURN(
        const int share,
        writer.Result(
            writer.Do(graph::Op::kDivide,
                      {squares(writer.Minus(other, known)), squares(known)})));
    MORPHO_RETURN_IF_ERROR(
        graph::AddOutput(graph, share, {plan::Scalar::kDouble}));
    MORPHO_ASSIGN_OR_RETURN(reference.compare_,
                            api::ExecutableFor(device, graph));
    MORPHO_ASSIGN_OR_RETURN(reference.share_, device.Allocate(sizeof(double)));
    MORPHO_ASSIGN_OR_RETURN(reference.copy_, device.Allocate(reference.bytes_));
    MORPHO_RETURN_IF_ERROR(
        device.Copy(reference.copy_.get(), output, reference.bytes_, nullptr));
    return reference;
  }

  absl::Status Check(const runtime::Executable& executable,
                     const runtime::Arguments& arguments) const {
    // What an earlier plan wrote must not pass for this one's.
    MORPHO_RETURN_IF_ERROR(device_->Copy(arguments.output[0],
                                         arguments.input[0], bytes_, nullptr));
    MORPHO_RETURN_IF_ERROR(executable.Execute(arguments));
    MORPHO_RETURN_IF_ERROR(
        compare_->Execute({.input = {copy_.get(), arguments.output[0]},
                           .output = {share_.get()}}));
    MORPHO_RETURN_IF_ERROR(device_->Synchronize(nullptr));
    double share = 0;
    MORPHO_RETURN_IF_ERROR(
        device_->Download(&share, share_.get(), sizeof(share)));
    const double bound = plan::Bytes(scalar_) == 8   ? 1e-13
                         : plan::Bytes(scalar_) == 4 ? 1e-5
                                                     : 1e-2;
    return share <= bound * bound
               ? absl::OkStatus()
               : absl::DataLossError(absl::StrCat(
                     "'",
                     absl::StrJoin(assign::RecipeOf(executable.plan()), " "),
                     "' has a relative error of ", std::sqrt(share)));
  }

 private:
  Reference(runtime::Device& device, plan::Scalar scalar)
      : device_(&device), scalar_(scalar) {}

  runtime::Device* device_;
  plan::Scalar scalar_;
  int64_t bytes_ = 0;
  std::shared_ptr<const runtime::Executable> compare_;
  runtime::Memory copy_;
  runtime::Memory share_;
};

absl::StatusOr<std::vector<Sample>> SamplesOf(
    runtime::Device& device, const Problem& problem,
    std::span<const assign::Plan> plans, std::vector<std::byte>& host) {
  std::vector<absl::StatusOr<std::unique_ptr<runtime::Executable>>> executables(
      plans.size());
  ParallelFor(std::ssize(plans), [&](int64_t index) {
    executables[index] = runtime::Executable::Create(device, plans[index]);
  });
  for (const auto& executable : executables)
    MORPHO_RETURN_IF_ERROR(executable.status());
  MORPHO_ASSIGN_OR_RETURN(runtime::Testbed bed,
                          runtime::TestbedFor(device, plans));
  MORPHO_RETURN_IF_ERROR(executables.front().value()->Execute(bed.arguments()));
  MORPHO_RETURN_IF_ERROR(device.Synchronize(nullptr));
  MORPHO_RETURN_IF_ERROR(check::CheckProjection(problem, device, bed, host));
  MORPHO_ASSIGN_OR_RETURN(const Reference reference,
                          Reference::Create(device, plans.front().problem,
                                            bed.arguments().output[0]));
  std::vector<Sample> samples;
  for (const auto& each : executables) {
    const runtime::Executable& executable = *each.value();
    MORPHO_RETURN_IF_ERROR(reference.Check(executable, bed.arguments()));
    Sample& sample = samples.emplace_back(executable.plan());
    MORPHO_ASSIGN_OR_RETURN(sample.kernel_seconds,
                            runtime::KernelSeconds(executable, bed));
    MORPHO_ASSIGN_OR_RETURN(sample.seconds, bed.Seconds(kSamples, [&] {
      return executable.Execute(bed.arguments());
    }));
  }
  return samples;
}

}  // namespace

std::vector<Problem> RandomProblems(int count, uint32_t seed, int64_t bytes) {
  const std::vector<api::Case> cases =
      api::ParseCases(check::RandomCases(2 * count + 8, seed, bytes),
                      api::CaseForm::kArray)
          .value();
  std::vector<Problem> problems;
  for (const api::Case& one : cases) {
    if (!one.problem.in_place && std::ssize(problems) < count)
      problems.push_back(one.problem);
  }
  return problems;
}

std::vector<assign::Plan> RivalsFor(const plan::Problem& problem,
                                    const plan::Target& target) {
  std::vector<assign::Plan> rivals;
  std::set<std::string> forms;
  for (assign::Plan& plan :
       assign::Plans(problem, target, assign::Strategy::kBalance, kSlack)) {
    if (forms.insert(assign::RecipeOf(plan)[1]).second || rivals.size() < 2)
      rivals.push_back(std::move(plan));
  }
  if (rivals.empty()) return {};
  std::set<std::vector<std::string>> recipes = {
      assign::RecipeOf(rivals.front())};
  for (const int rank : kRanks) {
    assign::Plan reshaped = assign::Reshaped(rivals.front(), target, rank);
    if (recipes.insert(assign::RecipeOf(reshaped)).second)
      rivals.push_back(std::move(reshaped));
  }
  return rivals;
}

absl::StatusOr<std::vector<std::vector<Sample>>> TimePlans(
    runtime::Device& device, std::span<const Problem> problems,
    absl::FunctionRef<std::vector<assign::Plan>(const plan::Problem&)>
        propose) {
  std::vector<std::vector<assign::Plan>> plans(problems.size());
  ParallelFor(std::ssize(problems), [&](int64_t index) {
    plans[index] = propose(api::Canonical(problems[index]).value());
  });
  std::vector<assign::Plan> all;
  for (const auto& own : plans) absl::c_copy(own, std::back_inserter(all));
  runtime::CompileAhead(all, device);
  std::vector<std::vector<Sample>> samples;
  std::vector<std::byte> host;
  for (size_t index = 0; index < problems.size(); ++index) {
    if (plans[index].empty()) continue;
    absl::StatusOr<std::vector<Sample>> own =
        SamplesOf(device, problems[index], plans[index], host);
    if (absl::IsResourceExhausted(own.status())) continue;
    if (!own.ok())
      return runtime::InFile(api::CaseWords(problems[index]), own.status());
    samples.push_back(*std::move(own));
  }
  return samples;
}

}  // namespace morpho::calibration
