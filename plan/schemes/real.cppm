// The schemes for real transforms. Each wraps a complex transform whose first
// passes, or last on the way back, are those of axis 0. Neither mixes two
// transforms, so a NaN in one cannot reach another.

module;

#include <cstdint>

export module morpho.plan.schemes.real;

import morpho.plan.problem;
import morpho.plan.tree;

export namespace morpho::plan {

// Wraps `complex`, in which axis 0 has half of the problem's even length. The
// step between the two spectra joins the axis's outermost pass.
Node HalfLength(const Problem& problem, Node complex);

// Wraps `complex`, in which axis 0 has the problem's length.
Node ThroughComplex(const Problem& problem, Node complex);

// The step of HalfLength() as a pass of its own, for a transform of axis 0 that
// cannot take it in. It goes after that transform, or before on the way back.
Node SeparateRealStep(const Problem& problem);

}  // namespace morpho::plan
