// A whole job, fused into its transforms. `import morpho;` gives the same
// names.
//
//   morpho::Graph graph;
//   const morpho::Expression psi = graph.Input({batch, 4096});
//   const morpho::Expression kinetic = graph.Input({4096});
//   graph.Output(Ifft(Fft(psi * Exp(1i * Norm(psi)), {-1}) * kinetic, {-1}));
//   absl::StatusOr<morpho::GraphPlan> plan = morpho::GraphPlan::Create(graph);
//   plan->Execute({psi_data, kinetic_data}, {result});

#ifndef MORPHO_GRAPH_H_
#define MORPHO_GRAPH_H_

#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"
#include "morpho/nufft.h"

namespace morpho {

// How the real numbers of an array are stored, and the type of an expression.
//
// A graph's own precision is f64 if any of its arrays has that, and otherwise
// f32. Its tables, scalars and indices have that type, and so have the inputs
// of the first six kinds here; Expression::As() gives any other. Operands are
// promoted to the type that holds both, and a number takes its partner's.
// Integers wrap. Where they will not do, as in a quotient or a transform, the
// graph's precision serves, as it does for truth values in arithmetic.
enum class Storage {
  kF32,
  kF64,
  kF16,
  kBf16,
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

// How an input or an output lies in memory.
struct ArrayLayout {
  Storage storage = Storage::kF32;
  Domain domain = Domain::kComplex;
  // In elements; they may be negative. Empty means packed in row-major order.
  std::vector<int64_t> strides = {};
};

// What takes each element by itself, as NumPy's function of that name does.
// Operands broadcast. kNorm is |x|^2, a comparison gives kBool, and kWhere
// takes its second operand where its first is not 0. That one must be real, as
// must those from kMinimum to kLessOrEqual and from kFloorDivide on. Those from
// kAnd to kShiftRight are integers or truth values.
enum class Operation {
  kNegate,
  kConjugate,
  kReal,
  kImaginary,
  kAbsolute,
  kNorm,
  kAngle,
  kSquareRoot,
  kExp,
  kLog,
  kSine,
  kCosine,
  kTanh,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kPower,
  kMinimum,
  kMaximum,
  kLess,
  kLessOrEqual,
  kEqual,
  kWhere,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
  kFloorDivide,
  kRemainder,
  kFloor,
  kRound,
  kLog1p,
  kExpm1,
  kErf
};

// What several elements become, as in NumPy. A NaN is both the greatest and the
// least. An index is a kInt64 that counts them in row-major order, and is the
// first of equals.
enum class Reduction {
  kSum,
  kMaximum,
  kMinimum,
  kIndexOfMaximum,
  kIndexOfMinimum,
  kVariance,
  kStandardDeviation
};

// What lies beyond the ends of an axis: nothing that may be read, zeros, its
// other end, or its mirror image without the end element. The last two reach as
// far as the axis is long.
enum class Boundary { kNone, kZero, kWrap, kReflect };

// A transform within a graph. The fields that a Problem has mean the same. Each
// list is empty, or has an entry for each of `axes`.
struct Transform {
  std::vector<int> axes = {};
  Domain domain = Domain::kComplex;
  Direction direction = Direction::kForward;
  double scale = 1;
  std::vector<Basis> bases = {};
  // Of the signal, to which the operand is padded with zeros or cropped. By
  // default they are its own; for a real inverse, the last is even.
  std::vector<int64_t> lengths = {};
  // How many outputs to keep.
  std::vector<int64_t> keep = {};
  // As Layout::first.
  std::vector<int64_t> input_first = {};
  std::vector<int64_t> output_first = {};
};

// An array of a graph, or a number. Axes are negative from the end. One that
// cannot be made has an error that names its operation, and so has all that is
// made from it, and then the graph.
class Expression {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a number is an operand.
  Expression(double number) : number_(number) {}
  Expression(std::complex<double> number) : number_(number) {}
  // NOLINTEND(google-explicit-constructor)

  // `operation` of `operands`, of which one at least is of a graph.
  static Expression Of(Operation operation,
                       const std::vector<Expression>& operands);
  // `parts` one after another along `axis`, or along a new one there.
  static Expression Concatenated(const std::vector<Expression>& parts,
                                 int axis);
  static Expression Stacked(const std::vector<Expression>& parts, int axis = 0);

  // As NumPy's einsum, with no letter twice in one operand. It is for a few
  // coils or channels: a library of matrix products is faster for many.
  static Expression Contracted(std::string_view subscripts,
                               const std::vector<Expression>& operands);

  const absl::Status& status() const { return status_; }
  std::vector<int64_t> shape() const;
  bool is_complex() const;

  // As it would be after a store as `storage`, but that a real number loses its
  // fraction to become an integer. f16 and bf16 are then held as f32.
  Expression As(Storage storage) const;

  Expression Transformed(const Transform& transform) const;

  // Its non-uniform transform of type 1 or 2, at the points with `coordinates`,
  // which are sorted at each execution. It has its own batch and precision.
  Expression Nufft(const NufftProblem& problem,
                   const std::vector<Expression>& coordinates) const;

  // With `filter` along `axes`, by default all, as a Convolution. The other
  // axes broadcast.
  Expression Convolved(const Expression& filter, ConvolutionMode mode,
                       const std::vector<int>& axes = {},
                       bool correlates = false) const;

  // The `count` elements from index `first` of `axis` on, `step` apart. With a
  // boundary, this also pads and rolls.
  Expression Sliced(int axis, int64_t first, int64_t count, int64_t step = 1,
                    Boundary boundary = Boundary::kNone) const;
  // One element of the first axis, without that axis.
  Expression operator[](int64_t index) const;
  // With these of its axes, counted from 0, where -1 is a new one. Those that
  // are left out must have one element.
  Expression Arranged(const std::vector<int>& axes) const;

  // Its elements in row-major order, in `shape`, of which one extent may be -1.
  Expression Reshaped(const std::vector<int64_t>& shape) const;
  // Replaces `axis` with two: the whole frames that start `hop` apart, and
  // their elements.
  Expression Framed(int axis, int64_t length, int64_t hop) const;
  // Replaces `axis` and the one before it with the sum of such frames.
  Expression OverlapAdded(int axis, int64_t hop) const;
  // Over `axes`, in a fixed order. If it `keeps` them, they have one element.
  Expression Summed(const std::vector<int>& axes, bool keeps = false) const;

  // The same for any reduction. A variance is divided by the number of its
  // terms less `correction`.
  Expression Reduced(Reduction reduction, const std::vector<int>& axes,
                     bool keeps = false, double correction = 0) const;

  // Its elements at the integers `indices` along `axes`, one array for each.
  // All have its rank, and broadcast with each other and with its other axes. A
  // negative index counts from the end. For one that is out of range, see
  // GraphPlan::Execute().
  Expression Gathered(const std::vector<int>& axes,
                      const std::vector<Expression>& indices) const;

  // A copy with `values` in the place of those elements, where the last in
  // row-major order prevails; or with all of them added, if it `adds`.
  Expression Scattered(const std::vector<int>& axes,
                       const std::vector<Expression>& indices,
                       const Expression& values, bool adds) const;
  // The product of `matrix`, row by row, with `axis`. It costs as much for each
  // row as the widest run between any row's zeros.
  Expression Banded(int axis, int64_t rows,
                    const std::vector<double>& matrix) const;

 private:
  friend class Graph;
  friend class GraphPlan;
  struct State;

  Expression(std::shared_ptr<State> state, const absl::StatusOr<int>& step);

  // The step `add`, which `needs` something of `operands`, in their graph.
  template <typename Needs, typename Add>
  static Expression From(const std::vector<Expression>& operands, Needs needs,
                         Add add);

  std::shared_ptr<State> state_;
  int step_ = 0;
  std::complex<double> number_;
  absl::Status status_;
};

// A job while it is being described, by one thread at a time. Copies are the
// same graph. It has at most 2^18 nodes; 64 each of inputs, outputs and
// scalars; and 16 axes in an array.
class Graph {
 public:
  Graph();

  // Declared so that there are no moves, which would leave one empty.
  Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = default;
  ~Graph() = default;

  // The next array, and the next real number, that each execution is given.
  Expression Input(const std::vector<int64_t>& shape,
                   const ArrayLayout& layout = {});
  Expression Scalar();

  // A constant packed array, of at most 2^24 real `numbers`. The two parts of a
  // complex element follow each other.
  Expression Table(const std::vector<int64_t>& shape,
                   const std::vector<double>& numbers,
                   Domain domain = Domain::kReal);

  // 0, 1, ..., `count` - 1; and the signed frequencies 0, 1, ..., -2, -1.
  Expression Indices(int64_t count);
  Expression Frequencies(int64_t count);
  // The same as integers, which are exact at any length.
  Expression WholeIndices(int64_t count);
  Expression WholeFrequencies(int64_t count);

  // Makes `result` the next array that each execution writes. Its error is the
  // graph's too. Real numbers that are stored as integers are rounded, and
  // saturate.
  void Output(const Expression& result, const ArrayLayout& layout = {});

  // The first error of an output.
  absl::Status status() const;

 private:
  friend class GraphPlan;

  // The step `add`, which has no operands.
  template <typename Add>
  Expression Source(Add add);

  std::shared_ptr<Expression::State> state_;
};

// A graph, compiled for one device. It is shared and used as a Plan is. Of an
// Execution it takes the stream and the work buffer.
class GraphPlan {
 public:
  // Plans `graph` for the device that Plan::Create() would.
  static absl::StatusOr<GraphPlan> Create(const Graph& graph);
  // The same with the `strategy` and the `work_limit` of a Problem.
  static absl::StatusOr<GraphPlan> Create(
      const Graph& graph, Strategy strategy,
      std::optional<size_t> work_limit = std::nullopt);

  GraphPlan(const GraphPlan&) = default;
  GraphPlan& operator=(const GraphPlan&) = default;
  ~GraphPlan() = default;

  size_t work_bytes() const;

  // How many passes over memory it takes.
  int passes() const;

  // Enqueues the job. No output may lie within the span of another array. Bad
  // arguments are refused before anything is written.
  //
  // If an index may be out of range, it waits for the job, unless the stream is
  // being captured. One that was touches no memory: it gathers NaN, or 0 among
  // integers, and is an OutOfRange error of this or the next execution that
  // waits. Indices that are tables, clamped, remainders or those of maxima need
  // no wait.
  absl::Status Execute(const std::vector<const void*>& inputs,
                       const std::vector<void*>& outputs,
                       const std::vector<double>& scalars = {},
                       const Execution& execution = {}) const;

  // The plan of the gradients of the real or complex `inputs`, which are its
  // packed outputs. It takes this one's inputs and scalars, and after those
  // inputs the gradient of each output that has no integers, laid out as that
  // is. The gradient of a complex number is that of its real part, plus i times
  // that of its imaginary part.
  absl::StatusOr<GraphPlan> Gradient(const std::vector<int>& inputs) const;

  // What each pass does, for people to read.
  std::string Describe() const;

  // Compiles its kernels into the kernel cache. With MORPHO_DEVICE=sim:gfx942,
  // say, that needs hipRTC but no GPU.
  absl::Status Precompile() const;

 private:
  struct State;

  explicit GraphPlan(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

// NumPy's fftn, ifftn, rfftn and irfftn. The inverses divide by the length.
Expression Fft(const Expression& x, const std::vector<int>& axes = {});
Expression Ifft(const Expression& x, const std::vector<int>& axes = {});
Expression Rfft(const Expression& x, const std::vector<int>& axes = {});
Expression Irfft(const Expression& x, const std::vector<int>& axes = {},
                 const std::vector<int64_t>& lengths = {});

// Shorthands for Expression::Of().
inline Expression operator-(const Expression& x) {
  return Expression::Of(Operation::kNegate, {x});
}
inline Expression Conj(const Expression& x) {
  return Expression::Of(Operation::kConjugate, {x});
}
inline Expression Real(const Expression& x) {
  return Expression::Of(Operation::kReal, {x});
}
inline Expression Imag(const Expression& x) {
  return Expression::Of(Operation::kImaginary, {x});
}
inline Expression Abs(const Expression& x) {
  return Expression::Of(Operation::kAbsolute, {x});
}
inline Expression Norm(const Expression& x) {
  return Expression::Of(Operation::kNorm, {x});
}
inline Expression Angle(const Expression& x) {
  return Expression::Of(Operation::kAngle, {x});
}
inline Expression Sqrt(const Expression& x) {
  return Expression::Of(Operation::kSquareRoot, {x});
}
inline Expression Exp(const Expression& x) {
  return Expression::Of(Operation::kExp, {x});
}
inline Expression Log(const Expression& x) {
  return Expression::Of(Operation::kLog, {x});
}
inline Expression Sin(const Expression& x) {
  return Expression::Of(Operation::kSine, {x});
}
inline Expression Cos(const Expression& x) {
  return Expression::Of(Operation::kCosine, {x});
}
inline Expression Tanh(const Expression& x) {
  return Expression::Of(Operation::kTanh, {x});
}
inline Expression operator+(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kAdd, {x, y});
}
inline Expression operator-(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kSubtract, {x, y});
}
inline Expression operator*(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kMultiply, {x, y});
}
inline Expression operator/(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kDivide, {x, y});
}
inline Expression operator<(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kLess, {x, y});
}
inline Expression operator>(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kLess, {y, x});
}
inline Expression operator<=(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kLessOrEqual, {x, y});
}
inline Expression operator>=(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kLessOrEqual, {y, x});
}
inline Expression operator&(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kAnd, {x, y});
}
inline Expression operator|(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kOr, {x, y});
}
inline Expression operator^(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kXor, {x, y});
}
inline Expression operator<<(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kShiftLeft, {x, y});
}
inline Expression operator>>(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kShiftRight, {x, y});
}
inline Expression operator%(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kRemainder, {x, y});
}
inline Expression Equal(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kEqual, {x, y});
}
inline Expression Pow(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kPower, {x, y});
}
inline Expression Minimum(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kMinimum, {x, y});
}
inline Expression Maximum(const Expression& x, const Expression& y) {
  return Expression::Of(Operation::kMaximum, {x, y});
}
inline Expression Where(const Expression& condition, const Expression& x,
                        const Expression& y) {
  return Expression::Of(Operation::kWhere, {condition, x, y});
}

}  // namespace morpho

#endif  // MORPHO_GRAPH_H_
