module;

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "morpho/nufft.h"

module morpho.check.nufft_checks;

import morpho.plan;

namespace morpho::check {
namespace {

using Complex = std::complex<double>;
// For each axis, the coordinates of points or of modes.
using Places = std::vector<std::vector<double>>;

constexpr int kSamples = 48;

template <typename Number>
absl::StatusOr<runtime::Memory> Uploaded(runtime::Device& device,
                                         const std::vector<Number>& numbers) {
  const int64_t bytes = std::ssize(numbers) * int64_t{sizeof(Number)};
  MORPHO_ASSIGN_OR_RETURN(runtime::Memory memory, device.Allocate(bytes));
  MORPHO_RETURN_IF_ERROR(device.Upload(memory.get(), numbers.data(), bytes));
  return memory;
}

Places ModesOf(const NufftProblem& problem) {
  Places modes;
  const int64_t total = plan::Product(problem.modes);
  int64_t stride = total;
  for (const int64_t count : problem.modes) {
    stride /= count;
    std::vector<double>& axis = modes.emplace_back();
    for (int64_t index = 0; index < total; ++index) {
      const int64_t mode = index / stride % count - count / 2;
      axis.push_back(static_cast<double>(mode));
    }
  }
  return modes;
}

// Of what `run` gives for the last item, over the norm that random data gives.
template <typename Real>
absl::StatusOr<double> ErrorOf(
    runtime::Device& device, int64_t batch, const Places& from,
    const Places& to, int sign,
    absl::FunctionRef<absl::Status(void*, void*)> run) {
  std::mt19937 random(1);
  std::normal_distribution<Real> normal;
  std::vector<std::complex<Real>> data(batch * from[0].size());
  std::vector<std::complex<Real>> results(batch * to[0].size(), NAN);
  for (std::complex<Real>& each : data) each = {normal(random), normal(random)};
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory input, Uploaded(device, data));
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory output,
                          Uploaded(device, results));
  MORPHO_RETURN_IF_ERROR(run(input.get(), output.get()));
  MORPHO_RETURN_IF_ERROR(device.Synchronize(nullptr));
  MORPHO_RETURN_IF_ERROR(device.Download(results.data(), output.get(),
                                         std::span(results).size_bytes()));
  double squares = 0;
  for (int sample = 0; sample < kSamples; ++sample) {
    const size_t target = random() % to[0].size();
    Complex error = std::span(results).last(to[0].size())[target];
    for (size_t source = 0; source < from[0].size(); ++source) {
      double angle = 0;
      for (size_t axis = 0; axis < from.size(); ++axis)
        angle += from[axis][source] * to[axis][target];
      error -= Complex(std::span(data).last(from[0].size())[source]) *
               std::polar(1.0, sign * angle);
    }
    squares += std::norm(error);
  }
  return std::sqrt(squares / kSamples / 2 /
                   static_cast<double>(from[0].size()));
}

}  // namespace

absl::StatusOr<Finding> TryNufft(runtime::Device& device,
                                 const NufftProblem& problem, int64_t count) {
  NufftProblem own = problem;
  own.double_points = true;
  own.sign = 1;
  MORPHO_ASSIGN_OR_RETURN(Nufft nufft, Nufft::Create(own));
  std::mt19937 random(2);
  std::uniform_real_distribution<double> angle(-std::numbers::pi,
                                               std::numbers::pi);
  Places places(own.modes.size());
  for (std::vector<double>& axis : places) {
    while (std::ssize(axis) < count)
      axis.push_back(angle(random) / (axis.size() % 2 == 0 ? 1 : 16));
  }
  Places modes = ModesOf(own);
  std::vector<runtime::Memory> arrays;
  const auto upload = [&](const Places& axes) -> absl::StatusOr<Points> {
    Points points = {std::ssize(axes[0])};
    for (const std::vector<double>& axis : axes) {
      MORPHO_ASSIGN_OR_RETURN(arrays.emplace_back(), Uploaded(device, axis));
      points.coordinates.push_back(arrays.back().get());
    }
    return points;
  };
  MORPHO_ASSIGN_OR_RETURN(const Points points, upload(places));
  MORPHO_ASSIGN_OR_RETURN(const Points targets,
                          own.type == 3 ? upload(modes) : Points());
  MORPHO_RETURN_IF_ERROR(nufft.SetPoints(points, targets));
  if (own.type == 2) std::swap(places, modes);
  const auto error_of =
      own.precision == Precision::kF64 ? ErrorOf<double> : ErrorOf<float>;
  MORPHO_ASSIGN_OR_RETURN(const double forward,
                          error_of(device, own.batch, places, modes, 1,
                                   [&](void* input, void* output) {
                                     return nufft.Execute(input, output);
                                   }));
  MORPHO_ASSIGN_OR_RETURN(const double adjoint,
                          error_of(device, own.batch, modes, places, -1,
                                   [&](void* input, void* output) {
                                     return nufft.ExecuteAdjoint(input, output);
                                   }));
  return Finding{std::isnan(adjoint) ? adjoint : std::max(forward, adjoint),
                 2 * own.tolerance};
}

std::vector<Check> NufftChecks(runtime::Device& device, bool quick) {
  std::vector<Check> checks;
  for (const NufftProblem& problem :
       {NufftProblem{.type = 1,
                     .modes = {300},
                     .tolerance = 1e-11,
                     .precision = Precision::kF64},
        {.type = 2, .modes = {40, 33}, .batch = 3, .tolerance = 1e-4},
        {.type = 1, .modes = {12, 16, 9}, .tolerance = 1e-3}}) {
    const int64_t count = quick ? 1500 : 100000;
    checks.push_back(
        {absl::StrCat("non-uniform: ",
                      problem.precision == Precision::kF64 ? "f64 " : "f32 ",
                      absl::StrJoin(problem.modes, "x"), " and ", count,
                      " points"),
         [=, device = &device] { return TryNufft(*device, problem, count); }});
  }
  return checks;
}

}  // namespace morpho::check
