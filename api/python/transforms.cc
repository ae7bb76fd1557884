module;

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

module morpho.api.python.transforms;

import morpho.api.cpp.planning;
import morpho.api.cpp.shared_plans;
import morpho.runtime;

namespace morpho::python {
namespace {

using plan::Kind;
using plan::Side;

constexpr int64_t kWhole = -1;

absl::StatusOr<Kind> KindOf(const Transform& transform) {
  if (transform.family == "complex") return Kind::kComplex;
  if (transform.family == "dct" || transform.family == "dst") {
    if (transform.type < 1 || transform.type > 4)
      return Invalid("the type is ", transform.type,
                     ", but must be 1, 2, 3 or 4");
    return Kind::kRealToReal;
  }
  if (transform.family != "real" && transform.family != "hermitian")
    return Invalid("there is no family '", transform.family, "'");
  return (transform.family == "real") == transform.inverse
             ? Kind::kComplexToReal
             : Kind::kRealToComplex;
}

absl::StatusOr<std::vector<int>> TransformedAxes(const Transform& transform,
                                                 int rank) {
  const auto& [axes, lengths] = std::tie(transform.axes, transform.lengths);
  if (axes && lengths && axes->size() != lengths->size())
    return Invalid("there are ", lengths->size(), " lengths for ", axes->size(),
                   " axes");
  if (axes) return AxesOf(*axes, rank);
  if (lengths && std::ssize(*lengths) > rank)
    return Invalid("there are ", lengths->size(),
                   " lengths, but the array has ", rank, " axes");
  std::vector<int> last(lengths ? lengths->size() : rank);
  std::iota(last.begin(), last.end(), rank - static_cast<int>(last.size()));
  return last;
}

// Fills in the shapes of `description`, which has its kind and axes.
absl::Status FindShapes(const Transform& transform, const Array& input,
                        plan::Description& description) {
  const std::vector<int>& axes = description.axes;
  if (transform.keep && transform.keep->size() != axes.size())
    return Invalid("keep has ", transform.keep->size(), " numbers for ",
                   axes.size(), " transformed axes");
  description.shape = description.stored_shapes.input =
      description.stored_shapes.output = input.shape;
  for (size_t index = 0; index < axes.size(); ++index) {
    const int axis = axes[index];
    const bool last = index + 1 == axes.size();
    int64_t& length = description.shape[axis];
    if (transform.lengths) {
      if ((*transform.lengths)[index] != kWhole)
        length = (*transform.lengths)[index];
    } else if (last && description.kind == Kind::kComplexToReal) {
      length = 2 * (length - 1);
    }
    if (length < 1 || length > plan::kMaxLength)
      return Invalid("invalid number of data points (", length, ") along axis ",
                     axis, "; lengths go from 1 to 2^40");
    if (length == 1 && transform.family == "dct" && transform.type == 1)
      return Invalid("axis ", axis,
                     " has length 1, and DCT-I needs at least 2");
    const int64_t whole = last && description.kind == Kind::kRealToComplex
                              ? length / 2 + 1
                              : length;
    const int64_t kept = transform.keep ? (*transform.keep)[index] : kWhole;
    if (kept < kWhole || kept > whole)
      return Invalid("keep is ", kept, " along axis ", axis, ", which has ",
                     whole, " outputs");
    description.stored_shapes.output[axis] = kept == kWhole ? whole : kept;
  }
  return absl::OkStatus();
}

// Puts index 0 in the middle of the sides that ask for it. Returns the elements
// that a centred input leaves out before the part that is read.
int64_t Centre(const Transform& transform, const Array& input,
               plan::Description& description) {
  int64_t skipped = 0;
  for (const Side side : plan::kSides) {
    if (!transform.centred[side]) continue;
    description.firsts[side].resize(description.shape.size());
    for (const int axis : description.axes) {
      if (axis == description.axes.back() &&
          description.kind != Kind::kComplex &&
          !plan::IsReal(description.kind, side))
        continue;
      int64_t& extent = description.stored_shapes[side][axis];
      const int64_t middle = std::min(extent, description.shape[axis]) / 2;
      if (side == Side::kInput)
        skipped += (extent / 2 - middle) * input.strides[axis];
      extent = std::min(extent, description.shape[axis]);
      description.firsts[side][axis] = -middle;
    }
  }
  return skipped;
}

// Gives `description` its cosines or sines.
void AddBases(const Transform& transform, plan::Description& description) {
  const bool cosine = transform.family == "dct";
  const int type =
      transform.inverse && (transform.type == 2 || transform.type == 3)
          ? 5 - transform.type
          : transform.type;
  description.bases = {static_cast<plan::Basis>(
      static_cast<int>(cosine ? plan::Basis::kDct1 : plan::Basis::kDst1) +
      type - 1)};
  if (transform.weighting != 0)
    description.end_weights.assign(
        description.axes.size(),
        plan::OrthogonalWeights(description.bases.front()));
}

// Cosines and sines take the two parts of complex numbers as one more axis.
void AddParts(plan::Description& description) {
  description.shape.push_back(2);
  for (const Side side : plan::kSides) {
    description.stored_shapes[side].push_back(2);
    for (int64_t& stride : description.strides[side]) stride *= 2;
    description.strides[side].push_back(1);
  }
}

absl::StatusOr<plan::Measure> MeasureOf(
    const std::optional<std::string>& name) {
  if (!name) return plan::Measure::kNone;
  if (*name == "magnitude") return plan::Measure::kMagnitude;
  if (*name == "power") return plan::Measure::kPower;
  return Invalid("the measure is '", *name,
                 "', but must be 'magnitude' or 'power'");
}

absl::Status CheckOutput(const Array& given, const Array& result) {
  if (given.shape != result.shape)
    return Invalid("out has the shape (", absl::StrJoin(given.shape, ", "),
                   "), but the result has (", absl::StrJoin(result.shape, ", "),
                   ")");
  if (given.type == result.type) return absl::OkStatus();
  return absl::UnimplementedError(
      absl::StrCat("out has ", NameOf(given.type).value_or(""),
                   ", but the result has ", NameOf(result.type).value_or("")));
}

}  // namespace

absl::StatusOr<Statement> StatementOf(const Transform& transform,
                                      const Array& input) {
  Statement statement;
  plan::Description& description = statement.description;
  MORPHO_ASSIGN_OR_RETURN(description.kind, KindOf(transform));
  const Kind kind = description.kind;
  if (kind == Kind::kRealToComplex && input.type.complex)
    return absl::UnimplementedError("the input of this transform must be real");
  if (kind == Kind::kRealToReal && transform.centred != plan::PerSide<bool>())
    return Invalid("cosines and sines have no centre");
  MORPHO_ASSIGN_OR_RETURN(description.axes,
                          TransformedAxes(transform, std::ssize(input.shape)));
  if (description.axes.empty() && kind != Kind::kComplex &&
      kind != Kind::kRealToReal)
    return Invalid("at least 1 axis must be transformed");
  MORPHO_RETURN_IF_ERROR(FindShapes(transform, input, description));
  MORPHO_ASSIGN_OR_RETURN(description.scalar,
                          ResultScalar(input.type, transform.precision));
  MORPHO_ASSIGN_OR_RETURN(description.measure, MeasureOf(transform.measure));
  description.input_scalar = input.type.scalar;
  description.real_input =
      !input.type.complex && !plan::IsReal(kind, Side::kInput);
  description.strides.input = input.strides;
  statement.skipped = Centre(transform, input, description);
  if (description.axes.empty()) return statement;
  if (transform.window && transform.window->empty())
    return Invalid("the window is empty");
  description.window = transform.window.value_or(std::vector<double>());
  description.window_axis = description.axes.back();

  if (kind == Kind::kRealToReal) AddBases(transform, description);
  double period = 1;
  for (const int axis : description.axes)
    period *=
        plan::PeriodOf(description.bases.empty() ? plan::Basis::kFourier
                                                 : description.bases.front(),
                       description.shape[axis]);
  MORPHO_ASSIGN_OR_RETURN(
      statement.scale,
      plan::ScaleOf(transform.norm, transform.inverse, period));
  return statement;
}

absl::StatusOr<plan::Scalar> ResultScalar(
    Type input, const std::optional<std::string>& precision) {
  using enum plan::Scalar;
  if (precision) {
    MORPHO_ASSIGN_OR_RETURN(const Type named, TypeNamed(*precision));
    if (plan::IsIntegral(named.scalar))
      return absl::UnimplementedError("a result cannot be of integers");
    return named.scalar;
  }
  if (input.complex) return input.scalar;
  return plan::IsIntegral(input.scalar) ? kDouble
                                        : plan::Arithmetic(input.scalar);
}

absl::StatusOr<std::shared_ptr<Operation>> Prepare(
    const Transform& transform, const Array& input,
    const std::optional<Array>& output, bool in_place, const Place& place) {
  MORPHO_ASSIGN_OR_RETURN(Statement statement, StatementOf(transform, input));
  plan::Description& description = statement.description;
  auto operation = std::make_shared<Operation>();
  operation->inputs = operation->outputs = {input};
  Array& result = operation->outputs.front();
  if (description.axes.empty()) {
    operation->effect = Operation::Effect::kIdentity;
    return operation;
  }
  const bool parts =
      description.kind == Kind::kRealToReal && input.type.complex;
  const bool complex =
      parts || (!plan::IsReal(description.kind, Side::kOutput) &&
                description.measure == plan::Measure::kNone);
  MORPHO_ASSIGN_OR_RETURN(result, Packed(description.stored_shapes.output,
                                         {description.scalar, complex}));
  if (output) {
    MORPHO_RETURN_IF_ERROR(CheckOutput(*output, result));
    result = *output;
  }
  if (input.empty() || result.empty()) return operation;

  description.strides.output = result.strides;
  description.in_place = in_place;
  if (parts) AddParts(description);
  MORPHO_ASSIGN_OR_RETURN(plan::Problem problem,
                          plan::MakeProblem(description));
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, DeviceFor(place));
  MORPHO_ASSIGN_OR_RETURN(
      const api::Request request,
      api::RequestOf({}, std::move(problem), device->target()));
  const bool hermitian = transform.family == "hermitian";
  operation->fixed = {
      .backward = transform.inverse,
      .scale = statement.scale,
      .conjugates_input = input.conjugated != (hermitian && !transform.inverse),
      .conjugates_output = hermitian && transform.inverse};
  operation->skipped = statement.skipped * input.type.bytes();
  MORPHO_RETURN_IF_ERROR(operation->Take(api::ExecutableFor(*device, request)));
  return operation;
}

}  // namespace morpho::python
