// The file in which `morpho tune` keeps its choices. After a line with the
// format's version, each line is
//   TARGET KIND PRECISION LENGTHS BATCH [OPTIONS] = STRATEGY RECIPE...
// or has the flags of a case after its target. A convolution's recipe begins
// with its PaddingWord(). The kernel of a graph's fused passes has
//   TARGET fused NAME... = SHAPE...
// Of two lines for one problem the later counts.

module;

#include <memory>
#include <optional>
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

// All that a plan depends on, besides its target.
struct Request {
  plan::Problem problem = {};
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
  // If set, the request is for its signal at `padding`.
  std::optional<plan::Convolution> convolution = {};
  plan::Padding padding = {};
  // If not empty, the request has only a recipe, for the sweeps of this name.
  std::string fused = {};
};

// As in "padded=8x2048", or "padded=8x512,hop=448".
std::string PaddingWord(const plan::Padding& padding);

// An error names the line.
absl::StatusOr<std::vector<Tuning>> ParseTunings(std::string_view text);

// What new lines of the file at `path` are to follow: its text, if
// ParseTunings() takes that, or a header if there is no such file.
absl::StatusOr<std::string> TuningTextSoFar(const std::string& path);

// What a new line ends with.
std::string TimesComment(double seconds, double usual_seconds);

// The lines of the tuning file that `problem` or the environment names; none if
// neither does. A file is parsed again only when its text has changed.
absl::StatusOr<std::shared_ptr<const std::vector<Tuning>>> TuningsFor(
    const Problem& problem);

// Says on stderr, once in a process, that the line of `request` is not used.
void PassOver(const Request& request, std::string_view cause);

}  // namespace morpho::api
