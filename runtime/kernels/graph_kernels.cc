module;

#include <algorithm>
#include <array>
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

module morpho.runtime.kernels.graph_kernels;

import morpho.assign.kernels;
import morpho.assign.recipe;
import morpho.codegen.graph.planned;
import morpho.graph.planning.joint_shaping;
import morpho.graph.planning.lowering;
import morpho.runtime.kernels.plan_kernels;
import morpho.runtime.kernels.plan_launches;
import morpho.runtime.kernels.unspilling;
import morpho.twiddle;

namespace morpho::runtime {
namespace {

// They have 4 KiB in all.
constexpr size_t kMostParameters = 480;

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
  constexpr const char* kOthers[] = {"", "store", "sum", "sum", "overlap_add"};
  std::vector<std::string> words;
  for (const graph::Pass& pass : schedule.PassesOf(sweep)) {
    for (const graph::Task& task : pass.tasks) {
      const graph::Transform& transform = schedule.graph[task.node].transform;
      words.push_back(
          !task.transforms()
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
        .bindings.emplace_back(BindingOf(schedule, sweep.counters))
        .space = codegen::kCounters;
    if (groups * sweep.rounds() > assign::MaxGroups(entry.threads(), target))
      return std::nullopt;
  }
  if (entry.lds_bytes() > target.group_lds_bytes ||
      (sweep.joint() && codegen::SignatureOf(entry).size() > kMostParameters))
    return std::nullopt;
  return kernels;
}

absl::StatusOr<Kernels> FusedKernels(const graph::Schedule& schedule,
                                     const graph::Sweep& sweep,
                                     const plan::Target& target, bool aligned,
                                     bool compiles) {
  const std::vector<graph::JointShaping> shapings =
      graph::JointShapingsOf(schedule, schedule.PassesOf(sweep), target);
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
  for (const graph::Shaping& shaping : next[-1].passes) {
    for (const plan::Kernel& kernel : graph::KernelsOf(shaping, target))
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

absl::StatusOr<Kernels> PlannedKernels(const graph::Schedule& schedule,
                                       const graph::Pass& pass,
                                       const plan::Target& target, bool aligned,
                                       bool compiles) {
  const graph::Planned& planned = pass.planned.value();
  assign::Schedule plan = planned.schedule;
  std::vector<codegen::Numbers> numbers;
  Variant variant = {!aligned, [&](const assign::Schedule& shaped, int index) {
                       codegen::GraphKernel kernel = codegen::Generate(
                           schedule, pass, shaped, index, target, aligned);
                       numbers.resize(shaped.passes.size());
                       numbers[index] = std::move(kernel.numbers);
                       return std::move(kernel.program);
                     }};
  // By PlanBuffer.
  std::array<Binding, kPlanBuffers> places;
  places[kWorkBuffer] = BindingOf(schedule, planned.work);
  for (const plan::Side side : plan::kSides) {
    const std::optional<graph::Place>& place = planned.arrays[side];
    if (!place) continue;
    Binding& binding =
        places[side == plan::Side::kInput ? kInputBuffer : kOutputBuffer];
    binding = BindingOf(schedule, place->buffer);
    binding.offset += place->offset * place->layout.element_bytes();
    variant.unaligned |= !place->layout.complex && place->offset % 2 != 0;
  }
  MORPHO_ASSIGN_OR_RETURN(Kernels kernels,
                          KernelsOf(plan, target, compiles, variant));
  for (const codegen::Entry& entry : kernels.entries) {
    if (entry.dispatcher &&
        codegen::SignatureOf(entry).size() > kMostParameters)
      return absl::InternalError(
          "a kernel of the graph has too many parameters");
  }
  for (size_t index = 0; index < plan.passes.size(); ++index) {
    PassLaunches& launches = kernels.launches.passes[index];
    launches.numbers = std::move(numbers[index]);
    std::erase_if(launches.bindings, [&](const Binding& binding) {
      return places[binding.buffer].buffer < 0;
    });
    for (Binding& binding : launches.bindings) {
      binding.offset += places[binding.buffer].offset;
      binding.buffer = places[binding.buffer].buffer;
    }
  }
  const auto transform = [&](int task) {
    return schedule.graph[pass.tasks[task].node].transform;
  };
  const graph::Transform last = transform(plan.problem.filters ? 1 : 0);
  const bool negacyclic = last.axes.back().basis == plan::Basis::kNegacyclic;
  const bool trigonometric = last.kind == plan::Kind::kRealToReal;
  // Kernels only transform forward. Backward is the same between conjugations.
  kernels.launches.factors = {
      transform(0).backward && !trigonometric ? -1.0 : 1.0, last.scale,
      last.backward && (last.kind == plan::Kind::kComplex || negacyclic)
          ? -last.scale
          : last.scale};
  kernels.words = {absl::StrJoin(assign::RecipeOf(plan), " ")};
  return kernels;
}

}  // namespace

Binding BindingOf(const graph::Schedule& schedule, int number) {
  const graph::Buffer& buffer = schedule.buffers[number];
  const int work =
      std::ssize(schedule.graph.inputs) + std::ssize(schedule.graph.outputs);
  return {std::min(number, work), number < work ? 0 : buffer.number,
          buffer.begin, buffer.end};
}

absl::StatusOr<graph::Schedule> ScheduleFor(const graph::Graph& graph,
                                            const plan::Target& target,
                                            const graph::Limits& limits) {
  MORPHO_ASSIGN_OR_RETURN(
      graph::Schedule schedule,
      graph::Lower(graph, target, limits, /*speculates=*/true));
  for (const graph::Sweep& sweep : schedule.sweeps) {
    const graph::Pass& pass = schedule.passes[sweep.first_pass];
    const bool fits =
        pass.planned ? pass.planned->schedule.problem.expressions ==
                               plan::Expressions() ||
                           absl::c_none_of(pass.planned->schedule.sweeps,
                                           std::mem_fn(&assign::Sweep::joint))
                     : !sweep.joint() && graph::CanShape(schedule, pass, target,
                                                         /*speculates=*/false);
    if (!fits && !KernelsOf(schedule, sweep, target, /*aligned=*/true,
                            /*compiles=*/false)
                      .ok())
      return graph::Lower(graph, target, limits, /*speculates=*/false);
  }
  return schedule;
}

absl::StatusOr<Kernels> KernelsOf(const graph::Schedule& schedule,
                                  const graph::Sweep& sweep,
                                  const plan::Target& target, bool aligned,
                                  bool compiles) {
  const graph::Pass& pass = schedule.passes[sweep.first_pass];
  MORPHO_ASSIGN_OR_RETURN(
      Kernels kernels,
      pass.planned ? PlannedKernels(schedule, pass, target, aligned, compiles)
                   : FusedKernels(schedule, sweep, target, aligned, compiles));
  kernels.BindTables(
      [&](const twiddle::Table& table) -> std::optional<Binding> {
        if (twiddle::IsConstant(table)) return std::nullopt;
        return BindingOf(schedule, static_cast<int>(table.step));
      });
  return kernels;
}

}  // namespace morpho::runtime
