// Many lengths in one kernel. Bluestein's convolution at the padded length L
// serves every length m up to L / 2: only the chirp and its spectrum depend on
// m. So the pass is made for the longest, and each workgroup is given the
// length, the layout and the tables of its member of a group. An even number of
// reals is m pairs, as ever.

module;

#include <cstdint>

export module morpho.plan.schemes.any_length;

import morpho.plan.problem.group;
import morpho.plan.target;
import morpho.plan.tree;

export namespace morpho::plan {

// How the transforms of a member lie on one side.
enum class Lay {
  // Each with no gaps, and pairs of reals aligned.
  kRows,
  // Side by side.
  kColumns,
  kScattered,
};

// All that the members of one kernel have in common, besides their group.
struct Family {
  // Whether they have an odd number of reals.
  bool odd = false;
  PerSide<Lay> lays = {};
  int64_t padded_length = 0;

  bool operator==(const Family&) const = default;
};

// The length of the complex transform that serves `member`.
int64_t ComplexLength(const Group& group, const PlacedMember& member);

// The family with the least padding that has `member`.
Family FamilyOf(const Group& group, const PlacedMember& member);

// What the kernel of `family` is shaped for: very many of its longest. Its
// dimensions are the axis and the transforms.
Problem StandInFor(const Group& group, const Family& family);

// The one pass of that problem.
Node AnyLengthTree(const Problem& stand_in, const Family& family);

}  // namespace morpho::plan
