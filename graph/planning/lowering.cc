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
import morpho.graph.special_values;
import morpho.graph.planning.sweeps;
import morpho.graph.planning.temporaries;

namespace morpho::graph {
namespace {

// The steps after division.
absl::StatusOr<Schedule> Finish(Schedule schedule, const plan::Target& target,
                                const Settings& settings, bool speculates) {
  schedule.exact = ExactNodes(schedule.graph);
  std::vector<LooseTask> tasks = TasksOf(schedule);
  const std::vector<Cluster> clusters =
      ClustersOf(schedule, tasks, target, speculates);
  MORPHO_RETURN_IF_ERROR(
      AssemblePasses(schedule, tasks, clusters, target, settings, speculates));
  FindSweeps(schedule, target, speculates);
  PlaceTemporaries(schedule);
  return schedule;
}

}  // namespace

absl::StatusOr<Schedule> Lower(const Graph& graph, const plan::Target& target,
                               const Settings& settings, bool speculates) {
  const bool frugal = settings.strategy == assign::Strategy::kMinBuffer;
  // The least is the best.
  const auto rank = [&](const Schedule& schedule, Division division) {
    const bool counts = frugal || schedule.work_bytes > settings.work_bytes;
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
        Finish(std::move(divided), target, settings, speculates);
    if (!best) MORPHO_RETURN_IF_ERROR(other.status());
    if (other.ok() && (!best || rank(*other, division) < rank(*best, division)))
      best = *std::move(other);
    if (CountPasses(best.value()) == 1) break;
  }
  if (best.value().work_bytes > settings.work_bytes)
    return absl::ResourceExhaustedError(absl::StrCat(
        "this graph needs ", best.value().work_bytes,
        " bytes of work memory, but the limit is ", settings.work_bytes));
  return std::move(best).value();
}

}  // namespace morpho::graph
