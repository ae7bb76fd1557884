// The IR of a header's functions: kernels whose ports are the caller's
// registers. The spaces kInput and kOutput are each thread's own, and hold its
// slots side by side.

module;

#include <cstdint>

export module morpho.codegen.header.functions;

export import morpho.codegen.header.request;
export import morpho.codegen.ir;
import morpho.plan;

export namespace morpho::codegen {

// The index in a slot that holds no element.
inline constexpr uint32_t kNoElement = -1;

struct HeaderFunctions {
  // The slots of a thread.
  int elements = 0;
  // For the signal and the spectrum: stores the row-major index of each slot.
  plan::PerSide<Program> indices = {};
  // From a complex number in each slot to the same.
  Program forward = {};
  Program inverse = {};
  // How often those two pass the elements through LDS only to move them.
  int detours = 0;

  int threads() const { return forward.threads; }
};

// The two kernels have one line, and the same threads. The second transforms
// forward too, from the spectrum.
HeaderFunctions GenerateFunctions(const HeaderRequest& request,
                                  const plan::Kernel& forward,
                                  const plan::Kernel& inverse);

}  // namespace morpho::codegen
