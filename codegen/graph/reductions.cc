module;

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"

module morpho.codegen.graph.reductions;

import morpho.codegen.graph.arithmetic;

namespace morpho::codegen {
namespace {

using graph::Task;

// One thread combines up to so many values; more take two rounds.
constexpr int64_t kMostAlone = 16;

// Gives the first of the `count` threads that have the line of `part` the sum
// of their `value`s, and the others zero. `cell` is where one's lies in LDS.
Complex AcrossThreads(Workgroup& group, int index, const Workgroup::Part& part,
                      int64_t count, Complex value,
                      absl::FunctionRef<Address(const Index&)> cell) {
  const auto is_below = [&](int64_t bound) {
    return group.builder.And(part.exists,
                             group.indexer.Less(part.number, bound));
  };
  for (int64_t adders =
           count <= kMostAlone ? 1 : std::bit_floor<uint64_t>(std::sqrt(count));
       count > 1; count = std::exchange(adders, 1)) {
    group.StoreLds(index, cell(part.number), is_below(count), value);
    group.builder.Barrier();
    std::vector<Complex> terms;
    for (int64_t first = 0; first < count; first += adders)
      terms.push_back(group.LoadLds(index, cell(part.number + first),
                                    is_below(std::min(adders, count - first))));
    value = group.Zero(index);
    for (const Complex& term : terms)
      value = group.Combined(index, value, term);
  }
  return value;
}

// For each of `tasks`, the sum of the terms that this thread has of `part`.
std::vector<Complex> OfThread(Workgroup& group, std::span<const int> tasks,
                              const Workgroup::Part& part) {
  Builder& builder = group.builder;
  std::vector<Complex> variables;
  for (const int index : tasks)
    variables.push_back({builder.Variable(group.Zero(index).real),
                         builder.Variable(group.Zero(index).real)});
  const auto read = [&] {
    std::vector<Complex> sums;
    for (const auto& [real, imaginary] : variables) {
      const int index = tasks[sums.size()];
      sums.push_back({builder.Read(real), group.NodeOf(index).complex
                                              ? builder.Read(imaginary)
                                              : group.Zero(index).imaginary});
    }
    return sums;
  };
  const auto add = [&](const std::vector<Port>& ports) {
    std::vector<Complex> sums = read();
    std::vector<std::vector<Point>> points(tasks.size());
    std::vector<Request> requests;
    for (size_t own = 0; own < tasks.size(); ++own) {
      const Task& task = group.pass.tasks[tasks[own]];
      const std::vector<int> axes =
          graph::LocalAxes(group.schedule.graph, task);
      for (const Port& port : ports)
        points[own].push_back(
            group.PointOf(task, port, axes, group.lines.Find(port.line).at));
      requests.push_back(
          {task.node, false, points[own], [&, own](size_t which, Complex term) {
             sums[own] = group.Combined(tasks[own], sums[own],
                                        Select(builder, ports[which].exists,
                                               term, group.Zero(tasks[own])));
           }});
    }
    group.evaluator.Evaluate(requests);
    for (size_t own = 0; own < tasks.size(); ++own) {
      builder.Assign(variables[own].real, sums[own].real);
      if (group.NodeOf(tasks[own]).complex)
        builder.Assign(variables[own].imaginary, sums[own].imaginary);
    }
  };
  const Task& first = group.pass.tasks[tasks.front()];
  if (first.ProducerIn(group.shaping.lines) >= 0) {
    add(group.PortsOf(first));
  } else {
    group.ForElementsOf(first, part, add);
  }
  return read();
}

}  // namespace

void ReduceAlongLines(Workgroup& group, std::span<const int> tasks) {
  // The last turn's results may still be being read.
  if (group.parts() == 1 && group.pass.Count(true) > 1) group.builder.Barrier();
  for (const Workgroup::Part& part : group.Parts()) {
    const std::vector<Complex> sums = OfThread(group, tasks, part);
    for (size_t own = 0; own < tasks.size(); ++own) {
      const int index = tasks[own];
      const auto cell = [&](const Index& number) {
        const Index place = group.pass.columns.input
                                ? number * group.shaping.lines + part.line
                                : part.line * group.parts() + number;
        return group.indexer.AddressOf(
            kLds, place * group.BytesOf(index) + group.parts_start);
      };
      if (own > 0 && group.parts() > 1) group.builder.Barrier();
      group.StoreLds(
          index, group.HeldAddress(index, part.line, {}),
          group.builder.And(part.exists, group.indexer.Less(part.number, 1)),
          AcrossThreads(group, index, part, group.parts(), sums[own], cell));
    }
  }
  group.builder.Barrier();
}

void StoreTotal(Workgroup& group, int index) {
  const Task& task = group.pass.tasks[index];
  const Complex zero = group.Zero(index);
  group.builder.Barrier();
  const Complex sum = AcrossThreads(
      group, index, {0, group.Thread(), group.builder.Boolean(true)},
      group.shaping.threads,
      group.Accumulate(index, group.results[index].accumulator, zero),
      [&](const Index& number) {
        return group.indexer.AddressOf(kLds, number * group.BytesOf(index));
      });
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
