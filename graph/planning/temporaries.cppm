// Lays the temporaries of a schedule out in its work buffer.

export module morpho.graph.planning.temporaries;

export import morpho.graph.planning.schedule;

export namespace morpho::graph {

// Each takes the first gap that is free for all the sweeps that it lives
// through.
void PlaceTemporaries(Schedule& schedule);

}  // namespace morpho::graph
