// `morpho tune`.

module;

#include <string>

#include "absl/status/status.h"

export module morpho.command.tune;

export namespace morpho::command {

// Times the contenders for each case of the file `cases` under the strategy
// called `strategy`, and adds each winner to the tuning file `output` as soon
// as it is known.
absl::Status Tune(const std::string& cases, const std::string& output,
                  const std::string& strategy);

}  // namespace morpho::command
