module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

module morpho.codegen.graph.stores;

import morpho.codegen.graph.arithmetic;

namespace morpho::codegen {
namespace {
using graph::Task;

// The threads that add up a workgroup's total. Every wave has a multiple of
// them.
constexpr int kAdders = 32;
// Sums in memory are loaded this many at a time.
constexpr size_t kReloaded = 8;

}  // namespace
void Drain(Workgroup& group, int index) {
  const Task& task = group.pass.tasks[index];
  const bool complex = group.NodeOf(index).complex;
  const std::vector<int> axes = graph::LocalAxes(group.schedule.graph, task);
  const std::vector<Port> ports = group.PortsOf(task);
  std::vector<Lines::Line> lines;
  std::vector<Point> points;
  points.reserve(ports.size());
  for (const Port& port : ports)
    points.push_back(group.PointOf(
        task, port, axes, lines.emplace_back(group.lines.Find(port.line)).at));
  const Complex zero = group.Zero();
  if (task.kind == Task::Kind::kTotal)
    group.results[index].accumulator = group.TakeAccumulators(complex);
  const bool reloads =
      task.kind == Task::Kind::kAccumulate &&
      !graph::SumsInRegisters(group.schedule, group.pass, task, group.shaping);
  const auto so_far = [&](size_t which) {
    return group.arrays.Reload(
        task.place,
        group.PointOf(task, ports[which], axes, lines[which].chunk).at,
        group.builder.And(
            group.builder.And(ports[which].exists, lines[which].exists),
            group.lines.HasTaken(1)));
  };
  std::optional<Value> waiting;
  group.evaluator.Evaluate(
      task.node, task.defines, points, [&](size_t which, Complex value) {
        const Port& port = ports[which];
        const Value exists =
            group.builder.And(port.exists, lines[which].has_term);
        if (task.kind == Task::Kind::kTotal) {
          group.Accumulate(group.results[index].accumulator, complex,
                           Select(group.builder, exists, value, zero));
        } else if (reloads) {
          for (size_t next = which;
               which % kReloaded == 0 &&
               next < std::min(which + kReloaded, ports.size());
               ++next)
            so_far(next);
          group.arrays.Store(
              task.place,
              group.PointOf(task, port, axes, lines[which].chunk).at,
              group.builder.And(port.exists, lines[which].exists),
              Add(group.builder, so_far(which),
                  Select(group.builder, exists, value, zero)));
        } else if (task.kind == Task::Kind::kAccumulate) {
          group.arrays.Store(
              task.place,
              group.PointOf(task, port, axes, lines[which].chunk).at,
              group.builder.And(
                  group.builder.And(port.exists, lines[which].exists),
                  group.lines.IsLastTurn()),
              group.Accumulate(group.TakeAccumulators(complex), complex,
                               Select(group.builder, exists, value, zero)));
        } else if (waiting) {
          group.arrays.StoreBoth(task.place, points[which - 1].at,
                                 points[which].at, exists,
                                 {*waiting, value.real});
          waiting.reset();
        } else if (port.paired && !complex && which % 2 == 0 &&
                   port.exists == ports[which + 1].exists) {
          waiting = value.real;
        } else {
          group.arrays.Store(task.place, points[which].at, exists, value);
        }
      });
}

void StoreTotal(Workgroup& group, int index) {
  const Task& task = group.pass.tasks[index];
  const Complex zero = group.Zero();
  const auto cell = [&](const Index& number) {
    return group.indexer.AddressOf(kLds, number * group.BytesOf(index));
  };
  Complex sum = group.Accumulate(group.results[index].accumulator,
                                 group.NodeOf(index).complex, zero);
  for (const auto& [terms, adders] :
       {std::pair(group.shaping.threads, kAdders), {kAdders, 1}}) {
    group.builder.Barrier();
    group.StoreLds(index, cell(group.Thread()),
                   group.indexer.Less(group.Thread(), terms), sum);
    group.builder.Barrier();
    std::vector<Complex> parts;
    for (int first = 0; first < terms; first += adders)
      parts.push_back(
          group.LoadLds(index, cell(group.Thread() + first),
                        group.indexer.Less(group.Thread(), adders)));
    sum = zero;
    for (const Complex& part : parts) sum = Add(group.builder, sum, part);
  }
  // All threads but the first have zero, for the other lines.
  const int64_t count = group.pass.transforms() ? group.shaping.lines : 1;
  for (int64_t first = 0; first < count; first += group.shaping.threads) {
    const Index line = group.Thread() + first;
    Coordinates at(task.place.layout.strides.size());
    at.back() = {group.lines.group() * count + line};
    group.arrays.Store(task.place, at,
                       group.builder.And(group.indexer.Less(line, count),
                                         group.lines.Has(line)),
                       first == 0 ? sum : zero);
  }
}

}  // namespace morpho::codegen
