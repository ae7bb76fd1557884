// Measures how fast a card moves data and computes.

module;

#include <cstdint>

#include "absl/status/statusor.h"

export module morpho.calibration.rates;

import morpho.plan;
import morpho.runtime;

export namespace morpho::calibration {

// Of the whole card, for each second: bytes, and multiply-adds.
struct Rates {
  double memory = 0;
  double cache = 0;
  double singles = 0;
  double doubles = 0;

  // The cycles in a second, by the rate of single precision that `target` has.
  double Hertz(const plan::Target& target) const {
    return singles / target.single_operations_per_cycle / target.units;
  }
};

// Its largest array has `bytes`. A wrong result gives DataLoss.
absl::StatusOr<Rates> MeasureRates(runtime::Device& device, int64_t bytes);

// `target` with those.
plan::Target WithRates(plan::Target target, const Rates& rates);

}  // namespace morpho::calibration
