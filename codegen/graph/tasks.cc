module;

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"

module morpho.codegen.graph.tasks;

import morpho.codegen.generate.steps;
import morpho.codegen.graph.arithmetic;
import morpho.codegen.graph.lookahead;
import morpho.codegen.graph.overlap;
import morpho.codegen.graph.reductions;
import morpho.codegen.graph.stores;
import morpho.codegen.ir.prefetching;
import morpho.graph.planning.routes;

namespace morpho::codegen {
namespace {

using graph::Task;

// A thread has room for so many real numbers of the next tile.
constexpr int kMostEarlyNumbers = 36;

// Kernels only transform forward. Backward is the same between conjugations.
void Transform(Workgroup& group, int index, const plan::Kernel& kernel,
               absl::FunctionRef<void()> after_loads) {
  const Task& task = group.pass.tasks[index];
  const graph::Node& node = group.NodeOf(index);
  const bool conjugates =
      node.transform.backward && node.transform.kind != plan::Kind::kRealToReal;
  std::vector<int> axes;
  for (const graph::TransformedAxis& each : graph::DimensionsOf(node.transform))
    axes.push_back(each.axis);
  std::vector<Port>& results = group.results[index].ports;
  results = Embed(
      kernel, {index, group.pass.ComponentOf(index)}, group.builder,
      group.indexer, [&](std::span<Port> ports) {
        std::vector<Point> points;
        points.reserve(ports.size());
        for (const Port& port : ports)
          points.push_back(
              group.PointOf(task, port, axes, group.lines.Find(port.line).at));
        group.evaluator.Evaluate(
            {{node.operands.front(), false, points,
              [&](size_t which, Complex value) {
                ports[which].value =
                    Select(group.builder, ports[which].exists,
                           conjugates ? Conjugate(group.builder, value) : value,
                           group.Zero(index));
              }}});
        after_loads();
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
                           node.type, /*complex=*/true, /*exact=*/false,
                           {&port.value, 1});
    const std::vector<Index> by_dimension = std::exchange(port.indices, {});
    for (const int axis : graph::LocalAxes(group.schedule.graph, task))
      port.indices.push_back(
          by_dimension[absl::c_find(axes, axis) - axes.begin()]);
  }
  group.Share(index, kernel.lds.bytes > 0);
}

// Whether the threads take the same elements of the two tasks.
bool HaveEqualPorts(const Workgroup& group, const Task& one,
                    const Task& other) {
  return one.producer == other.producer &&
         graph::LocalShape(group.schedule.graph, one) ==
             graph::LocalShape(group.schedule.graph, other);
}

bool DrainTogether(const Workgroup& group, int one, int other) {
  const Task& second = group.pass.tasks[other];
  return (!second.holds() || second.kind == Task::Kind::kHold) &&
         second.kind != Task::Kind::kOverlap &&
         absl::c_all_of(second.reads, [&](int read) { return read < one; }) &&
         HaveEqualPorts(group, group.pass.tasks[one], second);
}

class TaskWriter {
 public:
  TaskWriter(Workgroup& group, std::span<const plan::Kernel> kernels,
             const plan::Target& target)
      : group_(group), pass_(group.pass), kernels_(kernels), target_(target) {}

  Program Run() && {
    if (pass_.reach) ClearRing(group_);
    group_.lines.Loop([&] { WriteStrands(pass_.Strands()); });
    for (int index = 0; index < std::ssize(pass_.tasks); ++index) {
      if (pass_.tasks[index].kind == Task::Kind::kTotal)
        StoreTotal(group_, index);
      if (pass_.tasks[index].kind == Task::Kind::kAccumulate &&
          group_.shaping.sums == graph::SumStorage::kLds)
        StoreSumsFromLds(group_, index);
    }
    Program program =
        LoadedAhead(std::move(group_.builder).Finish(), early_loads_);
    program.threads = group_.shaping.threads;
    program.lds_bytes = static_cast<int>(group_.lds_bytes);
    return program;
  }

 private:
  // The workgroup has one of `strands`, which are the first of the pass.
  void WriteStrands(std::span<const std::vector<int>> strands) {
    const auto write_last = [&] { WriteStrand(strands.back()); };
    if (strands.size() == 1) return write_last();
    const auto others = strands.first(strands.size() - 1);
    group_.builder.If(
        group_.indexer.Less(group_.lines.strand(), std::ssize(others)),
        [&] { WriteStrands(others); }, write_last);
  }

  void WriteStrand(std::span<const int> tasks) {
    // That of the last transform, unless other results wait beside it.
    std::optional<int> roomy_alias;
    std::optional<int> alias;
    for (auto next = tasks.begin(); next != tasks.end();) {
      const auto first = next++;
      const Task& task = pass_.tasks[*first];
      // A transform may use what the stores just before it have loaded.
      if (pass_.transforms() && (!task.transforms() || first == tasks.begin() ||
                                 pass_.tasks[first[-1]].transforms()))
        alias = group_.arrays.Forget();
      // With no alias left, all later loads would move with the last one's.
      if (!alias) early_loads_.clear();
      if (task.transforms()) {
        if (roomy_alias && alias && LoadsEarly(task))
          early_loads_[*roomy_alias] = *alias;
        const bool crowded = std::any_of(
            tasks.begin(), first,
            [&](int earlier) { return pass_.LastReader(earlier) > *first; });
        roomy_alias = crowded ? std::nullopt : alias;
        WriteTransform(*first, first == tasks.begin());
      } else if (task.kind == Task::Kind::kOverlap) {
        OverlapAndAdd(group_, *first);
      } else if (task.kind == Task::Kind::kAlongLine) {
        ReduceWithOthers({first, tasks.end()});
      } else {
        while (next != tasks.end() && DrainTogether(group_, *first, *next))
          ++next;
        Drain(group_, {first, next});
      }
    }
  }

  // Writes the first of `tasks`, which reduces along lines, with all that can
  // share its loads; unless it has been.
  void ReduceWithOthers(std::span<const int> tasks) {
    const Task& first = pass_.tasks[tasks.front()];
    std::vector<int> together;
    for (const int index : tasks) {
      const Task& task = pass_.tasks[index];
      if (task.kind == first.kind && task.last_read == first.last_read &&
          HaveEqualPorts(group_, first, task) && reduced_.insert(index).second)
        together.push_back(index);
    }
    if (!together.empty()) ReduceAlongLines(group_, together);
  }

  void WriteTransform(int index, bool begins_strand) {
    const auto earlier = absl::c_count_if(std::span(pass_.tasks).first(index),
                                          std::mem_fn(&Task::transforms));
    Transform(group_, index, kernels_[earlier], [&] {
      if (index == 0) LookAhead(group_, target_);
      // The LDS is free once all have read what was there.
      if (group_.lds_bytes > 0 && (!begins_strand || pass_.Count(true) > 1))
        group_.builder.Barrier();
    });
  }

  // Whether the transform `task` loads its tile while the one before it
  // computes. A compiler would not take loads past its barriers.
  bool LoadsEarly(const Task& task) const {
    return task.reads.empty() &&
           graph::HeldBytes(group_.schedule, pass_, task, 1) *
                   group_.shaping.lines / plan::Bytes(pass_.precision) <=
               kMostEarlyNumbers * group_.shaping.threads;
  }

  Workgroup& group_;
  const graph::Pass& pass_;
  const std::span<const plan::Kernel> kernels_;
  const plan::Target& target_;
  // As LoadedAhead() takes them.
  std::map<int, int> early_loads_;
  std::set<int> reduced_;
};

}  // namespace

Program WriteTasks(Workgroup& group, std::span<const plan::Kernel> kernels,
                   const plan::Target& target) {
  return TaskWriter(group, kernels, target).Run();
}

}  // namespace morpho::codegen
