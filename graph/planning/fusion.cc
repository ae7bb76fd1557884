module;

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.graph.planning.fusion;

import morpho.graph.planning.shaping;

namespace morpho::graph {
namespace {

constexpr int kMostTasks = 24;
// A pass has enough work for all units with this many elements for each.
constexpr int64_t kUnitElements = 8192;
// More terms than this in a row would add up their rounding errors.
constexpr int64_t kMostTurns = 1024;
// What is left for a later pass to add should be a small share of the terms.
constexpr int64_t kLeastTurns = 16;
// Fewer would not repay the pass that adds them.
constexpr int64_t kLeastChunks = 4;
constexpr int64_t kCoalescedChunks = 32;
// The frames that a run computes again for the one before are at most this
// share.
constexpr int64_t kLeastRunReaches = 4;

class Fuser {
 public:
  Fuser(const Schedule& schedule, std::vector<const LooseTask*>& members)
      : schedule_(schedule), graph_(schedule.graph), members_(members) {
    std::set<int> made;
    for (const LooseTask* member : members) made.insert(member->makes);
    // A store comes as soon as it can, so that what it reads is soon done with.
    std::ranges::stable_sort(members, {}, [&](const LooseTask* member) {
      if (member->task.transforms()) return 2 * member->task.node;
      int last = -1;
      for (const Read& read : member->reads) {
        if (made.contains(read.node)) last = std::max(last, read.node);
      }
      return 2 * last + 1;
    });
    for (const LooseTask* member : members) pass_.tasks.push_back(member->task);
  }

  std::optional<Pass> Run(const plan::Target& target, bool speculates) && {
    if (!FindPrecision() || !FindLines()) return std::nullopt;
    for (int index = 0; index < std::ssize(members_); ++index)
      FindProducer(index);
    OrderLines();
    if (!FindSums(target) || !FindOverlap()) return std::nullopt;
    if (!CanShape(schedule_, pass_, target, speculates)) {
      pass_.columns = !pass_.columns;
      if (!CanShape(schedule_, pass_, target, speculates)) return std::nullopt;
    }
    if (pass_.columns && pass_.transforms() && pass_.axes.size() > 1 &&
        !pass_.axes.front().summed) {
      LineAxis& fastest = pass_.axes.front();
      fastest.spare =
          PaddedExtent(fastest.extent,
                       graph_[pass_.tasks.front().node].element_bytes()) -
          fastest.extent;
    }
    return std::move(pass_);
  }

 private:
  // False if its transforms differ in it.
  bool FindPrecision() {
    for (const Task& task : pass_.tasks) {
      if (task.transforms() == pass_.transforms() &&
          plan::Bytes(graph_[task.node].type) == 8)
        pass_.precision = plan::Scalar::kDouble;
    }
    return absl::c_all_of(pass_.tasks, [&](const Task& task) {
      return !task.transforms() || graph_[task.node].type == pass_.precision;
    });
  }

  // The member that makes `node`; -1 if none does.
  int MakerOf(int node) const {
    const auto maker = std::ranges::find(members_, node, &LooseTask::makes);
    return maker == members_.end() ? -1
                                   : static_cast<int>(maker - members_.begin());
  }

  // The axes with several elements that `task` does not transform, the last
  // first.
  std::vector<int> FreeAxes(const Task& task) const {
    const Node& node = graph_[task.node];
    std::vector<int> axes;
    for (int axis = node.rank() - 1; axis >= 0; --axis) {
      if (node.shape[axis] > 1 &&
          (!task.transforms() || !node.Transforms(axis)))
        axes.push_back(axis);
    }
    return axes;
  }

  bool FindLines() {
    std::vector<Task>& tasks = pass_.tasks;
    if (!pass_.transforms()) {
      for (Task& task : tasks) task.lines = FreeAxes(task);
      return absl::c_all_of(members_, [&](const LooseTask* member) {
        return !member->task.transforms() &&
               graph_[member->task.node].shape ==
                   graph_[tasks.front().node].shape &&
               absl::c_all_of(member->reads, [&](const Read& read) {
                 return MakerOf(read.node) < 0;
               });
      });
    }
    std::vector<bool> known(tasks.size());
    known.front() = true;
    tasks.front().lines = FreeAxes(tasks.front());
    // Each round but the last finds the lines of another task.
    for (size_t round = 0; round < tasks.size(); ++round) {
      const std::vector<bool> before = known;
      for (int reader = 0; reader < std::ssize(tasks); ++reader) {
        for (const Read& read : members_[reader]->reads) {
          const int maker = MakerOf(read.node);
          if (maker >= 0 &&
              (!tasks[maker].transforms() || !Join(maker, reader, read, known)))
            return false;
        }
      }
      if (known == before) FindEqualTransform(known);
    }
    return absl::c_count(known, false) == 0 &&
           absl::c_all_of(tasks, [&](const Task& task) {
             return !task.transforms() ||
                    absl::c_is_permutation(task.lines, FreeAxes(task));
           });
  }

  // Gives a transform that reads no other the lines of an equal one.
  void FindEqualTransform(std::vector<bool>& known) {
    std::vector<Task>& tasks = pass_.tasks;
    for (size_t one = 0; one < tasks.size(); ++one) {
      for (size_t other = 0; other < tasks.size(); ++other) {
        if (!known[one] || known[other] ||
            !AreEqualTransforms(graph_, tasks[one], tasks[other]))
          continue;
        tasks[other].lines = tasks[one].lines;
        known[other] = true;
        return;
      }
    }
  }

  // Carries the lines across `read`, from the end where they are `known`.
  bool Join(int maker, int reader, const Read& read, std::vector<bool>& known) {
    std::vector<int>& made = pass_.tasks[maker].lines;
    Task& task = pass_.tasks[reader];
    if (!known[maker] && !known[reader]) return true;
    if (!known[maker]) {
      for (const int axis : task.lines) {
        made.push_back(
            static_cast<int>(absl::c_find(read.sources, Source{axis, true}) -
                             read.sources.begin()));
        if (made.back() == std::ssize(read.sources)) return false;
      }
    }
    std::vector<int> lines;
    for (const int axis : made) {
      if (!read.sources[axis].exact) return false;
      lines.push_back(read.sources[axis].axis);
    }
    if (known[reader] && lines != task.lines) return false;
    task.lines = std::move(lines);
    if (!absl::c_linear_search(task.reads, maker)) task.reads.push_back(maker);
    known[maker] = known[reader] = true;
    return true;
  }

  void FindProducer(int index) {
    Task& task = pass_.tasks[index];
    for (const int read : task.reads) {
      if (!task.transforms() &&
          LocalShape(graph_, pass_.tasks[read]) == LocalShape(graph_, task))
        task.producer = std::max(task.producer, read);
    }
    if (task.producer < 0) return;
    const Task& producer = pass_.tasks[task.producer];
    task.follows =
        absl::c_all_of(members_[index]->reads, [&](const Read& read) {
          return read.node != producer.node ||
                 absl::c_equal(
                     LocalAxes(graph_, producer), LocalAxes(graph_, task),
                     [&](int theirs, int own) {
                       return read.sources[theirs] == Source{own, true};
                     });
        });
  }

  // Each array that the pass moves votes for its fastest axis, by its size.
  void OrderLines() {
    const size_t count = pass_.tasks.front().lines.size();
    // The last is for the local axes.
    std::vector<double> votes(count + 1);
    std::set<int> counted;
    const auto vote = [&](const Task& task, const Read& read) {
      const Node& node = graph_[read.node];
      const std::optional<Place>& place = schedule_.places[read.node];
      const bool own = read.node == task.node &&
                       task.kind != Task::Kind::kOverlap &&
                       !task.place.layout.strides.empty();
      const std::vector<int64_t> strides =
          own     ? task.place.layout.strides
          : place ? place->layout.strides
                  : plan::PackedStrides(node.shape);
      if (counted.insert(read.node).second)
        pass_.bytes +=
            static_cast<double>(node.elements()) * node.element_bytes();
      int fastest = -1;
      for (int axis = 0; axis < node.rank(); ++axis) {
        if (strides[axis] != 0 && read.sources[axis].axis >= 0 &&
            node.shape[axis] > 1 &&
            (fastest < 0 ||
             std::abs(strides[axis]) < std::abs(strides[fastest])))
          fastest = axis;
      }
      if (fastest >= 0)
        votes[absl::c_find(task.lines, read.sources[fastest].axis) -
              task.lines.begin()] +=
            static_cast<double>(node.elements()) * (node.complex ? 2 : 1);
    };
    for (int index = 0; index < std::ssize(members_); ++index) {
      const Task& task = pass_.tasks[index];
      for (const Read& read : members_[index]->reads) {
        if (MakerOf(read.node) < 0) vote(task, read);
      }
      Read itself = {task.node};
      for (int axis = 0; axis < graph_[task.node].rank(); ++axis)
        itself.sources.push_back({axis});
      if (pass_.LastReader(index) == index) vote(task, itself);
    }
    if (count == 0) return;
    const auto first = std::max_element(votes.begin(), votes.end() - 1);
    pass_.columns = *first > votes.back();
    for (Task& task : pass_.tasks) {
      const auto axis = task.lines.begin() + (first - votes.begin());
      std::rotate(task.lines.begin(), axis, axis + 1);
    }
    for (const int axis : pass_.tasks.front().lines)
      pass_.axes.push_back({graph_[pass_.tasks.front().node].shape[axis]});
  }

  bool FindSums(const plan::Target& target) {
    int64_t elements = 1;
    for (int index = 0; index < std::ssize(members_); ++index) {
      Task& task = pass_.tasks[index];
      elements = std::max(elements, plan::Product(LocalShape(graph_, task)));
      const int makes = members_[index]->makes;
      if (!members_[index]->Sums(graph_)) continue;
      if (graph_[makes].elements() == 1) {
        task.kind = Task::Kind::kTotal;
        continue;
      }
      const bool loops = pass_.Count(true) > 1;
      for (size_t line = 0; line < task.lines.size(); ++line) {
        const bool summed =
            absl::c_linear_search(graph_[makes].axes, task.lines[line]);
        if (std::exchange(pass_.axes[line].summed, summed) != summed && loops)
          return false;
        if (summed) task.kind = Task::Kind::kAccumulate;
      }
    }
    const int64_t terms = pass_.Count(true);
    int64_t busy = kUnitElements * target.units / elements / pass_.Count(false);
    if (busy < kLeastChunks) busy = 1;
    const int64_t coalesced = terms > 1 && pass_.axes.front().summed &&
                                      (pass_.columns || !pass_.transforms())
                                  ? kCoalescedChunks
                                  : 1;
    // Powers of two, so that a new batch seldom changes the kernels.
    pass_.chunks =
        terms < 4 * kLeastTurns
            ? 1
            : std::bit_ceil<uint64_t>(std::max(
                  std::min(std::max(busy, coalesced), terms / kLeastTurns),
                  plan::DivideUp(terms, kMostTurns)));
    return true;
  }

  // A pass has one loop, so an overlap-add shares it with no sum.
  bool FindOverlap() {
    const auto task =
        std::ranges::find(pass_.tasks, Task::Kind::kOverlap, &Task::kind);
    if (task == pass_.tasks.end()) return true;
    const Node& overlap = graph_[task->overlap];
    const int64_t length = graph_[task->node].shape[overlap.axis + 1];
    const auto frames = absl::c_find(task->lines, overlap.axis);
    if (frames == task->lines.end() ||
        LocalAxes(graph_, *task) != std::vector{overlap.axis + 1} ||
        overlap.step > length ||
        std::ranges::count_if(pass_.tasks, &Task::sums) > 1)
      return false;
    pass_.axes[frames - task->lines.begin()].summed = true;
    pass_.reach = (length - 1) / overlap.step;
    pass_.chunks =
        plan::DivideUp(pass_.Count(true),
                       std::max(kLeastTurns, kLeastRunReaches * *pass_.reach));
    return true;
  }

  const Schedule& schedule_;
  const Graph& graph_;
  const std::vector<const LooseTask*>& members_;
  Pass pass_;
};

}  // namespace

bool AreEqualTransforms(const Graph& graph, const Task& one,
                        const Task& other) {
  return one.transforms() && other.transforms() &&
         graph[one.node].transform == graph[other.node].transform &&
         graph[one.node].shape == graph[other.node].shape;
}

std::optional<Pass> Fused(const Schedule& schedule,
                          std::vector<const LooseTask*>& members,
                          const plan::Target& target, bool speculates) {
  if (members.size() > kMostTasks) return std::nullopt;
  return Fuser(schedule, members).Run(target, speculates);
}

}  // namespace morpho::graph
