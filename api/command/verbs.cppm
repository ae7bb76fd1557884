// The verbs of the morpho command, and their flags.

module;

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

export module morpho.command.verbs;

export namespace morpho::command {

struct Verb {
  std::string_view name;
  // What follows the name, and what the verb does, for --help.
  std::string_view synopsis;
  std::string_view summary;
  // Nothing if `run` checks it.
  std::optional<int> operand_count;
  // The flags that it reads.
  std::vector<std::string_view> flags;
  absl::Status (*run)(std::span<const std::string> operands);
};

std::vector<Verb> Verbs();

}  // namespace morpho::command
