// Names that users give for generated source.

#ifndef MORPHO_BASE_IDENTIFIER_H_
#define MORPHO_BASE_IDENTIFIER_H_

#include <algorithm>
#include <string_view>

#include "absl/strings/ascii.h"

namespace morpho {

// Whether `name` is letters, digits and underscores, and begins with no digit.
inline bool IsIdentifier(std::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(name.front()) &&
         std::ranges::all_of(name, [](char letter) {
           return absl::ascii_isalnum(letter) || letter == '_';
         });
}

}  // namespace morpho

#endif  // MORPHO_BASE_IDENTIFIER_H_
