// Planning: problems, targets, plan trees, kernels and their cost.
// Nothing here touches a device.

export module morpho.plan;

export import morpho.plan.cost;
export import morpho.plan.cost.traffic;
export import morpho.plan.integers;
export import morpho.plan.kernel;
export import morpho.plan.kernel.listing;
export import morpho.plan.kernel.lowering;
export import morpho.plan.kernel.verifier;
export import morpho.plan.problem;
export import morpho.plan.problem.canonical;
export import morpho.plan.problem.convolution;
export import morpho.plan.problem.cover;
export import morpho.plan.problem.norms;
export import morpho.plan.problem.size_class;
export import morpho.plan.problem.group;
export import morpho.plan.schemes.any_length;
export import morpho.plan.schemes.planner;
export import morpho.plan.shaping;
export import morpho.plan.shaping.joint_shapes;
export import morpho.plan.shaping.shape_words;
export import morpho.plan.target;
export import morpho.plan.tree;
export import morpho.plan.tree.edge;
export import morpho.plan.tree.listing;
export import morpho.plan.tree.route;
