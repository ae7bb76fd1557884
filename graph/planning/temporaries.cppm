// The temporaries of a schedule: what can stand in for one, how its rows lie,
// and where it is in the work buffer.

export module morpho.graph.planning.temporaries;

export import morpho.graph.planning.schedule;

export namespace morpho::graph {

// Whether `place` has the elements of `node` with no rounding; and whether it
// also has rows as a temporary would, so that later passes can read it instead.
bool HoldsExactly(const Place& place, const Node& node);
bool CanStandIn(const Place& place, const Node& node);

// A new temporary for `node`, in row-major order unless another axis is
// `fastest`. If it `pads`, each row then begins a sector.
Place AddTemporary(Schedule& schedule, const Node& node, bool pads = true,
                   int fastest = -1);

// Each takes the first gap that is free for all the sweeps that it lives
// through.
void PlaceTemporaries(Schedule& schedule);

}  // namespace morpho::graph
