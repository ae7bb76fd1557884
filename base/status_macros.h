// Shorthands for absl::Status that the pinned abseil does not have.

#ifndef MORPHO_BASE_STATUS_MACROS_H_
#define MORPHO_BASE_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace morpho {

// An invalid argument, whose message is `words` joined.
template <typename... Words>
absl::Status Invalid(const Words&... words) {
  return absl::InvalidArgumentError(absl::StrCat(words...));
}

}  // namespace morpho

// Returns the status of `expression` from the enclosing function unless OK.
#define MORPHO_RETURN_IF_ERROR(expression)                                \
  do {                                                                    \
    if (absl::Status morpho_status = (expression); !morpho_status.ok()) { \
      return morpho_status;                                               \
    }                                                                     \
  } while (false)

// Moves the value of an absl::StatusOr into `target`, or returns its error.
#define MORPHO_ASSIGN_OR_RETURN(target, expression)                    \
  MORPHO_ASSIGN_THROUGH(MORPHO_JOIN(morpho_result_, __LINE__), target, \
                        expression)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define MORPHO_ASSIGN_THROUGH(result, target, expression) \
  auto result = (expression);                             \
  if (!result.ok()) return std::move(result).status();    \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define MORPHO_JOIN(left, right) MORPHO_JOIN_EXPANDED(left, right)
#define MORPHO_JOIN_EXPANDED(left, right) left##right

#endif  // MORPHO_BASE_STATUS_MACROS_H_
