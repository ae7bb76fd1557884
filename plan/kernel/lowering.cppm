// Turns a routed pass into the digits and steps of a kernel.

module;

#include <vector>

export module morpho.plan.kernel.lowering;

import morpho.plan.kernel;
import morpho.plan.tree.factoring;

export namespace morpho::plan {

// The choices that fix a kernel's steps.
struct Outline {
  // One for each piece of the pass.
  std::vector<Factoring> factorings;
  // Butterflies of different axes share a step up to this joint radix.
  int merge_limit = 0;
  // Whether the tile goes through LDS on its way in, and out.
  PerSide<bool> copies = {};

  bool operator==(const Outline&) const = default;
};

// The kernel for `route`, with one line and one thread to a workgroup.
Kernel Lower(const Route& route, const Outline& outline);

}  // namespace morpho::plan
