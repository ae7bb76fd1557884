// The transforms of scipy.fft, with its defaults, norms and result types.

module;

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.api.python.transforms;

import morpho.api.python.arrays;
import morpho.api.python.operation;
import morpho.plan;

export namespace morpho::python {

// The arguments of a call. Lists have an entry for each axis that is
// transformed.
struct Transform {
  // "complex", "real", "hermitian", "dct" or "dst".
  std::string family;
  bool inverse = false;
  // SciPy's `s`, in which -1 stands for the input's extent.
  std::optional<std::vector<int64_t>> lengths;
  std::optional<std::vector<int64_t>> axes;
  std::string norm;
  // Of cosines and sines.
  int type = 2;
  // 0 for SciPy's plain transform and 1 for its orthogonalised one.
  int weighting = 0;
  // How many outputs to keep; -1 for all.
  std::optional<std::vector<int64_t>> keep;
  // Whether index 0 is in the middle of each side, as after fftshift.
  plan::PerSide<bool> centred;
  // Along the last of `axes`.
  std::optional<std::vector<double>> window;
  // "magnitude" or "power".
  std::optional<std::string> measure;
  // The name of the result's real numbers. SciPy's rule is the default.
  std::optional<std::string> precision;
};

// A call, in the planner's terms.
struct Statement {
  plan::Description description;
  double scale = 1;
  // In elements, from the input's element zero to the first that is read.
  int64_t skipped = 0;
};

absl::StatusOr<Statement> StatementOf(const Transform& transform,
                                      const Array& input);

// Plans and compiles. The output is packed unless it is given, and is the input
// itself if `in_place`.
absl::StatusOr<std::shared_ptr<Operation>> Prepare(
    const Transform& transform, const Array& input,
    const std::optional<Array>& output, bool in_place, const Place& place);

// How the real numbers of a result of `input` are stored, unless `precision`
// names that.
absl::StatusOr<plan::Scalar> ResultScalar(
    Type input, const std::optional<std::string>& precision = {});

}  // namespace morpho::python
