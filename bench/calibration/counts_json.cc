module;

#include <cstring>
#include <string>
#include <string_view>

#include "nlohmann/json.hpp"

module morpho.bench.calibration.counts_json;

namespace morpho::plan {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Transfer, useful_bytes, sectors, cache_lines,
                                   segments, pages, requests)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PerSide<bool>, input, output)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Caching, launching, launches, cached, share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PerSide<Transfer>, input, output)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Instructions, floats, table_reads, others)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pressure, data, extra, kept)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Counts, precision, groups, caching,
                                   overwrites, looks_ahead, threads, pressure,
                                   registers, lds_bytes, barriers, transfers,
                                   float_operations, other_operations,
                                   exchanged_bytes, table_bytes, serial)

}  // namespace morpho::plan

namespace morpho::bench {

std::string ToJson(const plan::Counts& counts) {
  return nlohmann::json(counts).dump();
}

plan::Counts CountsFromJson(std::string_view text) {
  return nlohmann::json::parse(text);
}

}  // namespace morpho::bench
