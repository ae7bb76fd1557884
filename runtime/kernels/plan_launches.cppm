// The launches of the planner's passes.

module;

export module morpho.runtime.kernels.plan_launches;

export import morpho.runtime.kernels.launches;
import morpho.assign;
import morpho.graph.planning.schedule;
import morpho.plan;
import morpho.runtime.device;

export namespace morpho::runtime {

// Those of `planned`, in the buffers of `schedule` and with no tables yet.
// Kernels are numbered as by assign::KernelsOf().
Launches LaunchesOf(const graph::Schedule& schedule,
                    const graph::Planned& planned);

// The same in the schedule of `plan` alone.
Launches LaunchesOf(assign::Plan plan);

}  // namespace morpho::runtime
