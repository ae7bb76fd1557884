module;

#include <algorithm>
#include <climits>
#include <cstddef>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"

module morpho.graph.planning.clustering;

import morpho.base.depth_first;
import morpho.graph.planning.fusion;
import morpho.graph.planning.planned;

namespace morpho::graph {
namespace {

// A task tries to join so many of the nearest that are like it.
constexpr size_t kMostTries = 8;
// Two tasks with more clusters between them stay apart, which keeps the time of
// planning linear.
constexpr size_t kMostBetween = 128;

// `members` with the transforms first, in the order of their nodes.
std::vector<const LooseTask*> TransformsFirst(
    std::vector<const LooseTask*> members) {
  std::ranges::stable_sort(members, {}, [](const LooseTask* member) {
    return member->task.transforms() ? member->task.node : INT_MAX;
  });
  return members;
}

class Clusterer {
 public:
  Clusterer(const Schedule& schedule, std::vector<LooseTask>& tasks,
            const plan::Target& target, bool speculates)
      : schedule_(schedule),
        tasks_(tasks),
        target_(target),
        speculates_(speculates),
        clusters_(tasks.size()),
        members_(tasks.size()),
        makers_(tasks.size()),
        readers_(tasks.size()),
        levels_(tasks.size()) {
    std::multimap<int, int> by_node;
    for (int task = 0; task < std::ssize(tasks); ++task) {
      clusters_[task] = task;
      members_[task] = {task};
      by_node.emplace(tasks[task].makes, task);
    }
    for (int task = 0; task < std::ssize(tasks); ++task) {
      for (const Read& read : tasks[task].reads) {
        for (auto [each, end] = by_node.equal_range(read.node); each != end;
             ++each) {
          makers_[task].insert(each->second);
          readers_[each->second].insert(task);
        }
      }
    }
    int level = 0;
    for (const int task : From(clusters_)) levels_[task] = level++;
  }

  std::vector<Cluster> Run() && {
    // The tasks were found from the outputs back.
    for (int reader = std::ssize(tasks_) - 1; reader >= 0; --reader) {
      if (std::optional<LooseTask> other =
              AsOverlap(schedule_, tasks_[reader])) {
        std::swap(tasks_[reader], *other);
        MergeWithMakers(reader);
        if (members_[clusters_[reader]].size() > 1) continue;
        tasks_[reader] = *std::move(other);
      }
      MergeWithMakers(reader);
    }
    MergeEqualTransforms();
    MergeAcrossStores();
    MergeUsersOfOneArray();
    std::vector<Cluster> ordered;
    for (const int cluster : From(clusters_)) {
      const bool planned = IsPlanned(members_[cluster]);
      ordered.push_back({TasksOf(members_[cluster], planned), planned});
    }
    return ordered;
  }

 private:
  bool Transforms(int task) const { return tasks_[task].task.transforms(); }

  bool IsPlanned(std::span<const int> members) const {
    return absl::c_any_of(members, [&](int member) {
      return Transforms(member) &&
             schedule_.uncut.contains(tasks_[member].task.node);
    });
  }

  // Whether its cluster has no transform.
  bool IsMap(int task) const {
    return absl::c_none_of(members_[clusters_[task]],
                           [&](int member) { return Transforms(member); });
  }

  // Whether one transform of its cluster reads another.
  bool IsChain(int task) const {
    return absl::c_any_of(members_[clusters_[task]], [&](int reader) {
      return Transforms(reader) &&
             absl::c_any_of(makers_[reader], [&](int maker) {
               return Transforms(maker) && clusters_[maker] == clusters_[task];
             });
    });
  }

  std::vector<const LooseTask*> TasksOf(std::span<const int> members,
                                        bool planned) const {
    std::vector<const LooseTask*> tasks;
    for (const int member : members) tasks.push_back(&tasks_[member]);
    return planned ? TransformsFirst(std::move(tasks)) : tasks;
  }

  // The other clusters that `cluster` reads from, rising.
  std::vector<int> Before(int cluster) const {
    std::set<int> before;
    for (const int member : members_[cluster]) {
      for (const int maker : makers_[member]) before.insert(clusters_[maker]);
    }
    before.erase(cluster);
    return {before.begin(), before.end()};
  }

  // `clusters` and all that they wait for, each after those that it reads.
  std::vector<int> From(std::span<const int> clusters) const {
    return DepthFirst(std::ssize(tasks_), clusters,
                      std::bind_front(&Clusterer::Before, this));
  }

  // Whether the cluster `one` may wait for `other` by way of a third.
  bool MayWaitFor(int one, int other) const {
    absl::flat_hash_set<int> seen;
    std::vector<int> pending = Before(one);
    std::erase(pending, other);
    while (!pending.empty() && pending.back() != other &&
           seen.size() < kMostBetween) {
      const int next = pending.back();
      pending.pop_back();
      if (levels_[next] <= levels_[other] || !seen.insert(next).second)
        continue;
      for (const int member : members_[next]) {
        for (const int maker : makers_[member])
          pending.push_back(clusters_[maker]);
      }
    }
    return !pending.empty();
  }

  // Puts whatever waits for `cluster` above it again.
  void RaiseReaders(int cluster) {
    for (std::vector pending = {cluster}; !pending.empty();) {
      const int maker = pending.back();
      pending.pop_back();
      for (const int member : members_[maker]) {
        for (const int task : readers_[member]) {
          const int reader = clusters_[task];
          if (reader == maker || levels_[reader] > levels_[maker]) continue;
          levels_[reader] = levels_[maker] + 1;
          pending.push_back(reader);
        }
      }
    }
  }

  // Of the clusters of two tasks.
  bool TryToMerge(int one, int other) {
    one = clusters_[one];
    other = clusters_[other];
    if (one == other) return false;
    std::vector<int> members;
    absl::c_merge(members_[one], members_[other], std::back_inserter(members));
    const bool planned = IsPlanned(members);
    std::vector<const LooseTask*> tasks = TasksOf(members, planned);
    if (MayWaitFor(one, other) || MayWaitFor(other, one) ||
        !(planned ? CanBePlanned(
                        schedule_, tasks,
                        std::ssize(readers_[tasks.front() - tasks_.data()]),
                        target_)
                  : Fused(schedule_, tasks, target_, speculates_).has_value()))
      return false;
    for (const int member : std::exchange(members_[other], {}))
      clusters_[member] = one;
    members_[one] = std::move(members);
    levels_[one] = std::max(levels_[one], levels_[other]);
    RaiseReaders(one);
    return true;
  }

  // Transforms come first, from the earliest. Of two reductions the later may
  // read the other, and then stands between that and the reader.
  void MergeWithMakers(int reader) {
    const auto merge_with_transforms = [&] {
      for (const int maker : std::views::reverse(makers_[reader])) {
        if (Transforms(maker)) TryToMerge(maker, reader);
      }
    };
    merge_with_transforms();
    bool merged = false;
    for (const int maker : makers_[reader])
      merged |=
          tasks_[maker].Sums(schedule_.graph) && TryToMerge(maker, reader);
    if (merged) merge_with_transforms();
  }

  void MergeEqualTransforms() {
    std::vector<std::vector<int>> kinds;
    for (int task = 0; task < std::ssize(tasks_); ++task) {
      if (!Transforms(task)) continue;
      const auto kind =
          absl::c_find_if(kinds, [&](const std::vector<int>& each) {
            return AreEqualTransforms(
                schedule_.graph, tasks_[each.front()].task, tasks_[task].task);
          });
      std::vector<int>& equals =
          kind == kinds.end() ? kinds.emplace_back() : *kind;
      for (const int other : Nearest(equals)) {
        // Two chains in one kernel have taken twice as long as apart.
        if (!IsChain(task) || !IsChain(other)) TryToMerge(other, task);
      }
      equals.push_back(task);
    }
  }

  // Only whole clusters meet here, so that a chain too long for one pass is
  // still cut where one array carries it.
  void MergeAcrossStores() {
    for (int maker = std::ssize(tasks_) - 1; maker >= 0; --maker) {
      if (!tasks_[maker].StoresWhole(schedule_.graph) || IsMap(maker) ||
          IsPlanned(members_[clusters_[maker]]))
        continue;
      for (const int reader : std::views::reverse(readers_[maker])) {
        if (!IsPlanned(members_[clusters_[reader]])) TryToMerge(maker, reader);
      }
    }
  }

  void MergeUsersOfOneArray() {
    // A buffer that is written, or a node that is read.
    enum class Use { kWrites, kReads };
    std::map<std::pair<Use, int>, std::vector<int>> users;
    for (int task = 0; task < std::ssize(tasks_); ++task) {
      if (!IsMap(task)) continue;
      std::set<std::pair<Use, int>> arrays;
      for (const Read& read : tasks_[task].reads)
        arrays.emplace(Use::kReads, read.node);
      // Those that read nothing can share a launch too.
      if (arrays.empty()) arrays.emplace(Use::kReads, -1);
      // The parts of an array may share its sectors.
      if (!tasks_[task].Sums(schedule_.graph))
        arrays.emplace(Use::kWrites, tasks_[task].task.place.buffer);
      for (const auto& array : arrays) {
        std::vector<int>& others = users[array];
        for (const int other : Nearest(others)) TryToMerge(other, task);
        others.push_back(task);
      }
    }
  }

  static std::span<const int> Nearest(std::span<const int> tasks) {
    return tasks.last(std::min(tasks.size(), kMostTries));
  }

  const Schedule& schedule_;
  std::vector<LooseTask>& tasks_;
  const plan::Target& target_;
  const bool speculates_;
  // For each task, one of those that share its pass; and for that one, all of
  // them.
  std::vector<int> clusters_;
  std::vector<std::vector<int>> members_;
  // For each task, those whose results it reads, and those that read its own.
  std::vector<std::set<int>> makers_;
  std::vector<std::set<int>> readers_;
  // For each cluster, a number above those of the clusters that it reads.
  std::vector<int> levels_;
};

}  // namespace

std::vector<Cluster> ClustersOf(const Schedule& schedule,
                                std::vector<LooseTask>& tasks,
                                const plan::Target& target, bool speculates) {
  return Clusterer(schedule, tasks, target, speculates).Run();
}

}  // namespace morpho::graph
