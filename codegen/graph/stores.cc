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
import morpho.codegen.graph.scatter;

namespace morpho::codegen {
namespace {
using graph::Task;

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
  Drainer(Workgroup& group, int index, std::vector<Port> ports)
      : group_(group),
        index_(index),
        task_(group.pass.tasks[index]),
        complex_(group.NodeOf(index).complex),
        axes_(graph::LocalAxes(group.schedule.graph, task_)),
        padded_axis_(PaddedAxis(group.schedule.graph, task_)),
        ports_(std::move(ports)),
        scatterer_(group.schedule, task_, group.builder, group.indexer,
                   group.arrays) {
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
    } else if (task_.kind == Task::Kind::kScatter) {
      take = &Drainer::Scatter;
    } else if (task_.kind == Task::Kind::kHold) {
      take = &Drainer::Hold;
    }
    return {task_.node, task_.defines, points_, std::bind_front(take, this)};
  }

  // What follows its request.
  void Finish() {
    scatterer_.Flush();
    if (task_.kind == Task::Kind::kHold) group_.Share(index_, false);
    if (!sums_.empty())
      group_.builder.If(group_.lines.IsLastTurn(), [&] { StoreSums(); });
    if (!group_.pass.loops_along_lines) ClearPadding();
  }

 private:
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
    group_.Accumulate(index_, group_.results[index_].accumulator,
                      Term(which, value));
  }

  void AddInRegisters(size_t which, Complex value) {
    sums_.push_back(group_.Accumulate(index_, group_.TakeAccumulators(index_),
                                      Term(which, value)));
  }

  void StoreSums() {
    for (size_t which = 0; which < sums_.size(); ++which)
      group_.arrays.Store(task_.place, PlaceOfSum(which), HasSum(which),
                          sums_[which]);
  }

  void AddInLds(size_t which, Complex value) {
    const Port& port = ports_[which];
    const Address cell = group_.HeldAddress(index_, port.line, port.indices);
    const Complex sum = group_.Combined(
        index_,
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
        group_.Combined(index_, SumSoFar(which), Term(which, value)));
  }

  void Scatter(size_t which, Complex value) {
    scatterer_.Add(HasTerm(which), value);
  }

  void Hold(size_t which, Complex value) {
    Port& port = group_.results[index_].ports.emplace_back(ports_[which]);
    port.value = value;
    port.sound = port.exists;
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
  Scatterer scatterer_;
  // For each port.
  std::vector<Lines::Line> lines_;
  std::vector<Point> points_;
  std::vector<Complex> sums_;
  // A real number that is stored with the next.
  std::optional<Value> waiting_;
};

}  // namespace

void Drain(Workgroup& group, std::span<const int> tasks) {
  const auto drain = [&](const std::vector<Port>& ports) {
    std::deque<Drainer> drainers;
    std::vector<Request> requests;
    for (const int index : tasks)
      requests.push_back(
          drainers.emplace_back(group, index, ports).MakeRequest());
    group.evaluator.Evaluate(requests);
    for (Drainer& drainer : drainers) drainer.Finish();
  };
  const Task& first = group.pass.tasks[tasks.front()];
  if (!group.pass.loops_along_lines) return drain(group.PortsOf(first));
  for (const Workgroup::Part& part : group.Parts())
    group.ForElementsOf(first, part, drain);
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

}  // namespace morpho::codegen
