module;

#include <array>
#include <complex>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

module morpho.bench.support.pipelines;

import morpho.bench.support.plain_kernel;
import morpho.check.vendor;

namespace morpho::bench {
namespace {

// exp(-pi i k / 2 `length`) for the half spectrum.
template <typename Real>
std::vector<std::complex<Real>> QuarterTurns(int64_t length) {
  std::vector<std::complex<Real>> turns(length / 2 + 1);
  for (int64_t k = 0; k < std::ssize(turns); ++k)
    turns[k] = std::polar(1.0, -std::numbers::pi * static_cast<double>(k) /
                                   static_cast<double>(2 * length));
  return turns;
}

// Copies rows of `width` floats, `rows` to a plane, between arrays with other
// numbers of both.
std::string CopyBody(int64_t rows, int64_t width, std::array<int64_t, 2> from,
                     std::array<int64_t, 2> to) {
  const int64_t vector = width % 4 == 0 ? 4 : 2;
  return absl::StrFormat(R"(typedef %1$s<float> V;
  const u32 column = i %% %2$d, row = i / %2$d %% %3$d, plane = i / %2$d / %3$d;
  ((V*)out)[(plane * %6$d + row) * %7$d + column] = ((const V*)in)[(plane * %4$d + row) * %5$d + column];)",
                         vector == 4 ? "Four" : "Two", width / vector, rows,
                         from[0], from[1] / vector, to[0], to[1] / vector);
}

}  // namespace

absl::StatusOr<void*> Pipeline::Allocate(int64_t bytes) {
  MORPHO_ASSIGN_OR_RETURN(memory_.emplace_back(), device_.Allocate(bytes));
  return memory_.back().get();
}

template <typename Number>
absl::StatusOr<void*> Pipeline::Store(const std::vector<Number>& numbers) {
  const int64_t bytes = numbers.size() * sizeof(Number);
  MORPHO_ASSIGN_OR_RETURN(void* stored, Allocate(bytes));
  MORPHO_RETURN_IF_ERROR(device_.Upload(stored, numbers.data(), bytes));
  return stored;
}

absl::StatusOr<void*> Pipeline::SpectrumOf(const Problem& problem,
                                           const void* filter,
                                           int64_t elements) {
  MORPHO_ASSIGN_OR_RETURN(void* spectrum, Allocate(8 * elements));
  MORPHO_ASSIGN_OR_RETURN(const Plan plan, Plan::Create(problem));
  MORPHO_RETURN_IF_ERROR(plan.Execute(filter, spectrum));
  MORPHO_RETURN_IF_ERROR(device_.Synchronize(nullptr));
  return spectrum;
}

absl::Status Pipeline::AddTransform(const Problem& problem, const void* from,
                                    void* to) {
  MORPHO_ASSIGN_OR_RETURN(
      const runtime::Replay run,
      check::PlanWithVendor(problem, device_,
                            {.input = {from}, .output = {to}}));
  steps_.emplace_back(std::bind_front(run, nullptr));
  return absl::OkStatus();
}

absl::Status Pipeline::AddKernel(std::string_view body, int64_t count,
                                 const void* from, void* to,
                                 const void* table) {
  MORPHO_ASSIGN_OR_RETURN(steps_.emplace_back(),
                          PlainKernel(device_, body, count, from, to, table));
  return absl::OkStatus();
}

absl::Status Pipeline::AddProduct(void* data, int64_t count,
                                  const void* spectrum, int64_t period) {
  return AddKernel(
      absl::StrFormat(
          R"(const Four<float> a = ((Four<float>*)out)[i], b = ((const Four<float>*)table)[i %% %d];
  const Two<float> p = Times<float>({a.x, a.y}, {b.x, b.y}), q = Times<float>({a.z, a.w}, {b.z, b.w});
  ((Four<float>*)out)[i] = {p.x, p.y, q.x, q.y};)",
          period / 2),
      count / 2, nullptr, data, spectrum);
}

absl::Status Pipeline::ConvolveCircularly(int64_t batch, int64_t length,
                                          const void* filter) {
  MORPHO_ASSIGN_OR_RETURN(
      void* spectrum,
      SpectrumOf({.shape = {length}, .scale = 1 / static_cast<double>(length)},
                 filter, length));
  Problem rows = {.shape = {batch, length}, .axes = {1}};
  MORPHO_RETURN_IF_ERROR(AddTransform(rows, input_, output_));
  MORPHO_RETURN_IF_ERROR(AddProduct(output_, batch * length, spectrum, length));
  rows.direction = Direction::kInverse;
  rows.in_place = true;
  return AddTransform(rows, output_, output_);
}

absl::Status Pipeline::ConvolveLinearly(const ConvolutionProblem& problem,
                                        int64_t padded, int64_t kept,
                                        const void* filter) {
  const bool planes = problem.axes.size() == 2;
  const int64_t batch = problem.shape[0];
  const int64_t rows = problem.shape[1];
  const int64_t width = problem.shape[2];
  const int64_t padded_rows = planes ? padded : rows;
  const int64_t kept_rows = planes ? kept : rows;
  const int64_t period = padded_rows * (padded / 2 + 1);
  MORPHO_ASSIGN_OR_RETURN(
      void* spectrum,
      SpectrumOf(
          {.shape = {1, padded_rows, padded},
           .axes = problem.axes,
           .domain = Domain::kReal,
           .scale = 1 / static_cast<double>(planes ? padded * padded : padded),
           .input = {.shape = problem.filter_shape}},
          filter, period));
  const int64_t numbers = batch * padded_rows * padded;
  MORPHO_ASSIGN_OR_RETURN(void* signal, Store(std::vector<float>(numbers)));
  MORPHO_ASSIGN_OR_RETURN(void* modes, Allocate(8 * batch * period));
  MORPHO_ASSIGN_OR_RETURN(void* result, Allocate(4 * numbers));

  Problem transform =
      planes ? Problem{.shape = {batch, padded, padded}, .axes = {1, 2}}
             : Problem{.shape = {batch * rows, padded}, .axes = {1}};
  transform.domain = Domain::kReal;
  MORPHO_RETURN_IF_ERROR(
      AddKernel(CopyBody(rows, width, {rows, width}, {padded_rows, padded}),
                batch * rows * width / 4, input_, signal));
  MORPHO_RETURN_IF_ERROR(AddTransform(transform, signal, modes));
  MORPHO_RETURN_IF_ERROR(AddProduct(modes, batch * period, spectrum, period));
  transform.direction = Direction::kInverse;
  MORPHO_RETURN_IF_ERROR(AddTransform(transform, modes, result));
  return AddKernel(
      CopyBody(kept_rows, kept, {padded_rows, padded}, {kept_rows, kept}),
      batch * kept_rows * kept / (kept % 4 == 0 ? 4 : 2), result, output_);
}

absl::Status Pipeline::TakeSpectrogram(int64_t frames,
                                       const std::vector<double>& window,
                                       int64_t hop) {
  const int64_t length = std::ssize(window);
  const int64_t results = frames * (length / 2 + 1);
  MORPHO_ASSIGN_OR_RETURN(
      void* weights, Store(std::vector<float>(window.begin(), window.end())));
  MORPHO_ASSIGN_OR_RETURN(void* framed, Allocate(4 * frames * length));
  MORPHO_ASSIGN_OR_RETURN(void* modes, Allocate(8 * results));
  MORPHO_RETURN_IF_ERROR(AddKernel(
      absl::StrFormat(
          R"(const Four<float> a = ((const Four<float>*)in)[i / %1$d * %2$d + i %% %1$d], b = ((const Four<float>*)table)[i %% %1$d];
  ((Four<float>*)out)[i] = {a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w};)",
          length / 4, hop / 4),
      frames * length / 4, input_, framed, weights));
  MORPHO_RETURN_IF_ERROR(AddTransform(
      {.shape = {frames, length}, .axes = {1}, .domain = Domain::kReal}, framed,
      modes));
  return AddKernel(R"(const Four<float> a = ((const Four<float>*)in)[i];
  ((Two<float>*)out)[i] = {a.x * a.x + a.y * a.y, a.z * a.z + a.w * a.w};)",
                   results / 2, modes, output_);
}

absl::Status Pipeline::KeepModes(int64_t batch, int64_t side, int64_t modes) {
  const int64_t half = side / 2 + 1;
  MORPHO_ASSIGN_OR_RETURN(void* all, Allocate(8 * batch * side * half));
  MORPHO_RETURN_IF_ERROR(AddTransform(
      {.shape = {batch, side, side}, .axes = {1, 2}, .domain = Domain::kReal},
      input_, all));
  return AddKernel(
      absl::StrFormat("((Two<float>*)out)[i] = ((const Two<float>*)in)[i / "
                      "%1$d * %2$d + i %% %1$d];",
                      modes, half),
      batch * side * modes, all, output_);
}

absl::Status Pipeline::TakeRowCosines(int64_t batch, int64_t length) {
  const int64_t half = length / 2 + 1;
  MORPHO_ASSIGN_OR_RETURN(void* turns, Store(QuarterTurns<float>(length)));
  MORPHO_ASSIGN_OR_RETURN(void* modes, Allocate(8 * batch * half));
  MORPHO_RETURN_IF_ERROR(
      AddKernel(absl::StrFormat(R"(const u32 n = %d, column = i %% (n / 4);
  const Four<float> a = ((const Four<float>*)in)[i];
  Two<float>* row = (Two<float>*)out + i / (n / 4) * (n / 2);
  row[column] = {a.x, a.z};
  row[n / 2 - 1 - column] = {a.w, a.y};)",
                                length),
                batch * length / 4, input_, output_));
  MORPHO_RETURN_IF_ERROR(AddTransform(
      {.shape = {batch, length}, .axes = {1}, .domain = Domain::kReal}, output_,
      modes));
  return AddKernel(absl::StrFormat(R"(const u32 n = %d, k = i %% (n / 2 + 1);
  const Two<float> v = Times(((const Two<float>*)in)[i], ((const Two<float>*)table)[k]);
  float* row = (float*)out + i / (n / 2 + 1) * n;
  row[k] = 2 * v.x;
  if (k > 0 && k < n / 2) row[n - k] = -2 * v.y;)",
                                   length),
                   batch * half, modes, output_, turns);
}

absl::Status Pipeline::TakeSquareCosines(int64_t batch, int64_t side) {
  const int64_t half = side / 2 + 1;
  MORPHO_ASSIGN_OR_RETURN(void* turns, Store(QuarterTurns<double>(side)));
  MORPHO_ASSIGN_OR_RETURN(void* modes, Allocate(16 * batch * side * half));
  MORPHO_RETURN_IF_ERROR(AddKernel(
      absl::StrFormat(
          R"(const u32 n = %d, column = i %% (n / 2), r = i / (n / 2) %% n;
  const Two<double> a = ((const Two<double>*)in)[i];
  double* row = (double*)out + (i / (n / 2) - r + (r %% 2 == 0 ? r / 2 : n - 1 - r / 2)) * n;
  row[column] = a.x;
  row[n - 1 - column] = a.y;)",
          side),
      batch * side * side / 2, input_, output_));
  MORPHO_RETURN_IF_ERROR(AddTransform({.shape = {batch, side, side},
                                       .axes = {1, 2},
                                       .precision = Precision::kF64,
                                       .domain = Domain::kReal},
                                      output_, modes));
  return AddKernel(absl::StrFormat(R"(typedef Two<double> C;
  const u32 n = %d, h = n / 2 + 1, k = i %% h, j = i / h %% h, plane = i / h / h;
  const C* v = (const C*)in + plane * n * h + k;
  const C u = ((const C*)table)[j], w = ((const C*)table)[k];
  const C a = Times(u, v[j * h]), b = Times<double>({u.x, -u.y}, v[(n - j) %% n * h]);
  const C sums[] = {Times<double>(w, {a.x + b.x, a.y + b.y}), Times<double>(w, {b.y - a.y, a.x - b.x})};
  for (u32 mirrored = 0; mirrored < 2; ++mirrored) {
    if (mirrored && j %% (n / 2) == 0) break;
    double* row = (double*)out + (plane * n + (mirrored ? n - j : j)) * n;
    row[k] = 2 * sums[mirrored].x;
    if (k > 0 && k < n / 2) row[n - k] = -2 * sums[mirrored].y;
  })",
                                   side),
                   batch * half * half, modes, output_, turns);
}

absl::Status Pipeline::Run() const {
  for (const auto& step : steps_) MORPHO_RETURN_IF_ERROR(step());
  return absl::OkStatus();
}

}  // namespace morpho::bench
