// What the cost model counts, as it is kept between bench/calibrate and
// bench/fit.

module;

#include <string>
#include <string_view>

export module morpho.bench.calibration.counts_json;

import morpho.plan;

export namespace morpho::bench {

// A JSON object with every field of `counts`.
std::string ToJson(const plan::Counts& counts);

// The reverse. Throws nlohmann::json::exception on any other text.
plan::Counts CountsFromJson(std::string_view text);

}  // namespace morpho::bench
