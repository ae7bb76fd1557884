module;

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.bricks.transport;

namespace morpho::runtime {

absl::Status Transport::Agree(const absl::Status& own) {
  const std::string text =
      own.ok() ? ""
               : absl::StrCat(std::string(1, static_cast<char>(own.code())),
                              own.message());
  MORPHO_ASSIGN_OR_RETURN(const std::vector<std::string> all, Gather(text));
  MORPHO_RETURN_IF_ERROR(own);
  for (size_t rank = 0; rank < all.size(); ++rank) {
    if (!all[rank].empty())
      return absl::Status(
          static_cast<absl::StatusCode>(all[rank][0]),
          absl::StrCat("on rank ", rank, ": ", all[rank].substr(1)));
  }
  return absl::OkStatus();
}

}  // namespace morpho::runtime
