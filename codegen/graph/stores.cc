module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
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

// Takes the elements of a task that does not transform.
class Drainer {
 public:
  Drainer(Workgroup& group, int index)
      : group_(group),
        index_(index),
        task_(group.pass.tasks[index]),
        complex_(group.NodeOf(index).complex),
        axes_(graph::LocalAxes(group.schedule.graph, task_)),
        ports_(group.PortsOf(task_)) {
    for (const Port& port : ports_)
      points_.push_back(
          group.PointOf(task_, port, axes_,
                        lines_.emplace_back(group.lines.Find(port.line)).at));
  }

  void Run() && {
    auto take = &Drainer::Store;
    if (task_.kind == Task::Kind::kTotal) {
      group_.results[index_].accumulator = group_.TakeAccumulators(complex_);
      take = &Drainer::AddToTotal;
    } else if (task_.kind == Task::Kind::kAccumulate) {
      take = graph::SumsInRegisters(group_.schedule, group_.pass, task_,
                                    group_.shaping)
                 ? &Drainer::AddInRegisters
                 : &Drainer::AddInMemory;
    }
    group_.evaluator.Evaluate(task_.node, task_.defines, points_,
                              std::bind_front(take, this));
  }

 private:
  Value HasTerm(size_t which) {
    return group_.builder.And(ports_[which].exists, lines_[which].has_term);
  }
  Complex Term(size_t which, Complex value) {
    return Select(group_.builder, HasTerm(which), value, group_.Zero());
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
        group_.Accumulate(group_.TakeAccumulators(complex_), complex_,
                          Term(which, value)));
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
    if (const std::optional<Value> first = std::exchange(waiting_, {})) {
      group_.arrays.StoreBoth(task_.place, points_[which - 1].at,
                              points_[which].at, HasTerm(which),
                              {*first, value.real});
    } else if (ports_[which].paired && !complex_ && which % 2 == 0 &&
               ports_[which].exists == ports_[which + 1].exists) {
      waiting_ = value.real;
    } else {
      group_.arrays.Store(task_.place, points_[which].at, HasTerm(which),
                          value);
    }
  }

  Workgroup& group_;
  const int index_;
  const Task& task_;
  const bool complex_;
  const std::vector<int> axes_;
  const std::vector<Port> ports_;
  // For each port.
  std::vector<Lines::Line> lines_;
  std::vector<Point> points_;
  // A real number that is stored with the next.
  std::optional<Value> waiting_;
};

}  // namespace

void Drain(Workgroup& group, int index) { Drainer(group, index).Run(); }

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
