// Planning: problems, targets, plan trees, kernel recipes and their cost.
// Nothing here touches a device.

export module morpho.plan;

export import morpho.plan.canonical;
export import morpho.plan.convolution;
export import morpho.plan.cooley_tukey;
export import morpho.plan.cost;
export import morpho.plan.edge;
export import morpho.plan.integers;
export import morpho.plan.kernel;
export import morpho.plan.layout;
export import morpho.plan.planner;
export import morpho.plan.problem;
export import morpho.plan.shaping;
export import morpho.plan.target;
export import morpho.plan.teams;
export import morpho.plan.traffic;
export import morpho.plan.tree;
