module;

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "morpho/fft.h"
#include "tools/status_macros.h"

module morpho.api.translation;

namespace morpho::api {
namespace {

// In the order of the public enumerations.
constexpr plan::Scalar kScalars[] = {plan::Scalar::kSingle,
                                     plan::Scalar::kDouble, plan::Scalar::kHalf,
                                     plan::Scalar::kBrainHalf};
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

plan::Kind KindOf(const Problem& problem) {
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
  const double most = problem.precision == Precision::kF64
                          ? std::numeric_limits<double>::max()
                          : std::numeric_limits<float>::max();
  if (std::isnan(problem.scale) || std::abs(problem.scale) > most) {
    return absl::InvalidArgumentError(
        absl::StrCat("the scale ", problem.scale,
                     " is not finite in the computing precision"));
  }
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

}  // namespace

int ElementBytes(const Problem& problem, plan::Side side) {
  const Layout& layout =
      side == plan::Side::kInput ? problem.input : problem.output;
  return plan::Bytes(kScalars[static_cast<int>(problem.precision)]) *
         (layout.planar || plan::IsReal(KindOf(problem), side) ? 1 : 2);
}

absl::StatusOr<plan::Description> DescriptionOf(const Problem& problem) {
  MORPHO_RETURN_IF_ERROR(CheckScalars(problem));
  return plan::Description{
      .kind = KindOf(problem),
      .scalar = kScalars[static_cast<int>(problem.precision)],
      .shape = problem.shape,
      .axes = problem.axes,
      .input_strides = problem.input.strides,
      .output_strides = problem.output.strides,
      .input_planar = problem.input.planar,
      .output_planar = problem.output.planar,
      .in_place = problem.in_place,
      .may_destroy_input = problem.may_destroy_input,
      .callback_sources = {problem.load_callback, problem.store_callback}};
}

absl::StatusOr<plan::Problem> Canonical(const Problem& problem) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Description description,
                          DescriptionOf(problem));
  return plan::MakeProblem(description);
}

assign::Strategy StrategyOf(const Problem& problem) {
  return kStrategies[static_cast<int>(problem.strategy)];
}

}  // namespace morpho::api
