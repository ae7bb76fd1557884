// The kernels of a radix sort, and of a search in its result.

export module morpho.codegen.nonuniform.sorting;

export import morpho.codegen.nonuniform.scaffold;

export namespace morpho::codegen {

// For a kScan, a kSearch, a kCount and a kPartition.
GraphKernel GenerateScan(Scaffold& scaffold, const plan::Target& target);
GraphKernel GenerateSearch(Scaffold& scaffold, const plan::Target& target);
GraphKernel GenerateCount(Scaffold& scaffold, const plan::Target& target);
GraphKernel GeneratePartition(Scaffold& scaffold, const plan::Target& target);

}  // namespace morpho::codegen
