// From the flags of an array to the problem that they state.

module;

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"
#include "morpho/group.h"

export module morpho.api.text.array_problems;

import morpho.api.text.array_options;

export namespace morpho::api {

// `named` as indices from 0, or all axes if it is empty. None may have length
// 0.
absl::StatusOr<std::vector<int>> AxesOf(std::span<const int64_t> shape,
                                        std::vector<int> named);

// The transform of an input of `shape` and `strides`, but for its precision,
// its window and its scale. With `parts`, the input is complex, and its two
// parts are transformed alike, as one more axis.
absl::StatusOr<Problem> ProblemOf(const ArrayOptions& options,
                                  std::vector<int64_t> shape,
                                  std::vector<int64_t> strides,
                                  bool parts = false);

// What the library is asked to do.
struct Job {
  // If one of the other two is set, it has only the strategy.
  Problem problem = {};
  std::optional<ConvolutionProblem> convolution = {};
  std::optional<GroupProblem> members = {};
  // Files with the bodies of the problem's callbacks, which are not read yet.
  std::string load_callback = {};
  std::string store_callback = {};
};

// The valid job of options that have --array or --group. A window has weights
// of 1, as no kernel depends on them.
absl::StatusOr<Job> JobOf(const ArrayOptions& options);

}  // namespace morpho::api
