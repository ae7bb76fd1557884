// The flags of the morpho command. They are defined outside any module, because
// abseil registers them from static initialisers.

#ifndef MORPHO_API_COMMAND_FLAGS_H_
#define MORPHO_API_COMMAND_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/flags/declare.h"

ABSL_DECLARE_FLAG(bool, inverse);
ABSL_DECLARE_FLAG(std::vector<std::string>, axes);
ABSL_DECLARE_FLAG(std::string, norm);
ABSL_DECLARE_FLAG(bool, real);
ABSL_DECLARE_FLAG(std::optional<int64_t>, length);
ABSL_DECLARE_FLAG(std::vector<std::string>, shape);
ABSL_DECLARE_FLAG(std::vector<std::string>, keep);
ABSL_DECLARE_FLAG(std::vector<std::string>, first);
ABSL_DECLARE_FLAG(std::optional<int>, dct);
ABSL_DECLARE_FLAG(std::optional<int>, dst);
ABSL_DECLARE_FLAG(std::vector<std::string>, bases);
ABSL_DECLARE_FLAG(std::string, window);
ABSL_DECLARE_FLAG(std::string, measure);
ABSL_DECLARE_FLAG(std::optional<int64_t>, frame);
ABSL_DECLARE_FLAG(std::optional<int64_t>, hop);
ABSL_DECLARE_FLAG(std::string, mode);
ABSL_DECLARE_FLAG(bool, correlate);
ABSL_DECLARE_FLAG(std::string, strategy);
ABSL_DECLARE_FLAG(std::string, kind);
ABSL_DECLARE_FLAG(std::string, precision);
ABSL_DECLARE_FLAG(std::string, lengths);
ABSL_DECLARE_FLAG(std::string, batch);
ABSL_DECLARE_FLAG(std::optional<uint64_t>, work_limit);
ABSL_DECLARE_FLAG(bool, in_place);
ABSL_DECLARE_FLAG(std::string, target);
ABSL_DECLARE_FLAG(int, devices);
ABSL_DECLARE_FLAG(bool, transposed);
ABSL_DECLARE_FLAG(bool, explain);
ABSL_DECLARE_FLAG(bool, source);
ABSL_DECLARE_FLAG(bool, json);
ABSL_DECLARE_FLAG(bool, compile);
ABSL_DECLARE_FLAG(bool, quick);

#endif  // MORPHO_API_COMMAND_FLAGS_H_
