// The file in which `morpho tune` keeps its choices. After a line with the
// format's version, each line is
//   TARGET KIND PRECISION LENGTHS BATCH [OPTIONS] = STRATEGY RECIPE...
// and of two for one problem the later counts.

module;

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "morpho/fft.h"

export module morpho.api.text.tuning_file;

import morpho.plan;
import morpho.runtime;

export namespace morpho::api {

inline constexpr std::string_view kTuningHeader =
    "morpho-tuning 1\n"
    "# TARGET KIND PRECISION LENGTHS BATCH [OPTIONS] = STRATEGY PASSES SWEEP "
    "SHAPES\n";

// All that a schedule depends on, besides its target.
struct Request {
  plan::Problem problem;
  assign::Strategy strategy = assign::Strategy::kBalance;
  // From the tuning file; empty if that has no line for it.
  std::vector<std::string> recipe;

  // Where that line is, for messages.
  std::string origin = {};

  bool operator==(const Request& other) const {
    return problem == other.problem && strategy == other.strategy &&
           recipe == other.recipe;
  }
};

// One line.
struct Tuning {
  std::string target;
  Request request;
};

// An error names the line.
absl::StatusOr<std::vector<Tuning>> ParseTunings(std::string_view text);

// The text of the file at `path`, if ParseTunings() takes it.
absl::StatusOr<std::string> ReadTuningText(const std::string& path);

// Checks `problem`, and looks it up in its tuning file.
absl::StatusOr<Request> RequestOf(const Problem& problem,
                                  const plan::Target& target);

// The same for `canonical`, a part of `problem`, with its strategy and tuning
// file.
absl::StatusOr<Request> RequestOf(const Problem& problem,
                                  plan::Problem canonical,
                                  const plan::Target& target);

// Schedules for `target` with no device: as the recipe says if it can be
// followed, or else as the cost model does.
absl::StatusOr<assign::Schedule> ScheduleFor(const Request& request,
                                             const plan::Target& target);
absl::StatusOr<assign::Schedule> ScheduleFor(const Problem& problem,
                                             const plan::Target& target);

}  // namespace morpho::api
