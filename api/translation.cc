module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"
#include "morpho/group.h"

module morpho.api.translation;

namespace morpho::api {
namespace {

// In the order of the public enumerations.
constexpr plan::Scalar kScalars[] = {plan::Scalar::kSingle,
                                     plan::Scalar::kDouble, plan::Scalar::kHalf,
                                     plan::Scalar::kBFloat16};
constexpr assign::Strategy kStrategies[] = {assign::Strategy::kBalance,
                                            assign::Strategy::kMinBuffer,
                                            assign::Strategy::kMaxFusion};
constexpr int64_t kMaxOffset = int64_t{1} << 48;

template <typename Enumeration>
absl::Status CheckRange(std::string_view name, Enumeration value,
                        Enumeration last) {
  if (value >= Enumeration{} && value <= last) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(static_cast<int>(value), " is not a ", name));
}

// A null pointer stays null, so that it is reported as such.
template <typename Void>
Void* Advance(Void* pointer, int64_t bytes) {
  using Byte =
      std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
  return pointer == nullptr ? nullptr : static_cast<Byte*>(pointer) + bytes;
}

std::optional<plan::Scalar> IntegerScalarOf(InputType type) {
  if (type == InputType::kPrecision) return std::nullopt;
  return type == InputType::kInt8 ? plan::Scalar::kInt8 : plan::Scalar::kInt16;
}

std::vector<plan::Basis> BasesOf(const Problem& problem) {
  using enum plan::Basis;
  constexpr plan::Basis kBases[][8] = {
      {kDct1, kDct2, kDct3, kDct4, kDst1, kDst2, kDst3, kDst4},
      {kDct1, kDct3, kDct2, kDct4, kDst1, kDst3, kDst2, kDst4}};
  std::vector<plan::Basis> bases;
  bases.reserve(problem.bases.size());
  for (const Basis basis : problem.bases)
    bases.push_back(
        kBases[static_cast<int>(problem.direction)][static_cast<int>(basis)]);
  return bases;
}

plan::Kind KindOf(const Problem& problem) {
  if (!problem.bases.empty()) return plan::Kind::kRealToReal;
  if (problem.domain == Domain::kComplex) return plan::Kind::kComplex;
  return problem.direction == Direction::kForward ? plan::Kind::kRealToComplex
                                                  : plan::Kind::kComplexToReal;
}

absl::Status CheckScalars(const Problem& problem) {
  MORPHO_RETURN_IF_ERROR(
      CheckRange("precision", problem.precision, Precision::kBf16));
  MORPHO_RETURN_IF_ERROR(CheckRange("domain", problem.domain, Domain::kReal));
  MORPHO_RETURN_IF_ERROR(
      CheckRange("direction", problem.direction, Direction::kInverse));
  MORPHO_RETURN_IF_ERROR(
      CheckRange("strategy", problem.strategy, Strategy::kMaxFusion));
  MORPHO_RETURN_IF_ERROR(
      CheckRange("type of input", problem.input_type, InputType::kInt16));
  MORPHO_RETURN_IF_ERROR(
      CheckRange("measure", problem.measure, Measure::kPower));
  for (const Basis basis : problem.bases)
    MORPHO_RETURN_IF_ERROR(CheckRange("basis", basis, Basis::kDst4));
  if (!problem.bases.empty() && problem.domain != Domain::kReal)
    return Invalid("cosine and sine transforms need the real domain");
  MORPHO_RETURN_IF_ERROR(CheckScale(problem.scale, problem.precision));
  for (const int64_t offset : {problem.input.offset, problem.output.offset}) {
    if (offset < -kMaxOffset || offset > kMaxOffset) {
      return absl::InvalidArgumentError(
          absl::StrCat("the offset ", offset, " is past 2^48 elements"));
    }
  }
  if (problem.in_place &&
      problem.input.offset * ElementBytes(problem, plan::Side::kInput) !=
          problem.output.offset * ElementBytes(problem, plan::Side::kOutput)) {
    return absl::InvalidArgumentError(
        "in place, the two offsets must name the same address");
  }
  return absl::OkStatus();
}

// Turns each 0 of `lengths` into 1, along the axes that `axes` leave out.
void FillBatch(std::span<const int> axes, std::vector<int64_t>& lengths) {
  const int rank = static_cast<int>(lengths.size());
  for (int axis = 0; axis < rank && !axes.empty(); ++axis) {
    if (lengths[axis] == 0 && !absl::c_linear_search(axes, axis) &&
        !absl::c_linear_search(axes, axis - rank))
      lengths[axis] = 1;
  }
}

// The strides of an array with no elements mean nothing.
void DropStrides(size_t rank, std::vector<int64_t>& strides) {
  if (strides.size() == rank) strides.clear();
}

}  // namespace

bool IsEmptyBatch(std::span<const int64_t> shape, std::span<const int> axes) {
  std::vector<int64_t> filled(shape.begin(), shape.end());
  FillBatch(axes, filled);
  return !std::ranges::equal(shape, filled);
}

Problem WithOneItem(Problem problem) {
  if (!IsEmptyBatch(problem.shape, problem.axes)) return problem;
  FillBatch(problem.axes, problem.shape);
  for (Layout* layout : {&problem.input, &problem.output}) {
    FillBatch(problem.axes, layout->shape);
    DropStrides(problem.shape.size(), layout->strides);
  }
  return problem;
}

ConvolutionProblem WithOneItem(ConvolutionProblem problem) {
  const size_t rank = problem.shape.size();
  if (IsEmptyBatch(problem.filter_shape, problem.axes)) {
    DropStrides(rank, problem.filter_strides);
  } else if (!IsEmptyBatch(problem.shape, problem.axes)) {
    return problem;
  }
  for (std::vector<int64_t>* lengths :
       {&problem.shape, &problem.filter_shape, &problem.period})
    FillBatch(problem.axes, *lengths);
  DropStrides(rank, problem.input_strides);
  DropStrides(rank, problem.output_strides);
  return problem;
}

absl::Status CheckScale(double scale, Precision precision) {
  return plan::CheckFactor("the scale", scale,
                           kScalars[static_cast<int>(precision)]);
}

int ElementBytes(const Problem& problem, plan::Side side) {
  const bool input = side == plan::Side::kInput;
  const plan::Scalar scalar = kScalars[static_cast<int>(problem.precision)];
  const bool single = (input ? problem.input : problem.output).planar ||
                      plan::IsReal(KindOf(problem), side) ||
                      (!input && problem.measure != Measure::kNone);
  return plan::Bytes(input
                         ? IntegerScalarOf(problem.input_type).value_or(scalar)
                         : scalar) *
         (single ? 1 : 2);
}

absl::StatusOr<plan::Description> DescriptionOf(const Problem& problem) {
  MORPHO_RETURN_IF_ERROR(CheckScalars(problem));
  return plan::Description{
      .kind = KindOf(problem),
      .scalar = kScalars[static_cast<int>(problem.precision)],
      .shape = problem.shape,
      .axes = problem.axes,
      .strides = {problem.input.strides, problem.output.strides},
      .planar = {problem.input.planar, problem.output.planar},
      .in_place = problem.in_place,
      .may_destroy_input = problem.may_destroy_input,
      .callback_sources = {problem.load_callback, problem.store_callback},
      .input_scalar = IntegerScalarOf(problem.input_type),
      .stored_shapes = {problem.input.shape, problem.output.shape},
      .firsts = {problem.input.first, problem.output.first},
      .bases = BasesOf(problem),
      .window = problem.window,
      .window_axis = problem.window_axis,
      .measure = static_cast<plan::Measure>(problem.measure),
      .work_limit = static_cast<int64_t>(std::min<size_t>(
          problem.work_limit.value_or(SIZE_MAX), plan::kNoWorkLimit))};
}

absl::StatusOr<plan::Problem> Canonical(const Problem& problem) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Description description,
                          DescriptionOf(problem));
  return plan::MakeProblem(description);
}

absl::StatusOr<plan::Convolution> ConvolutionOf(
    const ConvolutionProblem& problem) {
  MORPHO_RETURN_IF_ERROR(CheckRange("mode of convolution", problem.mode,
                                    ConvolutionMode::kCircular));
  MORPHO_ASSIGN_OR_RETURN(plan::Description signal,
                          DescriptionOf({.shape = problem.shape,
                                         .axes = problem.axes,
                                         .precision = problem.precision,
                                         .domain = problem.domain,
                                         .scale = problem.scale,
                                         .in_place = problem.in_place,
                                         .input = {problem.input_strides},
                                         .output = {problem.output_strides},
                                         .strategy = problem.strategy,
                                         .input_type = problem.input_type}));
  if (problem.domain == Domain::kReal) signal.kind = plan::Kind::kRealToReal;
  return plan::Complete({std::move(signal), problem.filter_shape,
                         problem.filter_strides,
                         static_cast<plan::Mode>(problem.mode),
                         problem.correlate, problem.period});
}

absl::StatusOr<std::vector<int64_t>> OutputShapeOf(
    const ConvolutionProblem& problem) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Convolution convolution,
                          ConvolutionOf(WithOneItem(problem)));
  std::vector<int64_t> shape = plan::OutputShape(convolution);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (problem.shape[axis] != 0 &&
        (problem.filter_shape.empty() || problem.filter_shape[axis] != 0))
      continue;
    if (shape[axis] > 1)
      return Invalid("axis ", axis,
                     " is not convolved, so the signal and the filter must "
                     "have the same length there, or one of them 1");
    shape[axis] = 0;
  }
  return shape;
}

int64_t KeepMiddleFilters(ConvolutionProblem& problem) {
  int64_t offset = 0;
  for (int axis = 0; axis < std::ssize(problem.shape); ++axis) {
    int64_t& filters = problem.filter_shape[axis];
    if (problem.mode != ConvolutionMode::kSame || problem.shape[axis] != 1 ||
        filters == 0 || problem.axes.empty() ||
        std::ranges::count(problem.axes, axis) > 0)
      continue;
    offset += (filters - 1) / 2 * problem.filter_strides[axis];
    filters = 1;
  }
  return offset;
}

absl::StatusOr<plan::Group> GroupOf(const GroupProblem& problem) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Description shared,
                          DescriptionOf({.precision = problem.precision,
                                         .domain = problem.domain,
                                         .direction = problem.direction}));
  plan::GroupDescription group = {shared.kind, shared.scalar, problem.in_place};
  for (const auto& [length, count, input, output, scale] : problem.members)
    group.members.push_back({length,
                             count,
                             {{input.offset, input.stride, input.distance},
                              {output.offset, output.stride, output.distance}},
                             scale});
  return plan::MakeGroup(group);
}

runtime::Arguments ArgumentsOf(const void* input, int64_t input_offset,
                               void* output, int64_t output_offset,
                               const Execution& execution) {
  return {.input = {Advance(input, input_offset),
                    Advance(execution.input_imaginary, input_offset)},
          .output = {Advance(output, output_offset),
                     Advance(execution.output_imaginary, output_offset)},
          .stream = execution.stream,
          .work = execution.work,
          .work_bytes = static_cast<int64_t>(std::min<size_t>(
              execution.work_bytes, std::numeric_limits<int64_t>::max())),
          .hooks = {{execution.load.function, execution.load.user},
                    {execution.store.function, execution.store.user}}};
}

assign::Strategy StrategyOf(const Problem& problem) {
  return kStrategies[static_cast<int>(problem.strategy)];
}

}  // namespace morpho::api
