module;

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

module morpho.runtime.kernels.plan_kernels;

import morpho.assign.recipe;
import morpho.codegen;
import morpho.codegen.graph.planned;
import morpho.runtime.kernels.plan_launches;
import morpho.runtime.kernels.unspilling;
import morpho.twiddle;

namespace morpho::runtime {
namespace {

// The other plans that are tried, and how much slower they may be.
constexpr size_t kMostStandIns = 4;
constexpr double kStandInSlack = 1.5;

assign::Plan Adapted(assign::Plan plan, const Variant& variant) {
  for (assign::PlannedPass& pass : plan.passes) {
    for (const plan::Side side : plan::kSides) {
      plan::Access& access = pass.kernel.accesses[side];
      if (variant.unaligned && !assign::IsTemporary(pass.buffers[side]) &&
          access.callback == plan::Callback::kNone)
        access.paired = false;
    }
  }
  return plan;
}

// Makes `plan` what `trial` is with shapes that do not spill. Null if there
// are none.
absl::StatusOr<std::shared_ptr<const void>> Reshape(assign::Plan trial,
                                                    const plan::Target& target,
                                                    const Variant& variant,
                                                    assign::Plan& plan) {
  const std::vector<assign::KernelPasses> kernels = assign::KernelsOf(trial);
  trial = Adapted(std::move(trial), variant);
  const auto reshape = [&](int index,
                           int rank) -> std::optional<codegen::Entry> {
    std::optional<assign::Shaping> shaping =
        assign::ShapingOf(trial, target, rank);
    if (!shaping) return std::nullopt;
    const assign::Plan other =
        Adapted(assign::Shaped(trial, *std::move(shaping), target), variant);
    absl::c_copy(kernels[index].in(other), kernels[index].in(trial).begin());
    return GenerateEntry(trial, kernels[index], target, variant.generate);
  };
  MORPHO_ASSIGN_OR_RETURN(
      const Unspilled found,
      Unspill(GenerateEntries(trial, target, variant.generate), reshape,
              target));
  if (found.binary == nullptr) return nullptr;
  for (size_t index = 0; index < kernels.size(); ++index) {
    for (assign::PlannedPass& pass : kernels[index].in(trial))
      pass.kernel.occupancy = found.entries[index].main().occupancy;
  }
  plan = std::move(trial);
  return found.binary;
}

// Other plans that can stand in for `plan` unnoticed: they fit its work
// buffer, and have as many kernels for a tuner to time.
std::vector<assign::Plan> StandIns(const assign::Plan& plan,
                                   const plan::Target& target) {
  // No other passes take any length.
  if (plan.passes.front().kernel.length) return {};
  plan::Problem problem = plan.problem;
  problem.work_limit = plan.work_bytes();
  std::vector<assign::Plan> others =
      assign::Plans(problem, target, assign::Strategy::kBalance, kStandInSlack);
  std::erase_if(others, [&](const assign::Plan& other) {
    return assign::KernelsOf(other).size() != assign::KernelsOf(plan).size();
  });
  if (others.size() > kMostStandIns) others.resize(kMostStandIns);
  return others;
}

// Reshapes `plan` to call the `functions` that an execution brings.
absl::Status AddCalls(assign::Plan& plan, plan::PerSide<bool> functions,
                      plan::Target target) {
  if (!functions.input && !functions.output) return absl::OkStatus();
  if (functions.input)
    plan.passes.front().route.callbacks.input = plan::Callback::kPointer;
  if (functions.output)
    plan.passes.back().route.callbacks.output = plan::Callback::kPointer;
  target = plan::ForCalls(target);
  std::optional<assign::Shaping> shaping = assign::ShapingOf(plan, target);
  if (!shaping)
    return absl::ResourceExhaustedError(
        "with a callback, this plan's kernels do not fit the device");
  plan = assign::Shaped(std::move(plan), *std::move(shaping), target);
  return absl::OkStatus();
}

// Whether an array of `planned` begins between two pairs of real numbers.
bool BeginsOddly(const graph::Planned& planned) {
  return absl::c_any_of(plan::kSides, [&](plan::Side side) {
    const auto& origin =
        planned.arrays[side == plan::Side::kInput ? graph::kPlanInput
                                                  : graph::kPlanOutput];
    const int bytes = plan::Bytes(plan::ScalarOf(planned.plan.problem, side));
    return origin && origin->offset / bytes % 2 != 0;
  });
}

}  // namespace

absl::StatusOr<std::shared_ptr<const void>> Unspill(assign::Plan& plan,
                                                    const plan::Target& target,
                                                    const Variant& variant) {
  // The model knows nothing of the registers that expressions take.
  if ((!target.shuns_scratch && !variant.generate) ||
      plan.passes.front().route.callbacks.input != plan::Callback::kNone ||
      plan.passes.back().route.callbacks.output != plan::Callback::kNone)
    return nullptr;
  auto binary = Reshape(plan, target, variant, plan);
  const auto spills = [&] { return binary.ok() && *binary == nullptr; };
  if (!spills()) return binary;
  plan::Target frugal = target;
  frugal.has_large_butterflies = false;
  if (std::optional<assign::Shaping> shaping = assign::ShapingOf(plan, frugal))
    binary = Reshape(assign::Shaped(plan, *std::move(shaping), frugal), frugal,
                     variant, plan);
  if (!spills()) return binary;
  for (assign::Plan& other : StandIns(plan, target)) {
    if (spills()) binary = Reshape(std::move(other), target, variant, plan);
  }
  return binary;
}

absl::StatusOr<Kernels> PlannedKernels(const graph::Schedule& schedule,
                                       const graph::Pass& pass,
                                       const plan::Target& target, Needs needs,
                                       bool compiles) {
  graph::Planned planned = pass.planned.value();
  assign::Plan& plan = planned.plan;
  MORPHO_RETURN_IF_ERROR(AddCalls(plan, needs.functions, target));
  Variant variant = {needs.unaligned || BeginsOddly(planned)};
  std::map<int, codegen::Numbers> numbers;
  if (plan.problem.expressions != plan::Expressions())
    variant.generate = [&](const assign::Plan& shaped, int index) {
      codegen::GraphKernel kernel = codegen::Generate(
          schedule, pass, shaped, index, target, !needs.unaligned);
      numbers[index] = std::move(kernel.numbers);
      return std::move(kernel.program);
    };

  Kernels kernels;
  plan = Adapted(std::move(plan), variant);
  if (compiles) {
    MORPHO_ASSIGN_OR_RETURN(kernels.binary, Unspill(plan, target, variant));
  }
  for (const assign::PlannedPass& each : plan.passes) {
    MORPHO_RETURN_IF_ERROR(plan::Verify(each.kernel, target));
    kernels.transforms.push_back({each.kernel});
  }
  numbers.clear();
  kernels.entries = GenerateEntries(plan, target, variant.generate);
  kernels.launches = LaunchesOf(schedule, planned);
  for (auto& [index, own] : numbers)
    kernels.launches.passes[index].numbers = std::move(own);
  kernels.BindTables(
      [&](const twiddle::Table& table) -> std::optional<Binding> {
        if (table.content != twiddle::Content::kSpectrum) return std::nullopt;
        return BindingOf(schedule,
                         planned.arrays[graph::kPlanSpectrum].value());
      });
  kernels.words = {absl::StrJoin(assign::RecipeOf(plan), " ")};
  kernels.plan = std::move(plan);
  return kernels;
}

}  // namespace morpho::runtime
