module;

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <map>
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
import morpho.graph.planning.temporaries;
import morpho.graph.rewriting.expressions;
import morpho.graph.rewriting.reuse;

namespace morpho::graph {
namespace {

// An array stays in the cache only beside all else that a pass moves.
constexpr int kArraysInCache = 4;
// Lines this long are moved as well in any order.
constexpr int64_t kLeastLoneElements = 512;
// Runs must save this share of a pass's accesses.
constexpr double kLeastSaving = 0.3;
// And leave each unit so many workgroups.
constexpr int64_t kLeastGroups = 4;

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
  access.steps.resize(graph[task.node].rank());
  for (int axis = 0; axis < std::ssize(read.sources); ++axis) {
    if (read.sources[axis].axis < 0 || graph[read.node].shape[axis] == 1)
      continue;
    int64_t& step = access.steps[read.sources[axis].axis];
    const int64_t own = std::abs(place.layout.strides[axis]);
    step = step == 0 ? own : std::min(step, own);
  }
  return access;
}

class Assembler {
 public:
  Assembler(Schedule& schedule, std::span<const LooseTask> tasks,
            const plan::Target& target, const Settings& settings,
            bool speculates)
      : schedule_(schedule),
        target_(target),
        settings_(settings),
        speculates_(speculates) {
    for (const LooseTask& task : tasks) {
      for (const Read& read : task.reads) readers_[read.node].push_back(&task);
    }
  }

  // Small clusters wait for others to share their launch.
  absl::Status Append(const Cluster& cluster) {
    std::vector<const LooseTask*> joined = waiting_;
    absl::c_copy(cluster.members, std::back_inserter(joined));
    const bool waits = FitsOneWorkgroup(schedule_, cluster.members, target_);
    const auto is_needed = [&](const LooseTask* maker) {
      return absl::c_any_of(cluster.members, [&](const LooseTask* member) {
        return member->Reads(maker->makes);
      });
    };
    if (waits ? !FitsOneWorkgroup(schedule_, joined, target_)
              : absl::c_any_of(waiting_, is_needed))
      MORPHO_RETURN_IF_ERROR(AppendWaiting());
    if (!waits)
      return cluster.planned ? AppendPlanned(cluster.members)
                             : AppendFused(cluster.members);
    absl::c_copy(cluster.members, std::back_inserter(waiting_));
    return absl::OkStatus();
  }

  absl::Status AppendWaiting() {
    return waiting_.empty() ? absl::OkStatus()
                            : AppendFused(std::exchange(waiting_, {}));
  }

 private:
  const Graph& graph() const { return schedule_.graph; }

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
    if (!pass.transforms() && !pass.loops_along_lines) FindRun(pass, members);
    std::vector<const LooseTask*> later;
    for (size_t index = 0; index < members.size(); ++index) {
      Task& task = pass.tasks[index];
      if (!members[index]->Sums(graph()) || task.holds()) continue;
      if (std::optional<LooseTask> rest =
              PlaceSum(pass, task, members[index]->makes))
        later.push_back(&later_sums_.emplace_back(*std::move(rest)));
    }
    AddAccesses(pass, members);
    PutRepeatsTogether(pass);
    schedule_.passes.push_back(std::move(pass));
    if (later.size() > 1 && Fused(schedule_, later, target_, speculates_))
      return Append({later});
    for (const LooseTask* sum : later) MORPHO_RETURN_IF_ERROR(Append({{sum}}));
    return absl::OkStatus();
  }

  void AddAccesses(Pass& pass, std::span<const LooseTask* const> members) {
    for (int index = std::ssize(members) - 1; index >= 0; --index) {
      for (const Read& read : members[index]->reads) {
        const std::optional<Place>& place = schedule_.places[read.node];
        if (place &&
            std::ranges::count(members, read.node, &LooseTask::makes) == 0)
          pass.accesses.push_back(
              AccessOf(graph(), pass.tasks[index], read, *place));
      }
      if (pass.tasks[index].holds()) StoreIfReadLater(pass, index, members);
    }
    for (const Task& task : pass.tasks) {
      if (task.holds()) continue;
      Access& access =
          pass.accesses.emplace_back(Access{task.place.buffer, true});
      for (const int axis : task.lines)
        access.strides.push_back(task.kind == Task::Kind::kStore
                                     ? task.place.layout.strides[axis]
                                     : 0);
    }
  }

  // The loads that the rest of each sector of `read` could have served, unless
  // lanes or a run along `line` take it.
  double WastedLoads(const Task& task, const Read& read, size_t line) const {
    const Place& place = schedule_.places[read.node].value();
    const std::vector<int64_t> strides =
        AccessOf(graph(), task, read, place).strides;
    const int bytes = place.layout.element_bytes();
    return std::abs(strides.front()) * bytes >= kSectorBytes &&
                   std::abs(strides[line]) != 1
               ? kSectorBytes / bytes - 1
               : 0;
  }

  // Gives a thread a run along the axis where that saves the most loads. Its
  // neighbours keep the fastest.
  void FindRun(Pass& pass, std::span<const LooseTask* const> members) const {
    const auto loads = [&](size_t line, int64_t count) {
      double all = 0;
      for (const Task& task : pass.tasks) {
        for (const Read& read : members[&task - pass.tasks.data()]->reads)
          all += WastedLoads(task, read, count > 1 ? line : 0);
        all += LoadsInRun(graph(), task.node, task.lines[line],
                          static_cast<int>(count), [&](int node) {
                            return schedule_.places[node] &&
                                   (!task.defines || node != task.node);
                          });
      }
      return all;
    };
    const auto room = static_cast<int64_t>(std::bit_floor<uint64_t>(
        pass.lines() / (kLeastGroups * kMapThreads * target_.units)));
    const int64_t run = std::min<int64_t>({kMostRun, MostRounds(pass), room});
    if (run < 2 || pass.axes.size() < 2) return;
    const auto stores = static_cast<double>(
        std::ranges::count(pass.tasks, Task::Kind::kStore, &Task::kind));
    double least = (1 - kLeastSaving) * (loads(0, 1) + stores);
    LineAxis* best = nullptr;
    for (size_t line = 1; line < pass.axes.size(); ++line) {
      if (pass.axes[line].summed || pass.axes[line].extent < run) continue;
      const double own = loads(line, run) + stores;
      if (own < std::exchange(least, std::min(least, own)))
        best = &pass.axes[line];
    }
    if (best == nullptr) return;
    best->run = run;
    best->spare = plan::RoundUp(best->extent, run) - best->extent;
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
        !order.empty() &&
        (pass.columns.input || pass.columns.output ||
         plan::Product(LocalShape(graph(), pass.FirstTransform())) <
             kLeastLoneElements);
    std::stable_sort(order.begin() + (keeps_fastest ? 1 : 0), order.end(),
                     [&](int a, int b) { return repeated[a] > repeated[b]; });
    pass.Reorder(order);
  }

  // The axis along which the one transform that reads `held` stores its own
  // result; -1 for the last. Of two that work along it, the first turns the
  // lines, so that the second has rows on both sides.
  int FastestWanted(int held) {
    const std::vector<const LooseTask*>& readers = readers_[held];
    if (!schedule_.uncut.contains(held) || readers.empty() ||
        !absl::c_equal(readers, std::vector(readers.size(), readers.front())))
      return -1;
    const Task& next = readers.front()->task;
    for (const LooseTask* store : readers_[next.node]) {
      if (store->task.kind != Task::Kind::kStore || store->Sums(graph()) ||
          graph()[store->task.node].shape != graph()[held].shape)
        continue;
      const int axis = FastestSource(
          schedule_, WholeOf(graph(), store->task.node), store->task.place);
      if (graph()[held].Transforms(axis) && graph()[next.node].Transforms(axis))
        return axis;
    }
    return -1;
  }

  void StoreIfReadLater(Pass& pass, int index,
                        std::span<const LooseTask* const> members) {
    const Task maker = pass.tasks[index];
    const int held = maker.held();
    std::optional<Place>& place = schedule_.places[held];
    const bool is_output =
        place && schedule_.buffers[place->buffer].role == Buffer::Role::kOutput;
    if (!is_output &&
        absl::c_all_of(readers_[held], [&](const LooseTask* reader) {
          return absl::c_linear_search(members, reader);
        }))
      return;
    const Node& node = graph()[held];
    for (const Task& store : pass.tasks) {
      if (!place && store.kind == Task::Kind::kStore && store.node == held &&
          (schedule_.uncut.contains(held) ? HoldsExactly(store.place, node)
                                          : CanStandIn(store.place, node))) {
        place = store.place;
        return;
      }
    }
    for (Task& task : pass.tasks) {
      for (int& each : task.reads) each += each > index ? 1 : 0;
      task.producer += task.producer > index ? 1 : 0;
    }
    // The planner's kernels leave the padding unwritten, which costs more than
    // it saves unless columns are read.
    const bool pads =
        !schedule_.uncut.contains(held) ||
        absl::c_any_of(readers_[held], [](const LooseTask* reader) {
          return reader->task.transforms();
        });
    if (!place)
      place = AddTemporary(schedule_, node, pads, FastestWanted(held));
    Task store = {.node = held, .place = *place, .lines = maker.lines};
    if (maker.produces()) {
      store.reads = {index};
      store.producer = index;
      store.follows = true;
    }
    pass.tasks.insert(pass.tasks.begin() + index + 1, std::move(store));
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
      partial.shape.back() =
          pass.transforms()
              ? pass.lines()
              : plan::DivideUp(pass.lines(), MapLines(pass, target_));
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
    schedule_.graph.nodes.push_back(std::move(partial));
    const Read read = WholeOf(graph(), std::ssize(graph().nodes) - 1);
    schedule_.places.emplace_back(task.place);
    return LooseTask{{.node = read.node,
                      .reduction = task.reduction,
                      .instructions = WorkOf(graph(), read.node).instructions},
                     sum,
                     {read}};
  }

  Schedule& schedule_;
  const plan::Target& target_;
  const Settings settings_;
  const bool speculates_;
  // The tasks that read each node.
  std::map<int, std::vector<const LooseTask*>> readers_;
  // Those that add partial sums.
  std::deque<LooseTask> later_sums_;
  std::vector<const LooseTask*> waiting_;
};

}  // namespace

absl::Status AssemblePasses(Schedule& schedule,
                            std::span<const LooseTask> tasks,
                            std::span<const Cluster> clusters,
                            const plan::Target& target,
                            const Settings& settings, bool speculates) {
  Assembler assembler(schedule, tasks, target, settings, speculates);
  for (const Cluster& cluster : clusters)
    MORPHO_RETURN_IF_ERROR(assembler.Append(cluster));
  return assembler.AppendWaiting();
}

}  // namespace morpho::graph
