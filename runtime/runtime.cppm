// Running plans: devices, the compiler and the executor.

export module morpho.runtime;

export import morpho.assign;
export import morpho.assign.families;
export import morpho.assign.padded_lengths;
export import morpho.assign.recipe;
export import morpho.base.parallel;
export import morpho.graph.planning.plans;
export import morpho.runtime.cache.disk_cache;
export import morpho.runtime.cache.files;
export import morpho.runtime.cache.kernel_cache;
export import morpho.runtime.cache.shared_cache;
export import morpho.runtime.device;
export import morpho.runtime.devices;
export import morpho.runtime.kernels.entries;
export import morpho.runtime.executable;
export import morpho.runtime.kernels.plan_launches;
export import morpho.runtime.kernels.sweep_kernels;
export import morpho.runtime.log;
export import morpho.runtime.target_limits;
export import morpho.runtime.tune.fused_tuner;
export import morpho.runtime.tune.precompile;
export import morpho.runtime.tune.testbed;
export import morpho.runtime.tune.tuner;
export import morpho.runtime.kernels.plan_kernels;
export import morpho.runtime.work_memory;
