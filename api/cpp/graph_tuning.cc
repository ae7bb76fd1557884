module;

#include <cstddef>
#include <iterator>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

module morpho.api.cpp.graph_tuning;

import morpho.base.forks;
import morpho.graph.planning.joint_shaping;

namespace morpho::api {

void FollowTunings(std::span<const Tuning> tunings, const plan::Target& target,
                   graph::Schedule& schedule) {
  if (tunings.empty()) return;
  for (graph::Sweep& sweep : schedule.sweeps) {
    const std::string name = runtime::TuningNameOf(schedule, sweep);
    const Tuning* last = nullptr;
    for (const Tuning& tuning : tunings) {
      if (!name.empty() && tuning.fused == name && tuning.target == target.name)
        last = &tuning;
    }
    if (last == nullptr) continue;
    sweep.recipe = last->request.recipe;
    if (!graph::TunedShapingOf(schedule, sweep, target))
      PassOver(last->request, "its shapes do not fit the pass; tune it again");
  }
}

absl::Status TuneIfAsked(const runtime::Executable& executable,
                         const runtime::Arguments& arguments) {
  static const absl::NoDestructor<std::string> path(
      absl::NullSafeStringView(std::getenv("MORPHO_TUNE_INTO")));
  if (path->empty()) return absl::OkStatus();
  runtime::Device& device = executable.device();
  MORPHO_ASSIGN_OR_RETURN(const auto capture,
                          device.CaptureOf(arguments.stream));
  if (capture) return absl::OkStatus();
  static Mutex mutex;
  static absl::NoDestructor<std::set<std::string>> tuned;
  const std::scoped_lock lock(mutex);
  const graph::Schedule& schedule = executable.schedule();
  std::vector<int> sweeps;
  std::vector<std::string> starts;
  for (int sweep = 0; sweep < std::ssize(schedule.sweeps); ++sweep) {
    const std::string name =
        runtime::TuningNameOf(schedule, schedule.sweeps[sweep]);
    const std::string start =
        absl::StrCat(device.target().name, " fused ", name, " = ");
    if (name.empty() || tuned->contains(start) ||
        absl::c_linear_search(starts, start))
      continue;
    sweeps.push_back(sweep);
    starts.push_back(start);
  }
  if (sweeps.empty()) return absl::OkStatus();
  MORPHO_ASSIGN_OR_RETURN(const auto winners,
                          runtime::RaceSweeps(executable, sweeps, arguments));
  MORPHO_ASSIGN_OR_RETURN(std::string text, TuningTextSoFar(*path));
  for (size_t index = 0; index < winners.size(); ++index) {
    const auto& [recipe, seconds, usual_seconds] = winners[index];
    absl::StrAppend(&text, starts[index], absl::StrJoin(recipe, " "), "  # ",
                    TimesComment(seconds, usual_seconds));
  }
  MORPHO_RETURN_IF_ERROR(runtime::ReplaceFile(*path, {text}));
  tuned->insert(starts.begin(), starts.end());
  return absl::OkStatus();
}

}  // namespace morpho::api
