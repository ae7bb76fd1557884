// `morpho calibrate`.

module;

#include "absl/status/status.h"

export module morpho.command.calibrate_verb;

export namespace morpho::command {

// Fits the model to the default device in about so many `seconds`, and writes
// its profile if that plans better than the present model.
absl::Status CalibrateDevice(int seconds);

}  // namespace morpho::command
