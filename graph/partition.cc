module;

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.graph.partition;

import morpho.graph.division;
import morpho.graph.fusion;
import morpho.graph.planned;
import morpho.graph.special_values;
import morpho.graph.sweeps;
import morpho.graph.tasks;

namespace morpho::graph {
namespace {

// An array stays in the cache only beside all else that a pass moves.
constexpr int kArraysInCache = 4;
// Lines this long are moved as well in any order.
constexpr int64_t kLeastLoneElements = 512;

// The elements that a line of `task` has of `read`, if they are neighbours in
// `home` and the task has as many; otherwise 0.
int64_t RunOf(const Graph& graph, const Task& task, const Read& read,
              const Place& home) {
  int64_t run = 1;
  for (int axis = graph[read.node].rank() - 1; axis >= 0; --axis) {
    const int64_t extent = graph[read.node].shape[axis];
    if (extent == 1 ||
        (read.sources[axis].exact &&
         absl::c_linear_search(task.lines, read.sources[axis].axis)))
      continue;
    if (home.layout.strides[axis] != run) return 0;
    run *= extent;
  }
  const Node& node = graph[task.node];
  int64_t elements =
      (task.transforms() ? graph.OperandOf(node) : node).elements();
  for (const int axis : task.lines) elements /= node.shape[axis];
  return run <= elements ? run : 0;
}

Touch TouchOf(const Graph& graph, const Task& task, const Read& read,
              const Place& home) {
  Touch touch = {.buffer = home.buffer,
                 .place = home,
                 .transforms = task.transforms(),
                 .run = RunOf(graph, task, read, home)};
  for (const int axis : task.lines) {
    const auto own = absl::c_find(read.sources, Source{axis, true});
    touch.strides.push_back(
        own == read.sources.end()
            ? 0
            : home.layout.strides[own - read.sources.begin()]);
  }
  return touch;
}

// `members` with the transforms first, in the order of their nodes.
std::vector<const LooseTask*> TransformsFirst(
    std::vector<const LooseTask*> members) {
  std::ranges::stable_sort(members, {}, [](const LooseTask* member) {
    return member->task.transforms() ? member->task.node : INT_MAX;
  });
  return members;
}

class Partitioner {
 public:
  Partitioner(Schedule divided, const plan::Target& target,
              const Limits& limits, bool hopes)
      : target_(target),
        limits_(limits),
        hopes_(hopes),
        schedule_(std::move(divided)) {
    schedule_.exact = ExactNodes(schedule_.graph);
    tasks_ = TasksOf(schedule_);
    clusters_.resize(tasks_.size());
    absl::c_iota(clusters_, 0);
  }

  absl::StatusOr<Schedule> Run() && {
    // The tasks were found from the outputs back.
    for (int reader = std::ssize(tasks_) - 1; reader >= 0; --reader) {
      if (std::optional<LooseTask> other =
              AsOverlap(schedule_, tasks_[reader])) {
        std::swap(tasks_[reader], *other);
        MergeWithMakers(reader);
        if (MembersOf(clusters_[reader]).size() > 1) continue;
        tasks_[reader] = *std::move(other);
      }
      MergeWithMakers(reader);
    }
    for (int one = 0; one < std::ssize(tasks_); ++one) {
      for (int other = 0; other < one; ++other) {
        // Two chains in one kernel have taken twice as long as apart.
        if ((AreTwins(graph(), tasks_[one].task, tasks_[other].task) &&
             !(IsChain(one) && IsChain(other))) ||
            (ShareAnArray(one, other) && IsMap(one) && IsMap(other)))
          TryToMerge(other, one);
      }
    }
    for (int task = 0; task < std::ssize(tasks_); ++task)
      MORPHO_RETURN_IF_ERROR(Append(clusters_[task]));
    FindSweeps(schedule_, target_, hopes_);
    PlaceTemporaries();
    return std::move(schedule_);
  }

 private:
  const Graph& graph() const { return schedule_.graph; }
  bool IsPlanned(int cluster) const {
    return absl::c_any_of(MembersOf(cluster), [&](const LooseTask* member) {
      return member->task.transforms() &&
             schedule_.uncut.contains(member->task.node);
    });
  }
  bool IsMap(int task) const {
    return !tasks_[task].Sums(graph()) &&
           absl::c_none_of(MembersOf(clusters_[task]),
                           [](const LooseTask* member) {
                             return member->task.transforms();
                           });
  }
  // Whether one transform of its cluster reads another.
  bool IsChain(int task) const {
    const auto is_member = [&](int other) {
      return clusters_[other] == clusters_[task];
    };
    for (int reader = 0; reader < std::ssize(tasks_); ++reader) {
      if (is_member(reader) && tasks_[reader].task.transforms() &&
          absl::c_any_of(MakersFor(reader), is_member))
        return true;
    }
    return false;
  }
  bool ShareAnArray(int one, int other) const {
    return absl::c_any_of(tasks_[one].reads, [&](const Read& read) {
      return tasks_[other].Reads(read.node);
    });
  }

  std::vector<int> MakersFor(int reader) const {
    std::vector<int> makers;
    for (int task = std::ssize(tasks_) - 1; task >= 0; --task) {
      if (tasks_[reader].Reads(tasks_[task].makes)) makers.push_back(task);
    }
    return makers;
  }

  std::vector<const LooseTask*> MembersOf(int cluster) const {
    std::vector<const LooseTask*> members;
    for (size_t task = 0; task < tasks_.size(); ++task) {
      if (clusters_[task] == cluster) members.push_back(&tasks_[task]);
    }
    return members;
  }

  // The other clusters that `cluster` reads from.
  std::set<int> Before(int cluster) const {
    std::set<int> before;
    for (int task = 0; task < std::ssize(tasks_); ++task) {
      if (clusters_[task] != cluster) continue;
      for (const int maker : MakersFor(task)) before.insert(clusters_[maker]);
    }
    before.erase(cluster);
    return before;
  }

  bool WaitsForItself(int cluster) const {
    std::set<int> seen;
    for (std::set<int> pending = Before(cluster); !pending.empty();) {
      const int next = pending.extract(pending.begin()).value();
      if (seen.insert(next).second) pending.merge(Before(next));
    }
    return seen.contains(cluster);
  }

  void TryToMerge(int one, int other) {
    if (clusters_[one] == clusters_[other]) return;
    const std::vector<int> apart = clusters_;
    absl::c_replace(clusters_, apart[other], apart[one]);
    std::vector<const LooseTask*> members = MembersOf(apart[one]);
    if (WaitsForItself(apart[one]) ||
        !(IsPlanned(apart[one])
              ? CanBePlanned(schedule_, tasks_, TransformsFirst(members))
              : Fused(schedule_, members, target_, hopes_).has_value()))
      clusters_ = apart;
  }

  void MergeWithMakers(int reader) {
    for (const int maker : MakersFor(reader)) {
      if (tasks_[maker].task.transforms()) TryToMerge(maker, reader);
    }
  }

  // Appends the pass of `cluster`, after those that it reads from.
  absl::Status Append(int cluster) {
    if (!appended_.insert(cluster).second) return absl::OkStatus();
    for (const int earlier : Before(cluster))
      MORPHO_RETURN_IF_ERROR(Append(earlier));
    std::vector<const LooseTask*> members = MembersOf(cluster);
    return IsPlanned(cluster) ? AppendPlanned(TransformsFirst(members))
                              : AppendFused(std::move(members));
  }

  absl::Status AppendPlanned(const std::vector<const LooseTask*>& members) {
    Pass pass;
    for (const LooseTask* member : members) pass.tasks.push_back(member->task);
    AddTouches(pass, members);
    plan::Target target = target_;
    // With no cache there is no sweep, whose passes would share their
    // parameters.
    if (!hopes_) target.cache_bytes = 1;
    MORPHO_RETURN_IF_ERROR(PlanPass(schedule_, pass, target, limits_));
    schedule_.passes.push_back(std::move(pass));
    return absl::OkStatus();
  }

  absl::Status AppendFused(std::vector<const LooseTask*> members) {
    std::optional<Pass> fused = Fused(schedule_, members, target_, hopes_);
    if (!fused)
      return absl::InternalError("a pass of the graph fits no workgroup");
    Pass pass = *std::move(fused);
    pass.descends = schedule_.passes.size() % 2 == 1;
    std::vector<LooseTask> later_sums;
    for (size_t index = 0; index < members.size(); ++index) {
      if (!members[index]->Sums(graph())) continue;
      if (std::optional<LooseTask> rest =
              PlaceSum(pass, pass.tasks[index], members[index]->makes))
        later_sums.push_back(*std::move(rest));
    }
    AddTouches(pass, members);
    PutRepeatsTogether(pass);
    schedule_.passes.push_back(std::move(pass));
    for (const LooseTask& sum : later_sums)
      MORPHO_RETURN_IF_ERROR(AppendFused({&sum}));
    return absl::OkStatus();
  }

  void AddTouches(Pass& pass, std::span<const LooseTask* const> members) {
    for (int index = std::ssize(members) - 1; index >= 0; --index) {
      for (const Read& read : members[index]->reads) {
        if (const std::optional<Place>& home = schedule_.homes[read.node])
          pass.touches.push_back(
              TouchOf(graph(), pass.tasks[index], read, *home));
      }
      if (pass.tasks[index].transforms())
        StoreIfReadLater(pass, index, members);
    }
    for (const Task& task : pass.tasks) {
      if (task.transforms()) continue;
      Touch& touch = pass.touches.emplace_back(Touch{task.place.buffer, true});
      for (const int axis : task.lines)
        touch.strides.push_back(task.kind == Task::Kind::kStore
                                    ? task.place.layout.strides[axis]
                                    : 0);
    }
  }

  // An array that does not stay in the cache and is broadcast along an axis
  // comes from memory once, if the lines along that axis are taken one after
  // another.
  void PutRepeatsTogether(Pass& pass) const {
    if (!pass.transforms() || pass.Count(true) > 1) return;
    std::vector<int64_t> repeated(pass.axes.size());
    for (const Touch& touch : pass.touches) {
      const int64_t bytes = schedule_.buffers[touch.buffer].bytes();
      for (size_t axis = 0; axis < repeated.size(); ++axis) {
        if (!touch.writes && touch.strides[axis] == 0 &&
            bytes * kArraysInCache > target_.cache_bytes)
          repeated[axis] += bytes;
      }
    }
    std::vector<int> order(repeated.size());
    absl::c_iota(order, 0);
    const bool keeps_fastest =
        !order.empty() && (pass.columns || plan::Product(LocalShape(
                                               graph(), pass.tasks.front())) <
                                               kLeastLoneElements);
    std::stable_sort(order.begin() + (keeps_fastest ? 1 : 0), order.end(),
                     [&](int a, int b) { return repeated[a] > repeated[b]; });
    pass.Reorder(order);
  }

  void StoreIfReadLater(Pass& pass, int index,
                        std::span<const LooseTask* const> members) {
    const Task transform = pass.tasks[index];
    bool read = false;
    for (int task = 0; task < std::ssize(tasks_); ++task)
      read |= tasks_[task].Reads(transform.node) &&
              !absl::c_linear_search(members, &tasks_[task]);
    if (!read) return;
    const Node& node = graph()[transform.node];
    for (Task& store : pass.tasks) {
      const Layout& layout = store.place.layout;
      if (schedule_.uncut.contains(transform.node) && !store.transforms() &&
          store.node == transform.node && layout.scalar == node.type &&
          layout.complex == node.complex) {
        schedule_.homes[transform.node] = store.place;
        return;
      }
    }
    for (Task& task : pass.tasks) {
      for (int& each : task.reads) each += each > index ? 1 : 0;
      task.leader += task.leader > index ? 1 : 0;
    }
    pass.tasks.insert(pass.tasks.begin() + index + 1,
                      {.node = transform.node,
                       .place = schedule_.homes[transform.node].emplace(
                           AddTemporary(schedule_, node)),
                       .lines = transform.lines,
                       .reads = {index},
                       .leader = index,
                       .follows = true});
  }

  // Gives `task` its place. If that has only partial sums, it returns the task
  // that adds them.
  std::optional<LooseTask> PlaceSum(const Pass& pass, Task& task, int sum) {
    Node partial = {.op = Op::kInput,
                    .shape = graph()[task.node].shape,
                    .complex = graph()[sum].complex,
                    .type = graph()[sum].type};
    if (task.kind == Task::Kind::kTotal) {
      partial.shape = graph()[sum].shape;
      // The lines of a workgroup that transforms are not yet known, so it has a
      // number for each.
      partial.shape.back() = pass.transforms()
                                 ? pass.lines()
                                 : plan::DivideUp(pass.lines(), MapLines(pass));
    }
    int64_t chunks = pass.chunks;
    for (size_t line = 0;
         line < task.lines.size() && task.kind == Task::Kind::kAccumulate;
         ++line) {
      if (pass.axes[line].summed)
        partial.shape[task.lines[line]] = std::exchange(chunks, 1);
    }
    if (partial.shape == graph()[sum].shape) {
      task.place = schedule_.homes[sum].value();
      return std::nullopt;
    }
    task.place = AddTemporary(schedule_, partial);
    Read read = {static_cast<int>(graph().nodes.size())};
    for (int axis = 0; axis < partial.rank(); ++axis)
      read.sources.push_back({axis, true});
    schedule_.graph.nodes.push_back(std::move(partial));
    schedule_.homes.emplace_back(task.place);
    return LooseTask{{.node = read.node}, sum, {read}};
  }

  // Each takes the first gap that is free for all the sweeps that it lives
  // through.
  void PlaceTemporaries() {
    std::vector<std::vector<int>> used;
    std::vector<int> last_use(schedule_.buffers.size());
    for (const Sweep& sweep : schedule_.sweeps) {
      std::vector<int>& own = used.emplace_back();
      for (const Pass& pass : schedule_.PassesOf(sweep)) {
        for (const Touch& touch : pass.touches) own.push_back(touch.buffer);
      }
      if (sweep.joint()) own.push_back(sweep.counters);
      for (const int buffer : own) last_use[buffer] = std::ssize(used) - 1;
    }
    std::map<int64_t, int> alive;
    std::set<int> placed;
    for (int sweep = 0; sweep < std::ssize(used); ++sweep) {
      std::erase_if(alive, [&](const auto& entry) {
        return last_use[entry.second] < sweep;
      });
      for (const int number : used[sweep]) {
        Buffer& buffer = schedule_.buffers[number];
        if (buffer.role != Buffer::Role::kTemporary || buffer.end == 0 ||
            !placed.insert(number).second)
          continue;
        for (const auto& [start, other] : alive) {
          if (buffer.number + buffer.end <= start) break;
          buffer.number = plan::RoundUp(start + schedule_.buffers[other].end,
                                        assign::kTemporaryAlignment);
        }
        alive[buffer.number] = number;
        schedule_.work_bytes =
            std::max(schedule_.work_bytes, buffer.number + buffer.end);
      }
    }
  }

  const plan::Target& target_;
  const Limits limits_;
  const bool hopes_;
  Schedule schedule_;
  std::vector<LooseTask> tasks_;
  // For each task, one of those that share its pass.
  std::vector<int> clusters_;
  std::set<int> appended_;
};

}  // namespace

absl::StatusOr<Schedule> Partition(const Graph& graph,
                                   const plan::Target& target,
                                   const Limits& limits, bool hopes) {
  const bool frugal = limits.strategy == assign::Strategy::kMinBuffer;
  // The least is the best.
  const auto rank = [&](const Schedule& schedule, Division division) {
    const bool counts = frugal || schedule.work_bytes > limits.work_bytes;
    return std::tuple(counts ? schedule.work_bytes : 0, CountPasses(schedule),
                      division == Division::kWhole ? schedule.work_bytes : 0);
  };
  std::optional<Schedule> best;
  std::vector<std::pair<Graph, std::set<int>>> tried;
  // Several transforms may have to share a workgroup's LDS, so one axis at a
  // time can take fewer passes than tiles of several.
  for (const Division division :
       {Division::kTiles, Division::kAxes, Division::kWhole}) {
    Schedule divided = Divided(graph, division, target);
    if (absl::c_linear_search(tried, std::pair(divided.graph, divided.uncut)))
      continue;
    tried.emplace_back(divided.graph, divided.uncut);
    absl::StatusOr<Schedule> other =
        Partitioner(std::move(divided), target, limits, hopes).Run();
    if (!best) MORPHO_RETURN_IF_ERROR(other.status());
    if (other.ok() && (!best || rank(*other, division) < rank(*best, division)))
      best = *std::move(other);
    if (CountPasses(best.value()) == 1) break;
  }
  if (best.value().work_bytes > limits.work_bytes)
    return absl::ResourceExhaustedError(absl::StrCat(
        "this graph needs ", best.value().work_bytes,
        " bytes of work memory, but the limit is ", limits.work_bytes));
  return std::move(best).value();
}

}  // namespace morpho::graph
