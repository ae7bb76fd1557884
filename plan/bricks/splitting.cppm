// Ways to share a box out evenly.

module;

#include <vector>

export module morpho.plan.bricks.splitting;

import morpho.plan.bricks.field;

export namespace morpho::plan {

// `count` slices of `box` along `axis`. The first ones take the remainder, so
// the last may be empty.
std::vector<Cuboid> Slabs(const Cuboid& box, int axis, int count);

// `count` parts of `box` that are cut only along `axes`: slabs along the first
// of those that is long enough, if one is. Some may be empty.
std::vector<Cuboid> Parts(const Cuboid& box, const std::vector<int>& axes,
                          int count);

// Where a field is cut if nobody says: along its slowest batch axis, if it has
// one, and otherwise along its slowest axis.
int UsualAxis(const Field& field);

}  // namespace morpho::plan
