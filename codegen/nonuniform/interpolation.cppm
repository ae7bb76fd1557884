// Interpolation, with a thread for each point. Those are sorted, so the cells
// of a workgroup's points stay in its first cache.

export module morpho.codegen.nonuniform.interpolation;

export import morpho.codegen.nonuniform.scaffold;

export namespace morpho::codegen {

// For a kInterpolate.
GraphKernel GenerateInterpolation(Scaffold& scaffold,
                                  const plan::Target& target);

}  // namespace morpho::codegen
