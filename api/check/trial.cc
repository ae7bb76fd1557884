module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.check.trial;

import morpho.api.translation;
import morpho.check.reference;
import morpho.plan;

namespace morpho::check {
namespace {

// Twice what the tests allow a plain transform, which is what they allow a
// fused one. For 16 bits it is two roundings.
double BoundFor(plan::Scalar scalar) {
  if (scalar == plan::Scalar::kHalf) return 0x1p-10;
  if (scalar == plan::Scalar::kBFloat16) return 0x1p-7;
  return scalar == plan::Scalar::kDouble ? 3e-15 : 1e-6;
}

// What `problem` does to the factor of its transformed axis `index`.
Line Transformed(const Problem& problem, size_t index, Line line) {
  const int axis = problem.axes[index];
  const bool last = index + 1 == problem.axes.size();
  for (size_t at = 0; last && at < problem.window.size(); ++at)
    line[at] *= problem.window[at];
  line.resize(problem.shape[axis]);
  if (!problem.bases.empty()) return Trigonometric(line, problem.bases.front());
  line = Fourier(std::move(line), problem.direction);
  if (last && problem.domain == Domain::kReal) line.resize(line.size() / 2 + 1);
  if (!problem.output.shape.empty()) line.resize(problem.output.shape[axis]);
  return line;
}

}  // namespace

std::pair<Separable, Separable> ArraysOf(const Problem& problem,
                                         uint32_t seed) {
  const plan::Description description = api::DescriptionOf(problem).value();
  if (description.kind == plan::Kind::kComplexToReal) {
    Problem forward = problem;
    forward.direction = Direction::kForward;
    forward.scale = 1;
    std::swap(forward.input, forward.output);
    auto [signal, spectrum] = ArraysOf(forward, seed);
    long double gain = problem.scale;
    for (const int axis : problem.axes) gain *= problem.shape[axis];
    for (Number& number : signal.factors.front()) number *= gain;
    return {std::move(spectrum), std::move(signal)};
  }
  Separable input = RandomSeparable(
      problem.input.shape.empty() ? problem.shape : problem.input.shape,
      description.input_scalar.value_or(description.scalar),
      problem.domain == Domain::kComplex, seed);
  input.planar = problem.input.planar;
  input.strides = problem.input.strides;
  Separable output = {
      input.factors, description.scalar,
      problem.bases.empty() && problem.measure == Measure::kNone,
      problem.output.planar, problem.output.strides};
  for (size_t index = 0; index < problem.axes.size(); ++index) {
    Line& factor = output.factors[problem.axes[index]];
    factor = Transformed(problem, index, std::move(factor));
  }
  for (Number& number : output.factors.front()) number *= problem.scale;
  for (Line& factor : output.factors) {
    for (Number& number : factor) {
      if (problem.measure == Measure::kMagnitude) number = std::abs(number);
      if (problem.measure == Measure::kPower) number = std::norm(number);
    }
  }
  return {std::move(input), std::move(output)};
}

absl::StatusOr<runtime::Memory> Upload(runtime::Device& device,
                                       const Separable& array, int64_t bytes) {
  MORPHO_ASSIGN_OR_RETURN(runtime::Memory memory,
                          device.Allocate(std::max(bytes, array.bytes())));
  MORPHO_RETURN_IF_ERROR(
      device.Upload(memory.get(), array.Stored().data(), array.bytes()));
  return memory;
}

Finding Compare(const Separable& expected, std::string_view stored) {
  return {expected.ErrorOf(stored), BoundFor(expected.scalar)};
}

absl::StatusOr<Trial> Trial::Create(runtime::Device& device,
                                    std::pair<Separable, Separable> arrays,
                                    bool in_place) {
  Trial trial(device, std::move(arrays));
  const int64_t output_bytes = trial.expected().bytes();
  MORPHO_ASSIGN_OR_RETURN(trial.input_, Upload(device, trial.arrays_.first,
                                               in_place ? output_bytes : 0));
  if (!in_place) {
    MORPHO_ASSIGN_OR_RETURN(trial.output_, device.Allocate(output_bytes));
    MORPHO_RETURN_IF_ERROR(trial.Spoil());
  }
  return trial;
}

absl::Status Trial::Execute(const Plan& plan, Execution execution) const {
  const auto& [from, to] = arrays_;
  if (from.planar) execution.input_imaginary = input_.get() + from.bytes() / 2;
  if (to.planar)
    execution.output_imaginary =
        static_cast<std::byte*>(output()) + to.bytes() / 2;
  return plan.Execute(input(), output(), execution);
}

absl::Status Trial::Spoil() const {
  // All ones is a NaN in every format.
  const std::string ones(expected().bytes(), '\xff');
  return device_->Upload(output(), ones.data(), std::ssize(ones));
}

absl::StatusOr<std::string> Trial::Take(runtime::Stream stream) const {
  std::string stored(expected().bytes(), '\0');
  MORPHO_RETURN_IF_ERROR(device_->Synchronize(stream));
  MORPHO_RETURN_IF_ERROR(
      device_->Download(stored.data(), output(), std::ssize(stored)));
  MORPHO_RETURN_IF_ERROR(Spoil());
  return stored;
}

absl::StatusOr<Finding> Trial::Judge(runtime::Stream stream) const {
  MORPHO_ASSIGN_OR_RETURN(const std::string stored, Take(stream));
  return Compare(expected(), stored);
}

}  // namespace morpho::check
