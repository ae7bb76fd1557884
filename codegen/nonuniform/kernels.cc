module morpho.codegen.nonuniform.kernels;

import morpho.codegen.nonuniform.interpolation;
import morpho.codegen.nonuniform.sorting;
import morpho.codegen.nonuniform.spreading;

namespace morpho::codegen {

GraphKernel GenerateOwnKernel(const graph::Schedule& schedule,
                              const graph::Pass& pass,
                              const plan::Target& target, bool aligned) {
  Scaffold scaffold(schedule, pass, aligned);
  switch (scaffold.node.op) {
    case graph::Op::kScan:
      return GenerateScan(scaffold, target);
    case graph::Op::kSearch:
      return GenerateSearch(scaffold, target);
    case graph::Op::kCount:
      return GenerateCount(scaffold, target);
    case graph::Op::kPartition:
      return GeneratePartition(scaffold, target);
    case graph::Op::kInterpolate:
      return GenerateInterpolation(scaffold, target);
    default:
      return GenerateSpreading(scaffold, target);
  }
}

}  // namespace morpho::codegen
