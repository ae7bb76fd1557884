module;

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "runtime/gpu/symbols.h"

module morpho.runtime.gpu.linker;

import morpho.runtime.gpu.driver;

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

absl::Status Refusal() {
  return Invalid(
      "a callback cannot be linked: its code is damaged, is from a later "
      "compiler or for another chip, or does not define the function with C "
      "linkage");
}

}  // namespace

absl::StatusOr<Linker> Linker::For(Library hiprtc,
                                   std::vector<std::string> callbacks) {
  size_t spirv_count = 0;
  for (const std::string& code : callbacks) {
    MORPHO_ASSIGN_OR_RETURN(const int type, InputTypeOf(code));
    spirv_count += type == kSpirvInput ? 1 : 0;
  }
  const bool spirv = spirv_count > 0;
  if (spirv && spirv_count < callbacks.size())
    return Invalid(
        "one callback is SPIR-V and the other LLVM bitcode; give "
        "both in one form");
  Linker linker;
  linker.callbacks_ = std::move(callbacks);
  linker.takes_spirv_ = spirv;
#define MORPHO_BIND(member, name, ...) hiprtc.Bind(linker.member##_, #name);
  MORPHO_BITCODE_FUNCTIONS(MORPHO_BIND)
#undef MORPHO_BIND
  MORPHO_RETURN_IF_ERROR(hiprtc.status());
  Library library = hiprtc;
  if (spirv) {
    MORPHO_ASSIGN_OR_RETURN(const Driver* driver, Driver::Get(Vendor::kAmd));
    library = driver->library;
  }
#define MORPHO_BIND(member, hiprtc, hip, ...) \
  library.Bind(linker.member##_, spirv ? #hip : #hiprtc);
  MORPHO_LINKER_FUNCTIONS(MORPHO_BIND)
#undef MORPHO_BIND
  if (spirv && !library.status().ok())
    return absl::UnimplementedError(
        "HIP links SPIR-V from ROCm 6.4 on; give the callback as LLVM bitcode");
  MORPHO_RETURN_IF_ERROR(library.status());
  return linker;
}

absl::StatusOr<std::string> Linker::Link(void* program) const {
  size_t size = 0;
  get_bitcode_size_(program, &size);
  std::vector<std::string> parts = callbacks_;
  parts.emplace(parts.begin(), size, '\0');
  void* link = nullptr;
  if (get_bitcode_(program, parts.front().data()) != 0 ||
      create_link_(0, nullptr, nullptr, &link) != 0)
    return absl::InternalError("HIP cannot begin to link");
  const absl::Cleanup destroy = [&] { destroy_link_(link); };

  int count = 0;
  for (std::string& code : parts) {
    MORPHO_ASSIGN_OR_RETURN(const int type, InputTypeOf(code));
    if (add_to_link_(link, type, code.data(), code.size(),
                     absl::StrCat("part", count++).c_str(), 0, nullptr,
                     nullptr) != 0)
      return Refusal();
  }
  void* linked = nullptr;
  if (complete_link_(link, &linked, &size) != 0) return Refusal();
  return std::string(static_cast<const char*>(linked), size);
}

}  // namespace morpho::runtime
