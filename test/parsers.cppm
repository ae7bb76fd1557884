// Every parser that Morpho wrote, for its tests and its fuzzer.

module;

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

export module morpho.test.parsers;

export namespace morpho::test {

struct Parser {
  std::string_view name;
  // Parses the bytes, and reads all that it found in them.
  absl::Status (*parse)(std::string_view bytes);
  // Bytes that it accepts.
  std::string sample;
};

// They are called npy, cases, tuning and cache.
std::vector<Parser> Parsers();

}  // namespace morpho::test
