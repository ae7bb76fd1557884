// A whole calibration: rates, rounds of timings and fits, and a test on other
// problems. Each round's plans are those of the model so far, so that a poor
// start soon times good ones.

module;

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

export module morpho.calibration;

import morpho.plan;
import morpho.runtime;

export import morpho.calibration.rates;

export namespace morpho::calibration {

struct Calibration {
  Rates rates;
  plan::Target target;
  // How many problems it was fitted to, and the median errors there.
  int fitted = 0;
  double error_before = 0;
  double error = 0;
  // On so many others: the time of the plans of the device's model, and of the
  // built-in one, over that of its own, by geometric mean.
  int held_out = 0;
  double gain = 1;
  double gain_on_built_in = 1;
};

// It begins from the device's model, and takes about `budget`, of which it
// tells `progress` the share that is spent. It forks, so it is for programs.
absl::StatusOr<Calibration> Calibrate(runtime::Device& device,
                                      absl::Duration budget,
                                      absl::FunctionRef<void(double)> progress);

}  // namespace morpho::calibration
