// The one form in which everything below the API sees a transform.

module;

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

export module morpho.plan.problem;

export namespace morpho::plan {

// The longest axis that can be transformed, and the most axes of an array.
inline constexpr int64_t kMaxLength = int64_t{1} << 40;
inline constexpr int kMaxRank = 64;

// A limit on work memory that every plan is within.
inline constexpr int64_t kNoWorkLimit = INT64_MAX;

// The two arrays of a transform, or of one of its passes.
enum class Side { kInput, kOutput };
inline constexpr Side kSides[] = {Side::kInput, Side::kOutput};

// "input" or "output".
constexpr std::string_view NameOf(Side side) {
  return side == Side::kInput ? "input" : "output";
}

// A value for each side.
template <typename T>
struct PerSide {
  T input = {};
  T output = {};

  constexpr T& operator[](Side side) {
    return side == Side::kInput ? input : output;
  }
  constexpr const T& operator[](Side side) const {
    return side == Side::kInput ? input : output;
  }
  bool operator==(const PerSide&) const = default;
};

// Real numbers that a caller gave. They are equal if their bits are, so a NaN
// equals itself, and the two zeros differ.
struct Reals : std::vector<double> {
  using vector::vector;
  // NOLINTNEXTLINE(google-explicit-constructor)
  Reals(std::vector<double> numbers) : vector(std::move(numbers)) {}

  bool operator==(const Reals& other) const {
    return std::ranges::equal(std::as_bytes(std::span(*this)),
                              std::as_bytes(std::span(other)));
  }
};

// What the two sides hold. Direction and scale are arguments of the kernels,
// and so no part of a problem.
enum class Kind { kComplex, kRealToComplex, kComplexToReal, kRealToReal };

// How one real number is stored. Of a plan only the input can have integers,
// and only the first two kinds; the others are for graphs.
enum class Scalar {
  kHalf,
  kBFloat16,
  kSingle,
  kDouble,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kBool
};

// The size of one real number.
constexpr int Bytes(Scalar scalar) {
  constexpr int kBytes[] = {2, 2, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 1};
  return kBytes[static_cast<int>(scalar)];
}

// Whether it is a whole number or a truth value, and whether it has a sign.
constexpr bool IsIntegral(Scalar scalar) { return scalar >= Scalar::kInt8; }
constexpr bool IsSigned(Scalar scalar) { return scalar <= Scalar::kInt64; }

// The precision in which numbers stored as `scalar` are computed.
constexpr Scalar Arithmetic(Scalar scalar) {
  return scalar == Scalar::kDouble ? Scalar::kDouble : Scalar::kSingle;
}

// Whether a caller's function moves each element of a side: one that is given
// at execution, or one that is compiled into the kernel.
enum class Callback { kNone, kPointer, kSource };

// The bodies of the callbacks of the input and the output; empty for none.
using CallbackSources = PerSide<std::string>;

// The functions that an axis is expanded in.
enum class Basis {
  kFourier,
  // FFTW's REDFT00, 10, 01 and 11, and its RODFT likewise.
  kDct1,
  kDct2,
  kDct3,
  kDct4,
  kDst1,
  kDst2,
  kDst3,
  kDst4,
  // For an even number of reals, as many complex numbers as half of that, whose
  // products give convolutions that wrap round with the opposite sign. It needs
  // no untangling.
  kNegacyclic,
};

// Whether `basis` is one of cosines or of sines.
constexpr bool IsTrigonometric(Basis basis) {
  return basis >= Basis::kDct1 && basis <= Basis::kDst4;
}

// What is stored of each complex result, if not itself.
enum class Measure { kNone, kMagnitude, kPower };

// What the first and the last element of an axis are multiplied by. They make
// cosines orthogonal, and real transforms each other's adjoints.
struct EndWeights {
  double first = 1;
  double last = 1;

  bool operator==(const EndWeights&) const = default;
};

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
  PerSide<std::vector<int64_t>> strides;
  PerSide<bool> planar;
  bool in_place = false;
  bool may_destroy_input = false;
  CallbackSources callback_sources = {};
  // Nothing if it is `scalar`.
  std::optional<Scalar> input_scalar = {};
  // The shapes of the two arrays; empty if they hold every axis whole. An input
  // is padded with zeros or cropped, and an output is cropped.
  PerSide<std::vector<int64_t>> stored_shapes = {};
  // The index of each axis at which an array starts; empty for zeros. From
  // there it wraps round.
  PerSide<std::vector<int64_t>> firsts = {};
  // One for each of `axes`, or one for all; empty for Basis::kFourier.
  std::vector<Basis> bases = {};
  // If not empty, a weight for each element of the input along `window_axis`.
  Reals window = {};
  int window_axis = -1;
  Measure measure = Measure::kNone;
  // If not empty, the transform is multiplied by a packed spectrum of this
  // shape, and undone but for a factor of its length.
  std::vector<int64_t> spectrum_shape = {};
  // If not 0, the one axis is taken in blocks that start this far apart in both
  // arrays. Each block gives this many outputs, and nothing wraps round.
  int64_t hop = 0;
  // The most work memory that a plan may ask for, in bytes.
  int64_t work_limit = kNoWorkLimit;
  // Whether the input has only the real parts of its complex numbers.
  bool real_input = false;
  // Empty, or one for each of `axes`. Only a halved axis and those of cosines
  // or sines may have any but 1, and a halved one only in its spectrum.
  std::vector<PerSide<EndWeights>> end_weights = {};

  bool operator==(const Description&) const = default;
};

// The `count` elements from index `first` that an array holds of an axis. Both
// are 0 if it holds the axis whole.
struct Range {
  int64_t first = 0;
  int64_t count = 0;

  bool operator==(const Range&) const = default;
};

// One index of the array. Strides count real numbers, not elements.
struct Dimension {
  int64_t length = 1;
  PerSide<int64_t> strides = {};
  int64_t spectrum_stride = 0;
  PerSide<Range> ranges = {};
  Basis basis = Basis::kFourier;
  bool windowed = false;
  PerSide<EndWeights> end_weights = {};
  // Whether each stride is given to the kernels when they are launched. It is
  // unless the transformed lengths alone decide it.
  PerSide<bool> given_strides = {};
  bool given_spectrum_stride = false;

  bool operator==(const Dimension&) const = default;
};

// A set of a problem's dimensions, of which one may count blocks.
using DimensionSet = std::bitset<kMaxRank + 1>;

// Where a transform's kernels work out a graph's expressions: in the place of
// the load, of the product with a spectrum, and of the store.
struct Expressions {
  bool load = false;
  bool product = false;
  bool store = false;

  bool operator==(const Expressions&) const = default;
};

// A valid transform in canonical form: equal work gives equal problems.
struct Problem {
  Kind kind = Kind::kComplex;
  Scalar scalar = Scalar::kSingle;
  // The first `rank` are transformed, fastest first, except that the halved
  // axis of a real transform leads. The rest are looped over, fastest first.
  std::vector<Dimension> dimensions;
  int rank = 0;
  // A loop that is slower than all of `dimensions` in the output, and not the
  // fastest in the input; of length 1 if there is none.
  Dimension batch = {};
  PerSide<bool> planar = {};
  bool in_place = false;
  // Whether the elements of each array may hold intermediate results.
  bool input_is_scratch = false;
  bool output_is_scratch = true;
  Expressions expressions = {};
  CallbackSources callback_sources = {};
  Scalar input_scalar = scalar;
  // The weights of the dimension that is windowed.
  Reals window = {};
  Measure measure = Measure::kNone;
  // Whether it is a convolution.
  bool filters = false;
  // If not 0, `dimensions[rank]` counts blocks.
  int64_t hop = 0;
  int64_t work_limit = kNoWorkLimit;
  bool real_input = false;

  bool operator==(const Problem&) const = default;
};

// Whether the memory of `side` is known only to a callback, and so can hold no
// intermediate result.
bool IsOpaque(const Problem& problem, Side side);

// Whether the transform has real numbers on `side`.
bool IsReal(Kind kind, Side side);

// Whether the array on `side` has them, as a measured output and a `real_input`
// do too.
bool StoresReals(const Problem& problem, Side side);

// How the array on `side` stores its numbers.
Scalar ScalarOf(const Problem& problem, Side side);

// Whether every axis is expanded in cosines or sines.
bool IsTrigonometric(const Problem& problem);

// The elements of the spectrum of an axis of `length` reals.
constexpr int64_t SpectrumLength(int64_t length, Basis basis) {
  return length / 2 + (basis == Basis::kNegacyclic ? 0 : 1);
}

// The size of a convolution's spectrum.
int64_t SpectrumBytes(const Problem& problem);

// How many elements a convolution's spectrum has along `dimensions[index]`, if
// it has a stride there.
int64_t SpectrumExtent(const Problem& problem, int index);

// How many elements `side` has along `dimensions[index]`, stored or not.
int64_t AxisLength(const Problem& problem, Side side, int index);

// How many elements `side` stores along `dimensions[index]`.
int64_t Extent(const Problem& problem, Side side, int index);

// The elements that a packed array has room for there. In place, a row of reals
// is as long as its spectrum.
int64_t RoomAlong(const Problem& problem, Side side, int index);

// The stride of neighbouring elements on `side`: 1 or 2.
int NumbersOfElement(const Problem& problem, Side side);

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
