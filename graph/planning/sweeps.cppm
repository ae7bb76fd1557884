// Takes successive passes through the cache, a slice at a time, as plans do. A
// slice is all lines that agree along some axes, across which none of the
// passes mixes anything.

export module morpho.graph.planning.sweeps;

export import morpho.graph.planning.schedule;

export namespace morpho::graph {

// Gives `schedule`, whose temporaries have no places yet, its sweeps. Unless it
// `joins` passes, each is a sweep of its own.
void FindSweeps(Schedule& schedule, const plan::Target& target, bool joins);

}  // namespace morpho::graph
