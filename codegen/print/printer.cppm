// From IR to source text.

module;

#include <span>
#include <string>
#include <vector>

export module morpho.codegen.print.printer;

import morpho.codegen.ir;

export namespace morpho::codegen {

// One translation unit with a kernel for each of `entries`. It needs no
// header, and both hipRTC and NVRTC compile it.
std::string Print(std::span<const Entry> entries);

// A translation unit for each. Those compile side by side, and other plans
// share them.
std::vector<std::string> PrintEach(std::span<const Entry> entries);

// The symbol of the kernel for entry `index`.
std::string KernelName(const Entry& entry, int index);

// How that name ends.
std::string KernelSuffix(int index);

}  // namespace morpho::codegen
