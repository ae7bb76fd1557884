module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.graph.pass;

import morpho.codegen.generate.steps;
import morpho.codegen.graph.arithmetic;
import morpho.codegen.graph.overlap;
import morpho.codegen.graph.stores;
import morpho.codegen.graph.workgroup;
import morpho.codegen.ir.pairing;
import morpho.codegen.ir.prefetching;
import morpho.graph.joint_shaping;
import morpho.graph.routes;

namespace morpho::codegen {
namespace {

using graph::Task;

// A thread has room for so many real numbers of the next tile.
constexpr int kMostEarlyNumbers = 36;

// The first of the tasks that hand elements to one another with task `index`.
int FamilyOf(const graph::Pass& pass, int index) {
  std::vector<int> families(pass.tasks.size());
  absl::c_iota(families, 0);
  for (size_t reader = 0; reader < families.size(); ++reader) {
    for (const int read : pass.tasks[reader].reads) {
      const auto [first, other] =
          std::minmax({families[read], families[reader]});
      absl::c_replace(families, other, first);
    }
  }
  return families[index];
}

// Kernels only transform forward. Backward is the same between conjugations.
void Transform(Workgroup& group, int index, const plan::Kernel& kernel) {
  const Task& task = group.pass.tasks[index];
  const graph::Node& node = group.NodeOf(index);
  const bool conjugates =
      node.transform.backward && node.transform.kind != plan::Kind::kRealToReal;
  std::vector<int> axes;
  for (const graph::TransformedAxis& each : graph::DimensionsOf(node.transform))
    axes.push_back(each.axis);
  std::vector<Port>& results = group.results[index].ports;
  results = Embed(
      kernel, {index, FamilyOf(group.pass, index)}, group.builder,
      group.indexer, [&](std::span<Port> ports) {
        std::vector<Point> points;
        points.reserve(ports.size());
        for (const Port& port : ports)
          points.push_back(
              group.PointOf(task, port, axes, group.lines.Find(port.line).at));
        group.evaluator.Evaluate(
            node.operands.front(), false, points,
            [&](size_t which, Complex value) {
              ports[which].value =
                  Select(group.builder, ports[which].exists,
                         conjugates ? Conjugate(group.builder, value) : value,
                         group.Zero());
            });
        // The LDS is free once all have read what was there.
        if (group.lds_bytes > 0 && (index > 0 || group.pass.Count(true) > 1))
          group.builder.Barrier();
      });
  for (Port& port : results) {
    if (conjugates) port.value = Conjugate(group.builder, port.value);
    // The second half of a negacyclic axis is the imaginary part.
    if (conjugates &&
        node.transform.axes.back().basis == plan::Basis::kNegacyclic &&
        (&port - results.data()) % 2 == 1)
      port.value.real = group.builder.Negate(port.value.real);
    port.value = Scale(group.builder, port.value,
                       group.builder.Real(node.transform.scale));
    if (node.transform.measure != plan::Measure::kNone)
      port.value = Compute(group.builder,
                           node.transform.measure == plan::Measure::kPower
                               ? graph::Op::kNorm
                               : graph::Op::kAbsolute,
                           true, {&port.value, 1});
    const std::vector<Index> by_dimension = std::exchange(port.indices, {});
    for (const int axis : graph::LocalAxes(group.schedule.graph, task))
      port.indices.push_back(
          by_dimension[absl::c_find(axes, axis) - axes.begin()]);
  }
  group.Share(index, kernel.lds.bytes > 0);
}

// The transforms that load their tile while the one before them computes, by
// the `aliases` of both. A compiler would not take loads past its barriers.
std::map<int, int> EarlyLoads(const Workgroup& group,
                              std::span<const std::optional<int>> aliases) {
  std::map<int, int> pairs;
  if (absl::c_linear_search(aliases, std::nullopt)) return pairs;
  std::optional<int> before;
  for (size_t index = 0; index < aliases.size(); ++index) {
    const Task& task = group.pass.tasks[index];
    if (!task.transforms()) continue;
    const int64_t numbers =
        graph::HeldBytes(group.schedule, group.pass, task, 1) *
        group.shaping.lines / plan::Bytes(group.schedule.precision);
    if (before && task.reads.empty() &&
        numbers <= kMostEarlyNumbers * group.shaping.threads)
      pairs[*before] = aliases[index].value();
    before = aliases[index];
  }
  return pairs;
}

GraphKernel GenerateTasks(Workgroup& group,
                          std::span<const plan::Kernel> kernels) {
  const graph::Pass& pass = group.pass;
  if (pass.reach) ClearRing(group);
  std::vector<std::optional<int>> aliases;
  group.lines.Loop([&] {
    auto kernel = kernels.begin();
    for (int index = 0; index < std::ssize(pass.tasks); ++index) {
      if (pass.transforms()) aliases.push_back(group.arrays.Forget());
      if (pass.tasks[index].transforms()) {
        Transform(group, index, *kernel++);
      } else if (pass.tasks[index].kind == Task::Kind::kOverlap) {
        OverlapAndAdd(group, index);
      } else {
        Drain(group, index);
      }
    }
  });
  for (int index = 0; index < std::ssize(pass.tasks); ++index) {
    if (pass.tasks[index].kind == Task::Kind::kTotal) StoreTotal(group, index);
  }
  GraphKernel kernel = {LoadedAhead(std::move(group.builder).Finish(),
                                    EarlyLoads(group, aliases)),
                        group.arrays.numbers(),
                        plan::DivideUp(pass.lines(), group.shaping.lines)};
  kernel.program.threads = group.shaping.threads;
  kernel.program.lds_bytes = static_cast<int>(group.lds_bytes);
  return kernel;
}

}  // namespace

GraphKernel Generate(const graph::Schedule& schedule, graph::Pass pass,
                     const graph::Shaping& shaping, const plan::Target& target,
                     bool aligned) {
  const std::vector<plan::Kernel> kernels = graph::KernelsOf(shaping, target);
  const auto occupancy = [&](int64_t lds_bytes) {
    return std::max(1, plan::Occupancy({.threads = shaping.threads,
                                        .registers = shaping.registers,
                                        .lds_bytes = lds_bytes},
                                       target));
  };
  pass = graph::WithWholeSlices(std::move(pass), shaping.lines);
  // Runs of frames are as long as they can be while every unit has its fill.
  if (pass.reach)
    pass.chunks =
        std::clamp<int64_t>(target.units * occupancy(shaping.lds_bytes) *
                                shaping.lines / pass.Count(false),
                            1, pass.chunks);
  int exchange_bytes = 0;
  for (const plan::Kernel& each : kernels)
    exchange_bytes = std::max(exchange_bytes, each.lds.bytes);
  GraphKernel kernel;
  for (Findings assumed;;) {
    Workgroup group(schedule, pass, shaping, exchange_bytes, aligned, assumed);
    kernel = GenerateTasks(group, kernels);
    if (std::exchange(assumed, group.findings()) == group.findings()) break;
  }
  Program& program = kernel.program;
  if (plan::Packs(schedule.precision, target) && pass.transforms() &&
      std::ranges::count(program.instructions, Op::kLoop, &Instruction::op) ==
          0)
    program = Paired(std::move(program));
  program = Prefetched(std::move(program), kPrefetchedRegisters);
  program.occupancy = occupancy(program.lds_bytes);
  program.simd_waves =
      plan::SimdWaves(program.threads, program.occupancy, target);
  return kernel;
}

}  // namespace morpho::codegen
