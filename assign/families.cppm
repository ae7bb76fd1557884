// Sorts the members of a group among a few kernels that take any length.

module;

#include <vector>

export module morpho.assign.families;

import morpho.assign.plan;
import morpho.plan;

export namespace morpho::assign {

// One such kernel, and the indices of the members that it serves.
struct SharedKernel {
  // It has one pass, and its problem only stands in for the members.
  Plan plan;
  std::vector<int> members;
};

struct GroupPlan {
  plan::Group group;
  std::vector<SharedKernel> kernels = {};
  // The members that are planned by themselves: those too long for a tile, and
  // the few that are a large part of a large group.
  std::vector<int> unshared = {};
};

GroupPlan AssignGroup(plan::Group group, const plan::Target& target);

}  // namespace morpho::assign
