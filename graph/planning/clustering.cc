module;

#include <algorithm>
#include <climits>
#include <cstddef>
#include <iterator>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.graph.planning.clustering;

import morpho.graph.planning.fusion;
import morpho.graph.planning.planned;

namespace morpho::graph {
namespace {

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
        clusters_(tasks.size()) {
    absl::c_iota(clusters_, 0);
  }

  std::vector<Cluster> Run() && {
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
        if ((AreEqualTransforms(graph(), tasks_[one].task,
                                tasks_[other].task) &&
             !(IsChain(one) && IsChain(other))) ||
            (ShareAnArray(one, other) && IsMap(one) && IsMap(other)))
          TryToMerge(other, one);
      }
    }
    for (const int cluster : clusters_) Append(cluster);
    return std::move(ordered_);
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
              ? CanBePlanned(schedule_, tasks_, TransformsFirst(members),
                             target_)
              : Fused(schedule_, members, target_, speculates_).has_value()))
      clusters_ = apart;
  }

  void MergeWithMakers(int reader) {
    for (const int maker : MakersFor(reader)) {
      if (tasks_[maker].task.transforms()) TryToMerge(maker, reader);
    }
  }

  // Appends `cluster`, after those that it reads from.
  void Append(int cluster) {
    if (!appended_.insert(cluster).second) return;
    for (const int earlier : Before(cluster)) Append(earlier);
    const bool planned = IsPlanned(cluster);
    ordered_.push_back(
        {planned ? TransformsFirst(MembersOf(cluster)) : MembersOf(cluster),
         planned});
  }

  const Schedule& schedule_;
  std::vector<LooseTask>& tasks_;
  const plan::Target& target_;
  const bool speculates_;
  // For each task, one of those that share its pass.
  std::vector<int> clusters_;
  std::set<int> appended_;
  std::vector<Cluster> ordered_;
};

}  // namespace

std::vector<Cluster> ClustersOf(const Schedule& schedule,
                                std::vector<LooseTask>& tasks,
                                const plan::Target& target, bool speculates) {
  return Clusterer(schedule, tasks, target, speculates).Run();
}

}  // namespace morpho::graph
