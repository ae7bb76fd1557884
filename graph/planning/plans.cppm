// The schedules of plans, convolutions and groups, which have no expressions.
// Each is the planner's passes, in the buffers of a schedule.

module;

#include <cstdint>
#include <vector>

export module morpho.graph.planning.plans;

export import morpho.assign.families;
export import morpho.graph.planning.schedule;

export namespace morpho::graph {

// Makes `pass` run `planned`, and gives that a work buffer in `schedule`.
void Adopt(Planned planned, Schedule& schedule, Pass& pass);

// Its inputs are the planes of the plan's, and then a convolution's spectrum.
Schedule ScheduleOf(assign::Plan plan);

// How the two plans of a convolution are joined.
struct Filtering {
  // From the filter's element zero to that of its plan, in real numbers.
  int64_t offset = 0;
  double scale = 1;
  bool conjugates_signal = false;
  bool conjugates_filter = false;
};

// Its inputs are the signal and the filter, whose spectrum is a temporary.
Schedule ScheduleOf(assign::Plan signal, assign::Plan filter,
                    const Filtering& filtering);

// `own_plans` has the plan of each unshared member.
Schedule ScheduleOf(assign::GroupPlan group,
                    std::vector<assign::Plan> own_plans);

}  // namespace morpho::graph
