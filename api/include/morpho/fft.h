// Morpho's C++ API. `import morpho;` gives the same names.
//
//   absl::StatusOr<morpho::Plan> plan =
//       morpho::Plan::Create({.shape = {batch, 4096}, .axes = {1}});
//   if (!plan.ok()) return plan.status();
//   return plan->Execute(input, output, {.stream = stream});

#ifndef MORPHO_FFT_H_
#define MORPHO_FFT_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace morpho {

// How real numbers are stored. The two 16-bit formats are computed in f32.
enum class Precision { kF32, kF64, kF16, kBf16 };

// What the signal is. The spectrum of a real signal is stored as its first
// length / 2 + 1 elements along the last of Problem::axes.
enum class Domain { kComplex, kReal };

// Forward, from signal to spectrum, has the exponent -2 pi i j k / length.
// Neither direction normalises.
enum class Direction { kForward, kInverse };

// The cosine and sine transforms of types I to IV, as FFTW defines them:
// REDFT00, 10, 01 and 11, and RODFT likewise. Direction::kInverse exchanges II
// and III, which undoes the forward transform but for a factor of 2 * length;
// for DCT-I and DST-I, of 2 * (length - 1) and 2 * (length + 1).
enum class Basis { kDct1, kDct2, kDct3, kDct4, kDst1, kDst2, kDst3, kDst4 };

// How the numbers of the input are stored: as Precision says, or as signed
// integers.
enum class InputType { kPrecision, kInt8, kInt16 };

// What is stored of each scaled complex result: itself, or as a real number its
// absolute value or the square of that.
enum class Measure { kNone, kMagnitude, kPower };

// How a plan trades work memory for speed.
enum class Strategy {
  // The fastest plan with at most one temporary, which holds only part of the
  // batch where that costs little. Unless the problem has a limit of its own,
  // it takes over 512 MiB only where less would take a quarter longer, or in
  // place half as long again.
  kBalance,
  // The least work memory, then the fastest.
  kMinBuffer,
  // The fastest, whatever the memory.
  kMaxFusion,
};

// Where the elements of the input or the output are. Numbers count elements of
// that side's own type, real or complex.
struct Layout {
  // One for each axis of the shape; they may be negative. Empty means packed in
  // row-major order, except that in place each row of a real signal is padded
  // to the size of a row of its spectrum.
  std::vector<int64_t> strides = {};
  // From the pointer to the element whose indices are all zero.
  int64_t offset = 0;
  // Whether real and imaginary parts are in two arrays.
  bool planar = false;
  // The shape of this array, if it is not that of the transform's side. Along
  // the transformed axes, an input is padded with zeros or cropped, as by
  // NumPy's `s`, and an output is cropped.
  std::vector<int64_t> shape = {};
  // For each axis, the transform's index of this array's first element;
  // negative from the end, and empty for zeros. The array wraps round, except
  // along a halved axis or one of cosines or sines.
  std::vector<int64_t> first = {};
};

// A transform of an array along some of its axes. The other axes are batches.
struct Problem {
  // The shape of the signal, with any padding, slowest axis first. If an axis
  // that is not transformed has length 0, executions do nothing.
  std::vector<int64_t> shape = {};
  // Indices into `shape`, negative from its end. Empty means all.
  std::vector<int> axes = {};
  Precision precision = Precision::kF32;
  Domain domain = Domain::kComplex;
  Direction direction = Direction::kForward;
  // Multiplies the result. The computing precision must be able to hold it.
  double scale = 1;
  // Whether the output replaces the input.
  bool in_place = false;
  Layout input = {};
  Layout output = {};
  // Lets a transform that is not in place overwrite its input, which can save
  // work memory. Otherwise the input is never changed.
  bool may_destroy_input = false;
  Strategy strategy = Strategy::kBalance;
  // A file from `morpho tune`, whose choice for this problem, if it has one,
  // replaces the planner's. Empty means the variable MORPHO_TUNING_FILE.
  std::string tuning_file = {};
  // The bodies of device functions that are compiled into the kernels, and
  // called exactly once for each element instead of reading or writing it:
  //   Element load(const void* data, long long offset, void* user)
  //   void store(void* data, long long offset, Element value, void* user)
  // Element is Real, float or double, or else Complex, which has members x and
  // y, the arithmetic operators, conj() and norm(). Nothing else touches that
  // side's array, which cannot be planar.
  std::string load_callback = {};
  std::string store_callback = {};
  // Leaves compiling, and its errors, to the first execution. A plan that is
  // only asked for its work size then costs about a millisecond.
  bool compile_on_first_use = false;
  // For a real-to-real transform, which needs Domain::kReal: one for each of
  // `axes`, or one for all.
  std::vector<Basis> bases = {};
  InputType input_type = InputType::kPrecision;
  // If not empty, a weight for each element that is read along `window_axis`,
  // which is one of `axes`.
  std::vector<double> window = {};
  int window_axis = -1;
  Measure measure = Measure::kNone;
  // The most that Plan::work_bytes() may be. The plan is the fastest within it;
  // if there is none, the error says how much the leanest needs.
  std::optional<size_t> work_limit = std::nullopt;
};

// What an execution gives to the callback of one side.
struct Callback {
  // If not null, a device function that is called exactly once for each element
  // instead of reading or writing it. With T the type of a stored element, it
  // is
  //   T load(T* data, size_t offset, void* user, void* unused)
  //   void store(T* data, size_t offset, T value, void* user, void* unused)
  // The output array may still hold intermediate results.
  void* function = nullptr;
  // For that function, or for the callback that the problem has as source.
  void* user = nullptr;
};

// What Plan::Execute() takes besides the two arrays.
struct Execution {
  // A hipStream_t; null is the default stream.
  void* stream = nullptr;
  // Device memory of at least Plan::work_bytes(), aligned as one complex number
  // of the computing precision, that nothing else uses until the transform is
  // done. If it is null, Morpho lends some, which it keeps for the next call.
  void* work = nullptr;
  size_t work_bytes = 0;
  // The imaginary parts of a planar side.
  const void* input_imaginary = nullptr;
  void* output_imaginary = nullptr;
  Callback load = {};
  Callback store = {};
};

// A transform, compiled for one device. It never changes, so it can be used
// from many threads at once; copies are cheap and share everything. The last
// copy must outlive any graph that has captured it.
class Plan {
 public:
  // Plans `problem` for the calling thread's current GPU, or for the device
  // that the variable MORPHO_DEVICE names. An error says what is wrong, and
  // where.
  static absl::StatusOr<Plan> Create(const Problem& problem);

  // Declared so that there are no moves, which would leave a plan empty.
  Plan(const Plan&) = default;
  Plan& operator=(const Plan&) = default;
  ~Plan() = default;

  // The size of the work buffer; often 0.
  size_t work_bytes() const;

  // Enqueues the transform of `input` into `output`, which are device pointers,
  // and equal in place. Bad arguments are refused before anything is written.
  absl::Status Execute(const void* input, void* output,
                       const Execution& execution = {}) const;

  // The passes, their buffers and their launches, for people to read.
  std::string Describe() const;

 private:
  struct State;

  explicit Plan(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

// The plans that are alive in this process.
struct PlanCounts {
  // One for each Plan::Create() of which a copy is left.
  size_t total = 0;
  // Those that differ in more than direction, scale and offsets. The others
  // share their kernels and tables.
  size_t unique = 0;
};
PlanCounts CountPlans();

// The library's version, as in "1.2.3".
const char* Version();

}  // namespace morpho

#endif  // MORPHO_FFT_H_
