// Compiled code that a kernel's source carries in a comment, to be linked with
// it. So whatever is keyed by the source is keyed by that code too.

module;

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

export module morpho.runtime.gpu.attachments;

namespace morpho::runtime {

inline constexpr std::string_view kAttachmentMark = "// Morpho links: ";

// The line that attaches `code`.
export inline std::string Attachment(std::string_view code) {
  return absl::StrCat("\n", kAttachmentMark, absl::Base64Escape(code), "\n");
}

// All that is attached to `source`, once each.
export inline std::vector<std::string> AttachmentsOf(std::string_view source) {
  std::vector<std::string> codes;
  for (std::string_view line : absl::StrSplit(source, '\n')) {
    std::string code;
    if (!absl::ConsumePrefix(&line, kAttachmentMark) ||
        !absl::Base64Unescape(line, &code))
      continue;
    std::erase(codes, code);
    codes.push_back(code);
  }
  return codes;
}

}  // namespace morpho::runtime
