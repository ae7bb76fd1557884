module;

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "base/identifier.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.rocfft.linked_callback;

import morpho.runtime.gpu.attachments;

namespace morpho::rocfft {
namespace {

constexpr size_t kMaxCodeBytes = 8 << 20;

// $0 is the stored type, $1 the name, and $2 the element in the other type.
constexpr std::string_view kLoad = R"(
__attribute__((device)) $0 LinkedLoad($0*, u64, void*, void*) asm("$1");
const $0 value = LinkedLoad(($0*)data, offset, user, 0);
return $2;)";
constexpr std::string_view kStore = R"(
__attribute__((device)) void LinkedStore($0*, u64, $0, void*, void*) asm("$1");
LinkedStore(($0*)data, offset, $2, user, 0);)";

// By Precision. With HIP's own complex types, the linker can inline the call.
constexpr std::string_view kRealTypes[] = {"float", "double", "_Float16"};
constexpr std::string_view kComplexTypes[] = {"float2", "double2",
                                              "Two<_Float16>"};

}  // namespace

absl::StatusOr<LinkedCallback> LinkedCallbackOf(const char* name,
                                                const void* code,
                                                size_t bytes) {
  if (name == nullptr || code == nullptr || bytes == 0) return LinkedCallback();
  if (!IsIdentifier(name))
    return Invalid("the name of a callback must be an identifier of C");
  if (bytes > kMaxCodeBytes)
    return Invalid("the code of a callback can have at most 8 MiB");
  return LinkedCallback{name, {static_cast<const char*>(code), bytes}};
}

std::string SourceOf(const LinkedCallback& callback, bool stores, bool real,
                     Precision precision) {
  if (callback.name.empty()) return "";
  const auto index = static_cast<size_t>(precision);
  const std::string element =
      absl::Substitute(real ? "($0)value" : "{($0)value.x, ($0)value.y}",
                       stores ? kRealTypes[index] : "Real");
  return absl::StrCat(
      absl::Substitute(stores ? kStore : kLoad,
                       (real ? kRealTypes : kComplexTypes)[index],
                       callback.name, element),
      runtime::Attachment(callback.code));
}

}  // namespace morpho::rocfft
