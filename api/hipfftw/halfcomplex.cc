module;

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "hipfft/hipfftw.h"
#include "morpho/fft.h"
#include "morpho/graph.h"

module morpho.hipfftw.halfcomplex;

namespace morpho::hipfftw {
namespace {

Expression AlongAxis(const Expression& x, int axis, fftw_r2r_kind kind) {
  const int64_t length = x.shape()[axis];
  if (length <= 2) return Real(Fft(x, {axis}));
  // The frequencies that have an imaginary part are those from 1 to this.
  const int64_t last = (length - 1) / 2;
  const int64_t half = length / 2 + 1;
  if (kind == FFTW_HC2R) {
    const Expression imaginary =
        x.Sliced(axis, length - 1, last, -1)
            .Sliced(axis, -1, half, 1, Boundary::kZero);
    return (x.Sliced(axis, 0, half) + std::complex(0.0, 1.0) * imaginary)
        .Transformed({.axes = {axis},
                      .domain = Domain::kReal,
                      .direction = Direction::kInverse,
                      .lengths = {length}});
  }
  const Expression spectrum = Rfft(x, {axis});
  const Expression mirrored = spectrum.Sliced(axis, last, last, -1);
  if (kind == FFTW_R2HC)
    return Expression::Concatenated({Real(spectrum), Imag(mirrored)}, axis);
  return Expression::Concatenated(
      {Real(spectrum) - Imag(spectrum), Real(mirrored) + Imag(mirrored)}, axis);
}

}  // namespace

absl::StatusOr<GraphPlan> PlanHalfcomplex(
    const Problem& problem, std::span<const fftw_r2r_kind> kinds) {
  const Storage storage =
      problem.precision == Precision::kF64 ? Storage::kF64 : Storage::kF32;
  Graph graph;
  Expression x = graph.Input(problem.shape,
                             {storage, Domain::kReal, problem.input.strides});
  for (size_t index = kinds.size(); index-- > 0 && x.status().ok();) {
    const int axis = problem.axes[index];
    x = IsHalfcomplexOrHartley(kinds[index])
            ? AlongAxis(x, axis, kinds[index])
            : x.Transformed({.axes = {axis},
                             .domain = Domain::kReal,
                             .bases = {problem.bases[index]}});
  }
  graph.Output(x, {storage, Domain::kReal, problem.output.strides});
  return GraphPlan::Create(graph);
}

}  // namespace morpho::hipfftw
