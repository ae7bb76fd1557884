module;

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "runtime/gpu/symbols.h"

module morpho.runtime.gpu.linker;

namespace morpho::runtime {
namespace {

absl::StatusOr<int> InputTypeOf(std::string_view code) {
  if (code.starts_with("BC\xc0\xde")) return kBitcodeInput;
  if (code.starts_with("\x03\x02\x23\x07")) return kSpirvInput;
  if (code.starts_with("__CLANG_OFFLOAD_BUNDLE__"))
    return absl::StrContains(code, "spirv64-") ? kSpirvInput
                                               : kBundledBitcodeInput;
  return Invalid("a callback's code is neither LLVM bitcode nor SPIR-V");
}

absl::Status Refusal(bool has_spirv) {
  return Invalid(
      "hipRTC cannot link a callback: ",
      has_spirv ? "this release may take no SPIR-V, only LLVM bitcode; or "
                : "",
      "its code is damaged, is from a later compiler or for another chip, or "
      "does not define the function with C linkage");
}

}  // namespace

absl::StatusOr<std::string> Link(Library hiprtc, void* program,
                                 std::span<const std::string> callbacks) {
#define MORPHO_BIND(member, name, ...)              \
  std::add_pointer_t<__VA_ARGS__> member = nullptr; \
  hiprtc.Bind(member, #name);
  MORPHO_LINKER_FUNCTIONS(MORPHO_BIND)
#undef MORPHO_BIND
  MORPHO_RETURN_IF_ERROR(hiprtc.status());

  size_t size = 0;
  get_bitcode_size(program, &size);
  std::string kernels(size, '\0');
  void* link = nullptr;
  if (get_bitcode(program, kernels.data()) != 0 ||
      create_link(0, nullptr, nullptr, &link) != 0)
    return absl::InternalError("hipRTC cannot begin to link");
  const absl::Cleanup destroy = [&] { destroy_link(link); };

  int count = 0;
  bool has_spirv = false;
  const auto add = [&](std::string code) -> absl::Status {
    MORPHO_ASSIGN_OR_RETURN(const int type, InputTypeOf(code));
    has_spirv |= type == kSpirvInput;
    return add_to_link(link, type, code.data(), code.size(),
                       absl::StrCat("part", count++).c_str(), 0, nullptr,
                       nullptr) == 0
               ? absl::OkStatus()
               : Refusal(has_spirv);
  };
  MORPHO_RETURN_IF_ERROR(add(kernels));
  for (const std::string& code : callbacks) MORPHO_RETURN_IF_ERROR(add(code));
  void* linked = nullptr;
  if (complete_link(link, &linked, &size) != 0) return Refusal(has_spirv);
  return std::string(static_cast<const char*>(linked), size);
}

}  // namespace morpho::runtime
