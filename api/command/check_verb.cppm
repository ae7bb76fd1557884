// `morpho check` and `morpho devices`: what an owner learns of a machine.

module;

#include <string>

#include "absl/status/status.h"

export module morpho.command.check_verb;

export namespace morpho::command {

// Runs every check on the default device, and writes the file `report` as it
// goes. An error if any fails.
absl::Status CheckDevice(const std::string& report, bool quick);

// Prints each device with the planner's numbers, and why a kind has none.
absl::Status ListDevices();

}  // namespace morpho::command
