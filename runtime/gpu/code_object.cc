module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

module morpho.runtime.gpu.code_object;

namespace morpho::runtime {

// The notes are MessagePack. There a key is followed by a number below 128, or
// by a tag and 1, 2 or 4 bytes, the highest first.
absl::StatusOr<int> KernelNote(std::string_view code, int index,
                               std::string_view key) {
  constexpr int kOneByteTag = 0xcc;
  const std::vector<std::string_view> parts = absl::StrSplit(code, key);
  const std::string_view rest =
      index + 1 < std::ssize(parts) ? parts[index + 1] : "";
  if (rest.size() <= sizeof(uint32_t))
    return absl::InternalError(
        absl::StrCat("the code object has no note ", key));
  const int tag = static_cast<uint8_t>(rest.front());
  if (tag < kOneByteTag) return tag;
  int number = 0;
  for (const char byte : rest.substr(1, 1 << std::min(tag - kOneByteTag, 2)))
    number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

}  // namespace morpho::runtime
