module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "base/status_macros.h"

module morpho.graph.planning.assembly;

import morpho.graph.planning.fusion;
import morpho.graph.planning.planned;

namespace morpho::graph {
namespace {

// An array stays in the cache only beside all else that a pass moves.
constexpr int kArraysInCache = 4;
// Lines this long are moved as well in any order.
constexpr int64_t kLeastLoneElements = 512;

// The elements that a line of `task` has of `read`, if they are neighbours in
// `place` and the task has as many; otherwise 0.
int64_t RunOf(const Graph& graph, const Task& task, const Read& read,
              const Place& place) {
  int64_t run = 1;
  for (int axis = graph[read.node].rank() - 1; axis >= 0; --axis) {
    const int64_t extent = graph[read.node].shape[axis];
    if (extent == 1 ||
        (read.sources[axis].exact &&
         absl::c_linear_search(task.lines, read.sources[axis].axis)))
      continue;
    if (place.layout.strides[axis] != run) return 0;
    run *= extent;
  }
  const Node& node = graph[task.node];
  int64_t elements =
      (task.transforms() ? graph.OperandOf(node) : node).elements();
  for (const int axis : task.lines) elements /= node.shape[axis];
  return run <= elements ? run : 0;
}

Access AccessOf(const Graph& graph, const Task& task, const Read& read,
                const Place& place) {
  Access access = {.buffer = place.buffer,
                   .place = place,
                   .transforms = task.transforms(),
                   .run = RunOf(graph, task, read, place)};
  for (const int axis : task.lines) {
    const auto own = absl::c_find(read.sources, Source{axis, true});
    access.strides.push_back(
        own == read.sources.end()
            ? 0
            : place.layout.strides[own - read.sources.begin()]);
  }
  return access;
}

class Assembler {
 public:
  Assembler(Schedule& schedule, std::span<const LooseTask> tasks,
            const plan::Target& target, const Settings& settings,
            bool speculates)
      : schedule_(schedule),
        tasks_(tasks),
        target_(target),
        settings_(settings),
        speculates_(speculates) {}

  absl::Status AppendPlanned(const std::vector<const LooseTask*>& members) {
    Pass pass;
    for (const LooseTask* member : members) pass.tasks.push_back(member->task);
    AddAccesses(pass, members);
    plan::Target target = target_;
    // With no cache there is no sweep, whose passes would share their
    // parameters.
    if (!speculates_) target.cache_bytes = 1;
    MORPHO_RETURN_IF_ERROR(PlanPass(schedule_, pass, target, settings_));
    schedule_.passes.push_back(std::move(pass));
    return absl::OkStatus();
  }

  absl::Status AppendFused(std::vector<const LooseTask*> members) {
    std::optional<Pass> fused = Fused(schedule_, members, target_, speculates_);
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
    AddAccesses(pass, members);
    PutRepeatsTogether(pass);
    schedule_.passes.push_back(std::move(pass));
    for (const LooseTask& sum : later_sums)
      MORPHO_RETURN_IF_ERROR(AppendFused({&sum}));
    return absl::OkStatus();
  }

 private:
  const Graph& graph() const { return schedule_.graph; }

  void AddAccesses(Pass& pass, std::span<const LooseTask* const> members) {
    for (int index = std::ssize(members) - 1; index >= 0; --index) {
      for (const Read& read : members[index]->reads) {
        if (const std::optional<Place>& place = schedule_.places[read.node])
          pass.accesses.push_back(
              AccessOf(graph(), pass.tasks[index], read, *place));
      }
      if (pass.tasks[index].transforms())
        StoreIfReadLater(pass, index, members);
    }
    for (const Task& task : pass.tasks) {
      if (task.transforms()) continue;
      Access& access =
          pass.accesses.emplace_back(Access{task.place.buffer, true});
      for (const int axis : task.lines)
        access.strides.push_back(task.kind == Task::Kind::kStore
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
    for (const Access& access : pass.accesses) {
      const int64_t bytes = schedule_.buffers[access.buffer].bytes();
      for (size_t axis = 0; axis < repeated.size(); ++axis) {
        if (!access.writes && access.strides[axis] == 0 &&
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
        schedule_.places[transform.node] = store.place;
        return;
      }
    }
    for (Task& task : pass.tasks) {
      for (int& each : task.reads) each += each > index ? 1 : 0;
      task.producer += task.producer > index ? 1 : 0;
    }
    pass.tasks.insert(pass.tasks.begin() + index + 1,
                      {.node = transform.node,
                       .place = schedule_.places[transform.node].emplace(
                           AddTemporary(schedule_, node)),
                       .lines = transform.lines,
                       .reads = {index},
                       .producer = index,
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
      task.place = schedule_.places[sum].value();
      return std::nullopt;
    }
    task.place = AddTemporary(schedule_, partial);
    Read read = {static_cast<int>(graph().nodes.size())};
    for (int axis = 0; axis < partial.rank(); ++axis)
      read.sources.push_back({axis, true});
    schedule_.graph.nodes.push_back(std::move(partial));
    schedule_.places.emplace_back(task.place);
    return LooseTask{{.node = read.node}, sum, {read}};
  }

  Schedule& schedule_;
  const std::span<const LooseTask> tasks_;
  const plan::Target& target_;
  const Settings settings_;
  const bool speculates_;
};

}  // namespace

absl::Status AssemblePasses(Schedule& schedule,
                            std::span<const LooseTask> tasks,
                            std::span<const Cluster> clusters,
                            const plan::Target& target,
                            const Settings& settings, bool speculates) {
  Assembler assembler(schedule, tasks, target, settings, speculates);
  for (const auto& [members, planned] : clusters)
    MORPHO_RETURN_IF_ERROR(planned ? assembler.AppendPlanned(members)
                                   : assembler.AppendFused(members));
  return absl::OkStatus();
}

}  // namespace morpho::graph
