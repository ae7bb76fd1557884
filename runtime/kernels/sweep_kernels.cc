module;

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

module morpho.runtime.kernels.sweep_kernels;

import morpho.assign.kernels;
import morpho.base.parallel;
import morpho.codegen.graph.pass;
import morpho.codegen.nonuniform.kernels;
import morpho.graph.planning.joint_shaping;
import morpho.graph.planning.lowering;
import morpho.runtime.kernels.plan_kernels;
import morpho.runtime.kernels.unspilling;
import morpho.twiddle;

namespace morpho::runtime {
namespace {

// They have 4 KiB in all.
constexpr size_t kMostParameters = 480;

bool HasTooManyParameters(const codegen::Entry& entry) {
  return entry.dispatcher &&
         codegen::SignatureOf(entry).size() > kMostParameters;
}

std::string WordsFor(const codegen::GraphKernel& kernel,
                     const graph::Shaping& shaping) {
  std::string words =
      absl::StrCat(kernel.groups, " groups of ", shaping.threads, " threads, ",
                   kernel.program.lds_bytes, " bytes of LDS");
  for (size_t index = 0; index < shaping.shapes.size(); ++index)
    absl::StrAppend(&words, index == 0 ? "; steps " : ", ",
                    plan::StepsToString(plan::Lower(
                        shaping.routes[index], shaping.shapes[index].outline)));
  return words;
}

// Its first few tasks, as in "fft1024_ifft1024_store".
std::string TitleOf(const graph::Schedule& schedule,
                    const graph::Sweep& sweep) {
  constexpr size_t kMostWords = 8;
  // In the orders of plan::Kind and of Task::Kind.
  constexpr const char* kTransforms[] = {"fft", "rfft", "rfft", "r2r"};
  constexpr const char* kOthers[] = {
      "", "store", "sum", "sum", "overlap_add", "scatter", "sum", "store"};
  std::vector<std::string> words;
  for (const graph::Pass& pass : schedule.PassesOf(sweep)) {
    for (const graph::Task& task : pass.tasks) {
      const graph::Transform& transform = schedule.graph[task.node].transform;
      words.push_back(
          task.reduction == graph::Reduction::kMaximum ? "max"
          : !task.transforms()
              ? kOthers[static_cast<int>(task.kind)]
              : absl::StrCat(
                    transform.backward ? "i" : "",
                    kTransforms[static_cast<int>(transform.kind)],
                    absl::StrJoin(transform.axes, "x",
                                  [](std::string* out, const auto& each) {
                                    absl::StrAppend(out, each.length);
                                  })));
    }
  }
  words.erase(std::ranges::unique(words).begin(), words.end());
  words.resize(std::min(words.size(), kMostWords));
  return absl::StrJoin(words, "_");
}

// Nothing if it is past the target's limits.
std::optional<Kernels> Generate(const graph::Schedule& schedule,
                                const graph::Sweep& sweep,
                                std::span<const graph::Shaping> shapings,
                                const plan::Target& target, bool aligned) {
  Kernels kernels;
  kernels.launches.sweeps.emplace_back(static_cast<const assign::Sweep&>(sweep))
      .first_pass = 0;
  codegen::Entry& entry = kernels.entries.emplace_back();
  entry.title = TitleOf(schedule, sweep);
  int64_t groups = 0;
  for (const graph::Pass& pass : schedule.PassesOf(sweep)) {
    const graph::Shaping& shaping = shapings[entry.passes.size()];
    codegen::GraphKernel kernel =
        codegen::Generate(schedule, pass, shaping, target, aligned);
    const double bytes = pass.bytes / 2 / static_cast<double>(kernel.groups);
    kernels.words.push_back(WordsFor(kernel, shaping));
    kernels.transforms.push_back(graph::KernelsOf(shaping, target));
    kernels.launches.passes.push_back(
        {.threads = shaping.threads,
         .slice_lines = kernel.groups / sweep.slices,
         .numbers = std::move(kernel.numbers),
         .bytes = {bytes, bytes}});
    groups += kernel.groups / sweep.slices;
    entry.passes.push_back(std::move(kernel.program));
  }
  if (sweep.joint()) {
    entry.dispatcher = codegen::GenerateDispatcher(
        sweep.launching,
        std::vector<codegen::DispatchedPass>(
            sweep.pass_count, {.groups = std::nullopt, .finds_slice = true}),
        entry.passes);
    entry.dispatcher->occupancy =
        std::ranges::min_element(entry.passes, {}, &codegen::Program::occupancy)
            ->occupancy;
    kernels.launches.passes.front()
        .bindings.emplace_back(BindingOf(schedule, {sweep.counters}))
        .space = codegen::kCounters;
    if (groups * sweep.rounds() > assign::MaxGroups(entry.threads(), target))
      return std::nullopt;
  }
  if (entry.lds_bytes() > target.group_lds_bytes || HasTooManyParameters(entry))
    return std::nullopt;
  return kernels;
}

absl::StatusOr<Kernels> FusedKernels(const graph::Schedule& schedule,
                                     const graph::Sweep& sweep,
                                     const plan::Target& target, bool aligned,
                                     bool compiles) {
  std::vector<graph::JointShaping> shapings =
      graph::JointShapingsOf(schedule, schedule.PassesOf(sweep), target);
  if (auto tuned = graph::TunedShapingOf(schedule, sweep, target))
    shapings.insert(shapings.begin(), *std::move(tuned));
  // By rank, of those that fit.
  std::vector<Kernels> made;
  auto next = shapings.begin();
  const auto reshape = [&](int, int rank) -> std::optional<codegen::Entry> {
    for (; std::ssize(made) <= rank && next != shapings.end(); ++next) {
      if (std::optional<Kernels> kernels =
              Generate(schedule, sweep, next->passes, target, aligned))
        made.push_back(*std::move(kernels));
    }
    if (std::ssize(made) <= rank) return std::nullopt;
    return made[rank].entries.front();
  };
  if (!reshape(0, 0))
    return absl::InternalError(
        "a pass of the graph has no kernel that fits the LDS");
  for (const std::vector<plan::Kernel>& pass : made.front().transforms) {
    for (const plan::Kernel& kernel : pass)
      MORPHO_RETURN_IF_ERROR(plan::Verify(kernel, target));
  }
  if (!compiles) return std::move(made.front());
  MORPHO_RETURN_IF_ERROR(codegen::Verify(made.front().entries.front()));
  MORPHO_ASSIGN_OR_RETURN(Unspilled found,
                          Unspill(made.front().entries, reshape, target));
  Kernels& kernels = made[found.ranks.front()];
  kernels.entries = std::move(found.entries);
  kernels.binary = std::move(found.binary);
  return std::move(kernels);
}

absl::StatusOr<Kernels> OwnKernels(const graph::Schedule& schedule,
                                   const graph::Pass& pass,
                                   const plan::Target& target, bool aligned,
                                   bool compiles) {
  codegen::GraphKernel kernel =
      codegen::GenerateOwnKernel(schedule, pass, target, aligned);
  Kernels kernels = {
      .launches = {.sweeps = {{}},
                   .passes = {{.threads = kernel.program.threads,
                               .slice_lines = kernel.groups,
                               .numbers = std::move(kernel.numbers)}}},
      .words = {WordsFor(kernel, {.threads = kernel.program.threads})},
      .transforms = {{}}};
  kernels.entries = {{.passes = {std::move(kernel.program)},
                      .title = std::string(
                          NameOf(schedule.graph[pass.tasks.front().node].op))}};
  if (!compiles) return kernels;
  MORPHO_RETURN_IF_ERROR(codegen::Verify(kernels.entries.front()));
  MORPHO_ASSIGN_OR_RETURN(
      Unspilled found,
      Unspill(kernels.entries, [](int, int) { return std::nullopt; }, target));
  kernels.entries = std::move(found.entries);
  kernels.binary = std::move(found.binary);
  return kernels;
}

}  // namespace

absl::StatusOr<graph::Schedule> ScheduleFor(const graph::Graph& graph,
                                            const plan::Target& target,
                                            const graph::Settings& settings) {
  MORPHO_ASSIGN_OR_RETURN(
      graph::Schedule schedule,
      graph::Lower(graph, target, settings, /*speculates=*/true));
  std::atomic<bool> all_fit = true;
  ParallelFor(std::ssize(schedule.sweeps), [&](int64_t index) {
    const graph::Sweep& sweep = schedule.sweeps[index];
    const graph::Pass& pass = schedule.passes[sweep.first_pass];
    const bool fits =
        pass.planned
            ? pass.planned->plan.problem.expressions == plan::Expressions() ||
                  absl::c_none_of(pass.planned->plan.sweeps,
                                  std::mem_fn(&assign::Sweep::joint))
            : pass.has_own_kernel() ||
                  (!sweep.joint() && graph::CanShape(schedule, pass, target,
                                                     /*speculates=*/false));
    if (!fits && !KernelsOf(schedule, sweep, target, /*compiles=*/false).ok())
      all_fit = false;
  });
  if (all_fit) return schedule;
  return graph::Lower(graph, target, settings, /*speculates=*/false);
}

std::string TuningNameOf(const graph::Schedule& schedule,
                         const graph::Sweep& sweep) {
  const graph::Pass& pass = schedule.passes[sweep.first_pass];
  if (pass.planned || !pass.transforms()) return "";
  return absl::StrCat(
      TitleOf(schedule, sweep),
      pass.precision == plan::Scalar::kDouble ? " f64 " : " f32 ",
      plan::Product(schedule.graph[pass.FirstTransform().node].shape) /
          plan::Product(
              graph::LocalShape(schedule.graph, pass.FirstTransform())),
      pass.columns.input ? " columns" : " rows");
}

absl::StatusOr<Kernels> KernelsOf(const graph::Schedule& schedule,
                                  const graph::Sweep& sweep,
                                  const plan::Target& target, bool compiles,
                                  Needs needs) {
  const graph::Pass& pass = schedule.passes[sweep.first_pass];
  MORPHO_ASSIGN_OR_RETURN(
      Kernels kernels,
      pass.planned ? PlannedKernels(schedule, pass, target, needs, compiles)
      : pass.has_own_kernel()
          ? OwnKernels(schedule, pass, target, !needs.unaligned, compiles)
          : FusedKernels(schedule, sweep, target, !needs.unaligned, compiles));
  if (pass.tasks.empty()) return kernels;
  if (absl::c_any_of(kernels.entries, HasTooManyParameters))
    return absl::InternalError("a kernel of the graph has too many parameters");
  kernels.BindTables(
      [&](const twiddle::Table& table) -> std::optional<Binding> {
        if (twiddle::IsConstant(table)) return std::nullopt;
        return BindingOf(schedule, {static_cast<int>(table.step)});
      });
  return kernels;
}

}  // namespace morpho::runtime
