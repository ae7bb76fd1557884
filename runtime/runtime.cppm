// Running plans: devices, the compiler and the executor.

export module morpho.runtime;

export import morpho.assign;
export import morpho.assign.padding;
export import morpho.runtime.device;
export import morpho.runtime.devices;
export import morpho.runtime.disk_cache;
export import morpho.runtime.executable;
export import morpho.runtime.files;
export import morpho.runtime.kernel_cache;
export import morpho.runtime.launches;
export import morpho.runtime.lines;
export import morpho.runtime.log;
export import morpho.runtime.precompile;
export import morpho.runtime.report;
export import morpho.runtime.shared_cache;
export import morpho.runtime.target_limits;
export import morpho.runtime.testbed;
export import morpho.runtime.tuner;
export import morpho.runtime.work_memory;
export import morpho.tools.parallel;
