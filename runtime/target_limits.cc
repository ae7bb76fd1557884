module;

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/string_view.h"
#include "base/status_macros.h"

module morpho.runtime.target_limits;

import morpho.runtime.cache.profiles;

namespace morpho::runtime {
namespace {

// Room for a butterfly of every prime, in a wave's worth of lines.
constexpr int64_t kLeastLdsLimit = 16 << 10;
// Below any GPU's, and above what someone who meant mebibytes would write.
constexpr int64_t kLeastCacheBytes = 64 << 10;
// What a workgroup has on nearly every AMD GPU.
constexpr int kPortableLdsBytes = 64 << 10;
constexpr int64_t kMostBytes = int64_t{1} << 40;

absl::StatusOr<int64_t> BytesIn(const char* variable, int64_t least,
                                int64_t usual) {
  const char* text = std::getenv(variable);
  if (text == nullptr || *text == '\0') return usual;
  int64_t bytes = 0;
  if (absl::SimpleAtoi(text, &bytes) && bytes >= least && bytes <= kMostBytes)
    return bytes;
  return Invalid(variable, " is '", text, "', not a number of bytes from ",
                 least, " to 2^40");
}

}  // namespace

absl::StatusOr<plan::Target> WithUserLimits(plan::Target target) {
  const std::string_view portable =
      absl::NullSafeStringView(std::getenv("MORPHO_PORTABLE"));
  if (portable == "1") {
    target.group_lds_bytes =
        std::min(target.group_lds_bytes, kPortableLdsBytes);
    target.relays = false;
    target.lookahead_bytes = 0;
  } else if (!portable.empty() && portable != "0") {
    return Invalid("MORPHO_PORTABLE is '", portable, "', but takes 0 or 1");
  }
  MORPHO_ASSIGN_OR_RETURN(
      const int64_t lds_bytes,
      BytesIn("MORPHO_LDS_LIMIT", kLeastLdsLimit, kMostBytes));
  target.group_lds_bytes =
      static_cast<int>(std::min<int64_t>(target.group_lds_bytes, lds_bytes));
  MORPHO_ASSIGN_OR_RETURN(
      target.cache_bytes,
      BytesIn("MORPHO_LAST_LEVEL_CACHE", kLeastCacheBytes, target.cache_bytes));
  return target;
}

absl::StatusOr<plan::Target> NamedTarget(std::string_view name) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Target target, plan::FindTarget(name));
  return WithUserLimits(WithProfile("", target));
}

}  // namespace morpho::runtime
