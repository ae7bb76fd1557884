// The decompositions that a field passes through. In each, the axes that no
// brick cuts can be transformed.

module;

#include <vector>

export module morpho.plan.bricks.phases;

import morpho.plan;
import morpho.plan.bricks.field;

export namespace morpho::plan {

// What the data is between two phases.
struct Contents {
  Extents shape;
  bool real = false;
};

struct Phase {
  // None is empty. Their bounds on `axes` may be those of either side.
  Bricks bricks;
  // What is transformed here; the halved axis comes last.
  std::vector<int> axes;
  PerSide<Contents> forms = {};
  // Whether it transforms, multiplies by the filter and transforms back; and
  // whether it comes after that, and so undoes the field's transform.
  bool filters = false;
  bool returns = false;

  bool computes() const { return filters || !axes.empty(); }
};

// At least two, of which the first has the input's bricks and the last those of
// the result. They are as few as leave work for every device in each. The
// field's bricks must cover it.
std::vector<Phase> PhasesOf(const Field& field);

// Whether some of `bricks` lack a part of `axis`.
bool Cut(const Bricks& bricks, int axis);

}  // namespace morpho::plan
