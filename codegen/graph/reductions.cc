module;

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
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

// The sum of the terms of task `index` that this thread has of `part`.
Complex OfThread(Workgroup& group, int index, const Workgroup::Part& part) {
  const Task& task = group.pass.tasks[index];
  Builder& builder = group.builder;
  const Complex zero = group.Zero(index);
  const Complex variables = {builder.Variable(zero.real),
                             builder.Variable(zero.real)};
  const auto read = [&] {
    return Complex{builder.Read(variables.real),
                   group.NodeOf(index).complex
                       ? builder.Read(variables.imaginary)
                       : zero.imaginary};
  };
  const auto add = [&](const std::vector<Port>& ports) {
    const std::vector<int> axes = graph::LocalAxes(group.schedule.graph, task);
    std::vector<Point> points;
    points.reserve(ports.size());
    for (const Port& port : ports)
      points.push_back(
          group.PointOf(task, port, axes, group.lines.Find(port.line).at));
    Complex sum = read();
    group.evaluator.Evaluate(
        {{task.node, false, points, [&](size_t which, Complex term) {
            sum = group.Combined(
                index, sum, Select(builder, ports[which].exists, term, zero));
          }}});
    builder.Assign(variables.real, sum.real);
    if (group.NodeOf(index).complex)
      builder.Assign(variables.imaginary, sum.imaginary);
  };
  if (task.ProducerIn(group.shaping.lines) >= 0) {
    add(group.PortsOf(task));
  } else {
    group.ForElementsOf(task, part, add);
  }
  return read();
}

}  // namespace

void ReduceAlongLines(Workgroup& group, int index) {
  // The last turn's results may still be being read.
  if (group.parts() == 1 && group.pass.Count(true) > 1) group.builder.Barrier();
  for (const Workgroup::Part& part : group.Parts()) {
    const auto cell = [&](const Index& number) {
      const Index place = group.pass.columns.input
                              ? number * group.shaping.lines + part.line
                              : part.line * group.parts() + number;
      return group.indexer.AddressOf(
          kLds, place * group.BytesOf(index) + group.parts_start);
    };
    group.StoreLds(
        index, group.HeldAddress(index, part.line, {}),
        group.builder.And(part.exists, group.indexer.Less(part.number, 1)),
        AcrossThreads(group, index, part, group.parts(),
                      OfThread(group, index, part), cell));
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
