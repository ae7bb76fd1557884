module;

#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.graph.planning.lowering;

import morpho.graph.planning.assembly;
import morpho.graph.planning.division;
import morpho.graph.planning.sweeps;
import morpho.graph.planning.temporaries;
import morpho.graph.rewriting.cropping;
import morpho.graph.rewriting.expansion;
import morpho.graph.rewriting.expressions;
import morpho.graph.rewriting.linearity;
import morpho.graph.rewriting.prices;
import morpho.graph.rewriting.pruning;
import morpho.graph.rewriting.splitting;
import morpho.graph.rewriting.symmetry;
import morpho.graph.special_values;

namespace morpho::graph {
namespace {

// Fewer passes win, unless they cost this many times as much.
constexpr double kMostCost = 1.25;

// The steps after division.
absl::StatusOr<Schedule> Finish(Schedule schedule, const plan::Target& target,
                                const Settings& settings, bool speculates) {
  schedule.exact = ExactNodes(schedule.graph);
  std::vector<LooseTask> tasks = TasksOf(schedule, target);
  const std::vector<Cluster> clusters =
      ClustersOf(schedule, tasks, target, speculates);
  MORPHO_RETURN_IF_ERROR(
      AssemblePasses(schedule, tasks, clusters, target, settings, speculates));
  FindSweeps(schedule, target, speculates);
  PlaceTemporaries(schedule);
  return schedule;
}

// Makes `other` the `best` if it is better. Where all else is equal, less work
// memory wins if it goes `by_memory`; and an error wins only against another.
void KeepBetter(absl::StatusOr<Schedule>& best, absl::StatusOr<Schedule> other,
                const plan::Target& target, const Settings& settings,
                bool by_memory) {
  const auto rank = [&](const Schedule& own, const Schedule& rival) {
    const bool counts = settings.strategy == assign::Strategy::kMinBuffer ||
                        own.work_bytes > settings.work_bytes;
    return std::tuple(counts ? own.work_bytes : 0,
                      CostOf(own, target) > kMostCost * CostOf(rival, target),
                      CountPasses(own), by_memory ? own.work_bytes : 0);
  };
  if (!best.ok() || (other.ok() && rank(*other, *best) < rank(*best, *other)))
    best = std::move(other);
}

// Several transforms may have to share a workgroup's LDS, so one axis at a time
// can take fewer passes than tiles of several. A tile may also leave no
// registers for its expression, and then only the planner has a schedule.
absl::StatusOr<Schedule> BestDivision(const Graph& graph,
                                      const plan::Target& target,
                                      const Settings& settings,
                                      bool speculates) {
  absl::StatusOr<Schedule> best;
  std::vector<std::pair<Graph, std::set<int>>> tried;
  for (const Division division : {Division::kTiles, Division::kAxes,
                                  Division::kFewest, Division::kWhole}) {
    Schedule divided = Divided(graph, division, target);
    if (absl::c_linear_search(tried, std::pair(divided.graph, divided.uncut)))
      continue;
    tried.emplace_back(divided.graph, divided.uncut);
    KeepBetter(best, Finish(std::move(divided), target, settings, speculates),
               target, settings, division >= Division::kFewest);
    if (best.ok() && CountPasses(*best) == 1) break;
  }
  return best;
}

}  // namespace

double CostOf(const Schedule& schedule, const plan::Target& target) {
  double bytes = LaunchBytes(target) * CountPasses(schedule);
  for (const Pass& pass : schedule.passes) {
    std::set<std::pair<int, bool>> moved;
    // A plan's own work buffer is counted with its passes.
    if (pass.planned)
      moved.emplace(pass.planned->arrays[kPlanWork].value().buffer, true);
    for (const Access& access : pass.accesses) {
      if (moved.emplace(access.buffer, access.writes).second)
        bytes += static_cast<double>(schedule.buffers[access.buffer].bytes());
    }
    for (const Task& task : pass.tasks) {
      const Node& node = schedule.graph[task.node];
      const auto elements = static_cast<double>(node.elements());
      bytes += InstructionBytes(target) * elements *
               (task.instructions +
                (task.transforms() ? InstructionsOf(node.transform) : 0));
      if (const auto& planned = pass.planned;
          planned && &task == pass.tasks.data())
        bytes += 2 * elements * node.element_bytes() *
                 static_cast<double>(planned->plan.passes.size() - 1);
    }
  }
  return bytes;
}

absl::StatusOr<Schedule> Lower(const Graph& graph, const plan::Target& target,
                               const Settings& settings, bool speculates) {
  MORPHO_ASSIGN_OR_RETURN(const Graph expanded, Expanded(graph));
  std::vector forms = {Cropped(Merged(expanded))};
  if (const std::optional<Graph> halved = Halved(forms.front()))
    forms.insert(forms.begin(), Cropped(*halved));
  absl::StatusOr<Schedule> best;
  for (const Graph& form : forms)
    KeepBetter(
        best,
        BestDivision(Split(Pruned(form), target), target, settings, speculates),
        target, settings, /*by_memory=*/false);
  if (best.ok() && best->work_bytes > settings.work_bytes)
    return absl::ResourceExhaustedError(absl::StrCat(
        "this graph needs ", best->work_bytes,
        " bytes of work memory, but the limit is ", settings.work_bytes));
  return best;
}

}  // namespace morpho::graph
