// Problems that differ only in what their kernels are given fall into a few
// size classes. One problem stands in for each class while it is planned, so
// that all of the class get the same kernels.

module;

export module morpho.plan.problem.size_class;

import morpho.plan.problem;
import morpho.plan.target;

export namespace morpho::plan {

// The problem of the class of `problem`. It has the same transformed lengths
// and covers, and its dimensions lie in the same order. Its other extents and
// its strides are typical of the class, and it has no window's weights.
Problem StandInFor(const Problem& problem, const Target& target);

}  // namespace morpho::plan
