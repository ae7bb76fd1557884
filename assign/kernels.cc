module;

#include <algorithm>
#include <cstdint>
#include <vector>

module morpho.assign.kernels;

namespace morpho::assign {
namespace {

// A relay has a round for each slice, and more while its last passes catch up.
int64_t Rounds(const Sweep& sweep) {
  return sweep.lag == 0 ? 1 : sweep.slices + (sweep.pass_count - 1) * sweep.lag;
}

}  // namespace

std::vector<Stretch> KernelsOf(const Schedule& schedule) {
  std::vector<Stretch> stretches;
  for (const Sweep& sweep : schedule.sweeps) {
    const int count = sweep.lag > 0 ? sweep.pass_count : 1;
    for (int done = 0; done < sweep.pass_count; done += count) {
      stretches.push_back({sweep, sweep.first_pass + done, count});
    }
  }
  return stretches;
}

int64_t GroupCount(const Schedule& schedule, const Stretch& stretch) {
  int64_t groups = 0;
  for (int leg = 0; leg < stretch.pass_count; ++leg) {
    groups += plan::GroupCount(schedule.passes[stretch.first_pass + leg].kernel,
                               stretch.sweep.slab);
  }
  return groups * Rounds(stretch.sweep);
}

int64_t MaxGroups(const plan::Kernel& kernel, const plan::Target& target) {
  return std::min(target.max_launch_groups,
                  target.max_launch_threads / kernel.threads);
}

std::vector<plan::Team> TeamsFor(const Schedule& schedule,
                                 const Stretch& stretch,
                                 const plan::Target& target, int count) {
  std::vector<plan::Route> routes;
  routes.reserve(stretch.pass_count);
  for (int leg = 0; leg < stretch.pass_count; ++leg) {
    routes.push_back(schedule.passes[stretch.first_pass + leg].route);
  }
  std::vector<plan::Team> teams = plan::BestTeams(routes, target, count);
  if (stretch.sweep.lag == 0) return teams;
  // A relay cannot be cut into several launches.
  std::erase_if(teams, [&](const plan::Team& team) {
    double groups = 0;
    for (const plan::Shape& shape : team.shapes) groups += shape.work.groups;
    const int64_t most =
        MaxGroups({.threads = team.shapes.front().work.threads}, target);
    return groups / static_cast<double>(stretch.sweep.slices) *
               static_cast<double>(Rounds(stretch.sweep)) >
           static_cast<double>(most);
  });
  return teams;
}

void Adopt(const plan::Team& team, const Stretch& stretch,
           const plan::Target& target, Schedule& schedule) {
  for (int leg = 0; leg < stretch.pass_count; ++leg) {
    ScheduledPass& pass = schedule.passes[stretch.first_pass + leg];
    pass.shape = team.shapes[leg];
    pass.kernel = plan::MakeKernel(pass.route, pass.shape, target);
  }
  schedule.cycles = 0;
  for (const Sweep& sweep : schedule.sweeps) {
    const double launches = sweep.lag > 0 ? 1
                                          : static_cast<double>(sweep.slices) /
                                                static_cast<double>(sweep.slab);
    for (int leg = 0; leg < sweep.pass_count; ++leg) {
      schedule.cycles +=
          launches * schedule.passes[sweep.first_pass + leg].shape.cycles;
    }
  }
}

bool ShapeKernels(Schedule& schedule, const plan::Target& target) {
  for (const Stretch& stretch : KernelsOf(schedule)) {
    const std::vector<plan::Team> teams =
        TeamsFor(schedule, stretch, target, 1);
    if (teams.empty()) return false;
    Adopt(teams.front(), stretch, target, schedule);
  }
  return true;
}

Schedule Reshaped(Schedule schedule, const plan::Target& target, int rank) {
  for (const Stretch& stretch : KernelsOf(schedule)) {
    const std::vector<plan::Team> teams =
        TeamsFor(schedule, stretch, target, rank + 1);
    if (!teams.empty()) Adopt(teams.back(), stretch, target, schedule);
  }
  return schedule;
}

}  // namespace morpho::assign
