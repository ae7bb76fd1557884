module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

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

// The axis along which `task` stores whole rows of a temporary that has padding
// after them; -1 if there is none. The padding is written too, as memory would
// have to read a sector that is written in part.
int PaddedAxis(const graph::Graph& graph, const Task& task) {
  if (task.kind != Task::Kind::kStore || task.place.padding == 0) return -1;
  const graph::Node& node = graph[task.node];
  for (int axis = 0; axis < node.rank(); ++axis) {
    if (task.place.layout.strides[axis] == 1 &&
        node.shape[axis] == task.place.row)
      return axis;
  }
  return -1;
}

// Takes the elements of a task that does not transform.
class Drainer {
 public:
  Drainer(Workgroup& group, int index)
      : group_(group),
        index_(index),
        task_(group.pass.tasks[index]),
        complex_(group.NodeOf(index).complex),
        axes_(graph::LocalAxes(group.schedule.graph, task_)),
        padded_axis_(PaddedAxis(group.schedule.graph, task_)),
        ports_(group.PortsOf(task_)) {
    for (const Port& port : ports_)
      points_.push_back(
          group.PointOf(task_, port, axes_,
                        lines_.emplace_back(group.lines.Find(port.line)).at));
  }

  // It refers to this object.
  Request MakeRequest() {
    auto take = &Drainer::Store;
    if (task_.kind == Task::Kind::kTotal) {
      group_.results[index_].accumulator = group_.TakeAccumulators(index_);
      take = &Drainer::AddToTotal;
    } else if (task_.kind == Task::Kind::kAccumulate) {
      // In the order of graph::SumStorage.
      constexpr decltype(take) kTakers[] = {
          &Drainer::AddInRegisters, &Drainer::AddInLds, &Drainer::AddInMemory};
      take = kTakers[static_cast<int>(group_.shaping.sums)];
    }
    return {task_.node, task_.defines, points_, std::bind_front(take, this)};
  }

  // For rows that lie within a tile.
  void ClearPadding() {
    const auto axis = absl::c_find(axes_, padded_axis_);
    if (axis == axes_.end()) return;
    graph::Shape shape = graph::LocalShape(group_.schedule.graph, task_);
    shape[axis - axes_.begin()] = task_.place.padding;
    for (Port& port : group_.Distribute(shape)) {
      Index& index = port.indices[axis - axes_.begin()];
      index = index + task_.place.row;
      const Lines::Line line = group_.lines.Find(port.line);
      group_.arrays.Store(
          task_.place, group_.PointOf(task_, port, axes_, line.at).at,
          group_.builder.And(port.exists, line.has_term), group_.Zero(index_));
    }
  }

 private:
  Value HasTerm(size_t which) {
    return group_.builder.And(ports_[which].exists, lines_[which].has_term);
  }
  Complex Term(size_t which, Complex value) {
    return Select(group_.builder, HasTerm(which), value, group_.Zero(index_));
  }
  Value HasSum(size_t which) {
    return group_.builder.And(ports_[which].exists, lines_[which].exists);
  }
  Coordinates PlaceOfSum(size_t which) const {
    return group_.PointOf(task_, ports_[which], axes_, lines_[which].chunk).at;
  }
  Complex SumSoFar(size_t which) {
    return group_.arrays.Reload(
        task_.place, PlaceOfSum(which),
        group_.builder.And(HasSum(which), group_.lines.HasTaken(1)));
  }

  void AddToTotal(size_t which, Complex value) {
    group_.Accumulate(group_.results[index_].accumulator, complex_,
                      Term(which, value));
  }

  void AddInRegisters(size_t which, Complex value) {
    group_.arrays.Store(
        task_.place, PlaceOfSum(which),
        group_.builder.And(HasSum(which), group_.lines.IsLastTurn()),
        group_.Accumulate(group_.TakeAccumulators(index_), complex_,
                          Term(which, value)));
  }

  void AddInLds(size_t which, Complex value) {
    const Port& port = ports_[which];
    const Address cell = group_.HeldAddress(index_, port.line, port.indices);
    const Complex sum =
        Add(group_.builder,
            group_.LoadLds(
                index_, cell,
                group_.builder.And(port.exists, group_.lines.HasTaken(1))),
            Term(which, value));
    group_.StoreLds(index_, cell, port.exists, sum);
  }

  void AddInMemory(size_t which, Complex value) {
    if (which % kReloaded == 0) {
      for (size_t next = which;
           next < std::min(which + kReloaded, ports_.size()); ++next)
        SumSoFar(next);
    }
    group_.arrays.Store(
        task_.place, PlaceOfSum(which), HasSum(which),
        Add(group_.builder, SumSoFar(which), Term(which, value)));
  }

  void Store(size_t which, Complex value) {
    const Port& port = ports_[which];
    // The spare lines of columns fill their padding.
    const Lines::Line line =
        !task_.lines.empty() && task_.lines.front() == padded_axis_
            ? group_.lines.Find(port.line, task_.place.padding)
            : lines_[which];
    const auto at = [&](size_t each) {
      return group_.PointOf(task_, ports_[each], axes_, line.at).at;
    };
    const Value exists = group_.builder.And(port.exists, line.has_term);
    if (const std::optional<Value> first = std::exchange(waiting_, {})) {
      group_.arrays.StoreBoth(task_.place, at(which - 1), at(which), exists,
                              {*first, value.real});
    } else if (port.paired && !complex_ && which % 2 == 0 &&
               port.exists == ports_[which + 1].exists) {
      waiting_ = value.real;
    } else {
      group_.arrays.Store(task_.place, at(which), exists, value);
    }
  }

  Workgroup& group_;
  const int index_;
  const Task& task_;
  const bool complex_;
  const std::vector<int> axes_;
  const int padded_axis_;
  const std::vector<Port> ports_;
  // For each port.
  std::vector<Lines::Line> lines_;
  std::vector<Point> points_;
  // A real number that is stored with the next.
  std::optional<Value> waiting_;
};

}  // namespace

void Drain(Workgroup& group, std::span<const int> tasks) {
  std::deque<Drainer> drainers;
  std::vector<Request> requests;
  for (const int index : tasks)
    requests.push_back(drainers.emplace_back(group, index).MakeRequest());
  group.evaluator.Evaluate(requests);
  for (Drainer& drainer : drainers) drainer.ClearPadding();
}

void StoreSumsFromLds(Workgroup& group, int index) {
  const Task& task = group.pass.tasks[index];
  const std::vector<int> axes = graph::LocalAxes(group.schedule.graph, task);
  group.builder.Barrier();
  for (const Port& port :
       group.Distribute(graph::LocalShape(group.schedule.graph, task))) {
    const Lines::Line line = group.lines.Find(port.line);
    group.arrays.Store(
        task.place, group.PointOf(task, port, axes, line.chunk).at,
        group.builder.And(port.exists, line.exists),
        group.LoadLds(index, group.HeldAddress(index, port.line, port.indices),
                      port.exists));
  }
}

void StoreTotal(Workgroup& group, int index) {
  const Task& task = group.pass.tasks[index];
  const Complex zero = group.Zero(index);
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
