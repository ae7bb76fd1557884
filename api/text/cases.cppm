// Transforms as people write them, on a command line or in a case file.

module;

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/fft.h"

export module morpho.api.text.cases;

export import morpho.api.text.array_problems;

export namespace morpho::api {

// A packed batch of transforms, from words such as "r2c", "f32", "256x256" and
// "4". The batch, which may have several axes too, comes first in the shape.
absl::StatusOr<Problem> ParseProblem(std::string_view kind,
                                     std::string_view precision,
                                     std::string_view lengths,
                                     std::string_view batch);

// "balance", "min_buffer" or "max_fusion".
absl::StatusOr<Strategy> ParseStrategy(std::string_view name);

// What a case file has after the group for the same transform as a valid
// `problem`, with the same layout.
std::string CaseWords(const Problem& problem);

// A command that benchmarks that case.
std::string BenchCommand(const Problem& problem);

// One line of a case file.
struct Case : Job {
  std::string group = {};
  // The rest of the line, with single spaces.
  std::string name = {};
};

// The words "GROUP KIND PRECISION LENGTHS BATCH", and then any of in-place,
// planar-input, planar-output, input=STRIDES and output=STRIDES. Or the flags
// of a Job, which a group may precede.
absl::StatusOr<Case> ParseCase(std::span<const std::string> words);

// Adds the weights and the members of `one` to `total`, and refuses a file that
// has too many.
absl::Status CountBulk(const Case& one, int64_t& total);

// How a file gives its transforms: as above, or with "SHAPE AXES" in place of
// "LENGTHS BATCH". It then has the option to-rows too, for an output whose
// transformed axes are the fastest.
enum class CaseForm { kBatch, kArray };

// Lines of cases, with # comments. An error names the line.
absl::StatusOr<std::vector<Case>> ParseCases(std::string_view text,
                                             CaseForm form = CaseForm::kBatch);
absl::StatusOr<std::vector<Case>> ReadCases(const std::string& path,
                                            CaseForm form = CaseForm::kBatch);

}  // namespace morpho::api
