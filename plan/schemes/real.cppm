// Real transforms as complex ones. For an even length n = 2m, let Z be the
// transform of z[j] = x[2j] + i x[2j + 1], and w = e^(-2 pi i / n). Then
//
//   2 X[k] = (Z[k] + conj(Z[m - k])) - i w^k (Z[k] - conj(Z[m - k])),
//
// which is the untangling; tangling undoes it. An odd length is a complex
// transform with no imaginary part, whose inverse is the real part of that of
// the half spectrum with X[k] doubled for 0 < 2k < n. Neither mixes two
// transforms, so a NaN in one cannot reach another.
//
// J. W. Cooley, P. A. W. Lewis and P. D. Welch, J. Sound Vib. 12 (1970),
// 315-337.

module;

#include <cstdint>
#include <utility>

export module morpho.plan.schemes.real;

import morpho.plan.schemes.chain;

export namespace morpho::plan {

// The scheme that serves `length` reals.
constexpr Scheme RealScheme(int64_t length) {
  return length % 2 == 0 ? Scheme::kHalfLength : Scheme::kThroughComplex;
}

// The complex axis that serves `axis`, which has real numbers on the side
// `real`.
inline Axis ComplexAxis(Axis axis, Side real) {
  const bool forward = real == Side::kInput;
  axis.ends[forward ? Side::kOutput : Side::kInput].extent =
      axis.length / 2 + 1;
  if (RealScheme(axis.length) == Scheme::kHalfLength) {
    axis.length /= 2;
    axis.real_step = forward ? RealStep::kUntangle : RealStep::kTangle;
  } else if (!forward) {
    axis.real_step = RealStep::kWeigh;
  }
  axis.ends[real].extent = axis.length;
  return axis;
}

// For a scheme that cannot take in the real step of `half`: the axis without
// it, and the step as an outermost piece of length 1.
inline std::pair<Axis, Piece> SeparateRealStep(Axis half) {
  const bool forward = half.real_step == RealStep::kUntangle;
  const Piece step = forward ? PieceOf(half, {half.length, 1}, 1)
                             : PieceOf(half, {1, half.length}, 0);
  half.ends[forward ? Side::kOutput : Side::kInput] = {};
  half.real_step = RealStep::kNone;
  return {half, step};
}

}  // namespace morpho::plan
