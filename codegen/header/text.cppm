// A header's functions as source, for hipcc, hipRTC, nvcc and NVRTC.

module;

#include <string>
#include <string_view>

#include "absl/status/status.h"

export module morpho.codegen.header.text;

export import morpho.codegen.header.functions;
import morpho.plan;

export namespace morpho::codegen {

// An error unless a header's struct can be called `name`.
absl::Status CheckStructName(std::string_view name);

// The header that defines the struct `name`.
std::string PrintHeader(std::string_view name, const HeaderRequest& request,
                        const HeaderFunctions& functions,
                        const plan::Target& target);

}  // namespace morpho::codegen
