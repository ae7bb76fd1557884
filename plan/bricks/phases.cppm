// The decompositions that a field passes through. In each, the axes that no
// brick cuts can be transformed.

module;

#include <vector>

export module morpho.plan.bricks.phases;

import morpho.plan.bricks.field;

export namespace morpho::plan {

struct Phase {
  // None is empty. If the phase transforms the halved axis, their bounds on it
  // may be those of either side.
  Bricks bricks;
  // What is transformed here; the halved axis comes last.
  std::vector<int> axes;
};

// At least two, of which the first has the input's bricks and the last the
// output's. They are as few as leave work for every device in each. The field's
// bricks must cover it.
std::vector<Phase> PhasesOf(const Field& field);

// Whether some of `bricks` lack a part of `axis`.
bool Cut(const Bricks& bricks, int axis);

}  // namespace morpho::plan
