// What a Graph shares with its expressions, and with the plans of it. Include
// this after importing morpho.api.cpp.recording.

#ifndef MORPHO_API_CPP_GRAPH_STATE_H_
#define MORPHO_API_CPP_GRAPH_STATE_H_

#include <string_view>

#include "absl/status/status.h"
#include "base/status_macros.h"
#include "morpho/graph.h"

namespace morpho {

struct Expression::State {
  api::Recording recording;
  absl::Status status;
};

// An error unless `value` is one of those up to `last`.
template <typename Enumeration>
absl::Status CheckRange(std::string_view name, Enumeration value,
                        Enumeration last) {
  return static_cast<unsigned>(value) <= static_cast<unsigned>(last)
             ? absl::OkStatus()
             : Invalid("there is no ", name, " number ",
                       static_cast<int>(value));
}

}  // namespace morpho

#endif  // MORPHO_API_CPP_GRAPH_STATE_H_
