// Interpolation. The points are sorted, so the cells of a workgroup's stay in
// its first cache. That serves a line at a time, so in three dimensions a point
// has a team of threads, which read neighbouring cells; otherwise it has one.

export module morpho.codegen.nonuniform.interpolation;

export import morpho.codegen.nonuniform.scaffold;

export namespace morpho::codegen {

// For a kInterpolate.
GraphKernel GenerateInterpolation(Scaffold& scaffold,
                                  const plan::Target& target);

}  // namespace morpho::codegen
