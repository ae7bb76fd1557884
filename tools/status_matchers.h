// Abseil's matchers for statuses, and one for the text of an error.

#ifndef MORPHO_TOOLS_STATUS_MATCHERS_H_
#define MORPHO_TOOLS_STATUS_MATCHERS_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/status_matchers.h"  // IWYU pragma: export
#include "absl/status/statusor.h"
#include "gmock/gmock.h"

namespace morpho {

// The status of either kind of result.
inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename Value>
absl::Status StatusOf(const absl::StatusOr<Value>& result) {
  return result.status();
}

}  // namespace morpho

// Expects `result` to be an error whose message has `text` in it.
#define MORPHO_EXPECT_ERROR(result, text) \
  EXPECT_THAT(::morpho::StatusOf(result).message(), ::testing::HasSubstr(text))

#endif  // MORPHO_TOOLS_STATUS_MATCHERS_H_
