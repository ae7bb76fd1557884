// The flags of the morpho command. They are defined outside any module, because
// abseil registers them from static initialisers.

#ifndef MORPHO_API_COMMAND_FLAGS_H_
#define MORPHO_API_COMMAND_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/flags/declare.h"

// The others are read by their names.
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
ABSL_DECLARE_FLAG(int, seconds);
ABSL_DECLARE_FLAG(std::string, name);
ABSL_DECLARE_FLAG(bool, natural);
ABSL_DECLARE_FLAG(int, threads);
ABSL_DECLARE_FLAG(int, elements);

#endif  // MORPHO_API_COMMAND_FLAGS_H_
