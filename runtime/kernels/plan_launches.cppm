// The launches of the planner's passes, and what a plan's caller gives them.

module;

#include <array>
#include <cstdint>

export module morpho.runtime.kernels.plan_launches;

export import morpho.runtime.kernels.launches;
import morpho.assign;
import morpho.plan;
import morpho.runtime.device;

export namespace morpho::runtime {

// What may change from one execution of a plan to the next.
struct Arguments {
  // Element zero of each side; the second pointer is for a planar side.
  std::array<const void*, 2> input = {};
  std::array<void*, 2> output = {};
  // Only a complex transform has a choice.
  bool backward = false;
  double scale = 1;
  Stream stream = nullptr;
  void* work = nullptr;
  int64_t work_bytes = 0;
  // Of the input and the output; their origins are not read.
  plan::PerSide<Hook> hooks = {};
  // What a convolution multiplies by.
  const void* spectrum = nullptr;
  // Whether a complex input stands for its conjugate, and whether a complex
  // result is stored as its own.
  bool conjugates_input = false;
  bool conjugates_output = false;
};

// The two planes of each of a plan's arrays, its spectrum and its work buffer.
enum PlanBuffer {
  kInputBuffer,
  kOutputBuffer = 2,
  kSpectrumBuffer = 4,
  kWorkBuffer,
  kPlanBuffers
};
using PlanBuffers = std::array<const void*, kPlanBuffers>;

// The factors of the kernels of `problem` in such an execution.
Factors FactorsOf(const plan::Problem& problem, const Arguments& arguments);

// All that `arguments` say. It refers to `buffers`, which it fills.
Execution ExecutionOf(const plan::Problem& problem, const Arguments& arguments,
                      PlanBuffers& buffers);

// Those of `schedule`, with no tables yet. Kernels are numbered as by
// assign::KernelsOf(), and buffers as by PlanBuffer.
Launches LaunchesOf(const assign::Schedule& schedule);

}  // namespace morpho::runtime
