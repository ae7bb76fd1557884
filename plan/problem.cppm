// The one form in which everything below the API sees a transform.

module;

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.plan.problem;

export namespace morpho::plan {

// The longest axis that can be transformed, and the most axes of an array.
inline constexpr int64_t kMaxLength = int64_t{1} << 40;
inline constexpr int kMaxRank = 64;

// What the two sides hold. Direction and scale are arguments of the kernels,
// and so no part of a problem.
enum class Kind { kComplex, kRealToComplex, kComplexToReal };

// How one real number is stored.
enum class Scalar { kHalf, kBrainHalf, kSingle, kDouble };

// The size of one real number.
constexpr int Bytes(Scalar scalar) {
  return scalar == Scalar::kDouble ? 8 : scalar == Scalar::kSingle ? 4 : 2;
}

// The precision in which numbers stored as `scalar` are computed.
constexpr Scalar Arithmetic(Scalar scalar) {
  return scalar == Scalar::kDouble ? Scalar::kDouble : Scalar::kSingle;
}

// Whether a caller's function moves each element of a side: one that is given
// at execution, or one that is compiled into the kernel.
enum class Callback { kNone, kPointer, kSource };

// The bodies of the callbacks of the input and the output; empty for none.
using CallbackSources = std::array<std::string, 2>;

// A transform as its caller states it: an array, and the axes to transform.
struct Description {
  Kind kind = Kind::kComplex;
  Scalar scalar = Scalar::kSingle;
  // Slowest first; for a real transform, the shape of the real side.
  std::vector<int64_t> shape;
  // Indices into `shape`, negative from its end; empty for all. A real
  // transform halves the last one named.
  std::vector<int> axes;
  // In elements of that side's own type; empty for a packed array.
  std::vector<int64_t> input_strides;
  std::vector<int64_t> output_strides;
  bool input_planar = false;
  bool output_planar = false;
  bool in_place = false;
  bool may_destroy_input = false;
  CallbackSources callback_sources = {};
};

// One index of the array. Strides count real numbers, not elements.
struct Dimension {
  int64_t length = 1;
  int64_t input_stride = 0;
  int64_t output_stride = 0;

  bool operator==(const Dimension&) const = default;
};

// A valid transform in canonical form: equal work gives equal problems.
struct Problem {
  Kind kind = Kind::kComplex;
  Scalar scalar = Scalar::kSingle;
  // The first `rank` are transformed, fastest first, except that the halved
  // axis of a real transform leads. The rest are looped over, fastest first.
  std::vector<Dimension> dimensions;
  int rank = 0;
  // A loop that is slower than all of `dimensions`; of length 1 if none is.
  Dimension batch;
  bool input_planar = false;
  bool output_planar = false;
  bool in_place = false;
  // Whether the input's elements may hold intermediate results.
  bool input_is_scratch = false;
  CallbackSources callback_sources = {};

  bool operator==(const Problem&) const = default;
};

// The two arrays of a transform.
enum class Side { kInput, kOutput };

// The axes of `description` as indices from 0, in their order.
absl::StatusOr<std::vector<int>> TransformedAxes(
    const Description& description);

// Checks `description`; an error names the axis and the cause.
absl::StatusOr<Problem> MakeProblem(const Description& description);

// Whether the memory of `side` is known only to a callback, and so can hold no
// intermediate result.
bool IsOpaque(const Problem& problem, Side side);

// Whether `side` holds real numbers.
bool IsReal(Kind kind, Side side);

// How many elements `side` stores along `dimensions[index]`.
int64_t Extent(const Problem& problem, Side side, int index);

// How many real numbers `side` holds, in all its planes.
int64_t NumberCount(const Problem& problem, Side side);

// The strides of a row-major array of `shape` with no gaps.
std::vector<int64_t> PackedStrides(std::span<const int64_t> shape);

// The real numbers [`first`, `last`] between which a plane of an array lies,
// counted from its element zero.
struct Footprint {
  int64_t first = 0;
  int64_t last = 0;
};
Footprint FootprintOf(const Problem& problem, Side side);

}  // namespace morpho::plan
