// Spreading, with no atomics and no grid to clear.
//
// A workgroup owns a tile, and goes along its slowest axis a slab of bins at a
// time. Each thread has one place across the tile, and keeps in registers the
// sums of the cells along it that the slab's points can reach. Those points are
// taken in rounds: each thread works out one's weights, and puts them in LDS
// among zeros, where the cells that it misses have theirs. Then all threads add
// all points. If the tile is narrower than the workgroup, teams of threads take
// turns, and add their sums up after each slab.
//
// A crowded tile has helpers in a launch before, which take turns at its
// rounds.

export module morpho.codegen.nonuniform.spreading;

export import morpho.codegen.nonuniform.scaffold;

export namespace morpho::codegen {

// For a kSpread, or the kShares of its helpers.
GraphKernel GenerateSpreading(Scaffold& scaffold, const plan::Target& target);

}  // namespace morpho::codegen
