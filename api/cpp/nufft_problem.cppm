// A caller's non-uniform transform as graphs know it.

module;

#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/nufft.h"

export module morpho.api.cpp.nufft_problem;

export import morpho.graph.nonuniform.transforms;

export namespace morpho::api {

// It checks `problem`.
inline absl::StatusOr<graph::Nufft> NufftOf(const NufftProblem& problem) {
  if (problem.precision != Precision::kF32 &&
      problem.precision != Precision::kF64)
    return Invalid("nufft: the precision must be kF32 or kF64");
  if (problem.domain != Domain::kComplex && problem.domain != Domain::kReal)
    return Invalid("nufft: there is no domain number ",
                   static_cast<int>(problem.domain));
  if (problem.batch < 0) return Invalid("nufft: the batch is ", problem.batch);
  graph::Nufft nufft = {problem.type,
                        problem.modes,
                        problem.sign != 0   ? problem.sign
                        : problem.type == 2 ? -1
                                            : 1,
                        problem.fft_order,
                        problem.domain == Domain::kReal,
                        problem.precision == Precision::kF64
                            ? graph::Type::kDouble
                            : graph::Type::kSingle,
                        problem.tolerance,
                        problem.oversampling};
  MORPHO_RETURN_IF_ERROR(graph::Check(nufft));
  return nufft;
}

}  // namespace morpho::api
