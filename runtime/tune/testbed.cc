module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.tune.testbed;

import morpho.runtime.sim.scalars;

namespace morpho::runtime {
namespace {

// Long beside the resolution of an event.
constexpr double kSampleSeconds = 1e-3;

}  // namespace

absl::StatusOr<Testbed> Testbed::Create(Device& device,
                                        const plan::Problem& problem,
                                        int64_t work_bytes) {
  Testbed bed(device);
  const int scalar_bytes = plan::Bytes(problem.scalar);
  bed.pattern_bytes_ = kPatternNumbers * scalar_bytes;
  std::vector<std::byte> bytes(bed.pattern_bytes_);
  std::mt19937 random(kPatternNumbers);
  // The pattern repeats, so a long transform has peaks, which must fit f16.
  const double most = problem.scalar == plan::Scalar::kHalf ? 0x1p-8 : 1;
  for (int64_t at = 0; at < bed.pattern_bytes_; at += scalar_bytes) {
    Encode(problem.scalar, std::uniform_real_distribution(-most, most)(random),
           &bytes[at]);
    bed.pattern_.push_back(Decode(problem.scalar, &bytes[at]));
  }
  MORPHO_ASSIGN_OR_RETURN(bed.stored_pattern_,
                          device.Allocate(bed.pattern_bytes_));
  MORPHO_RETURN_IF_ERROR(device.Upload(bed.stored_pattern_.get(), bytes.data(),
                                       bed.pattern_bytes_));

  // One size serves every plane of both sides, which is what in place needs.
  const plan::Footprint input = plan::FootprintOf(problem, plan::Side::kInput);
  const plan::Footprint output =
      plan::FootprintOf(problem, plan::Side::kOutput);
  const int64_t origin =
      plan::RoundUp(-std::min(input.first, output.first) * scalar_bytes,
                    device.target().segment_bytes);
  const int64_t plane = plan::RoundUp(
      origin + (std::max(input.last, output.last) + 1) * scalar_bytes,
      device.target().segment_bytes);
  bed.origins_ = {origin / scalar_bytes, (origin + plane) / scalar_bytes};
  bed.input_bytes_ = plane * (problem.planar.input ? 2 : 1);
  MORPHO_ASSIGN_OR_RETURN(bed.input_, device.Allocate(bed.input_bytes_));
  if (!problem.in_place) {
    MORPHO_ASSIGN_OR_RETURN(
        bed.output_, device.Allocate(plane * (problem.planar.output ? 2 : 1)));
  }
  if (work_bytes > 0) {
    MORPHO_ASSIGN_OR_RETURN(bed.work_, device.Allocate(work_bytes));
  }
  std::byte* const from = bed.input_.get() + origin;
  std::byte* const to = problem.in_place ? from : bed.output_.get() + origin;
  bed.arguments_ = {
      .input = {from, problem.planar.input ? from + plane : nullptr},
      .output = {to, problem.planar.output ? to + plane : nullptr},
      .work = bed.work_.get(),
      .work_bytes = work_bytes};
  if (problem.filters) {
    MORPHO_ASSIGN_OR_RETURN(bed.spectrum_,
                            device.Allocate(plan::SpectrumBytes(problem)));
    MORPHO_RETURN_IF_ERROR(
        bed.Fill(bed.spectrum_.get(), plan::SpectrumBytes(problem)));
    auto& inputs = bed.arguments_.input;
    inputs.insert(inputs.begin() + (problem.planar.input ? 2 : 1),
                  bed.spectrum_.get());
  }
  MORPHO_RETURN_IF_ERROR(bed.Refill());
  return bed;
}

absl::Status Testbed::Refill() { return Fill(input_.get(), input_bytes_); }

absl::Status Testbed::Fill(std::byte* memory, int64_t bytes) {
  int64_t filled = std::min(pattern_bytes_, bytes);
  MORPHO_RETURN_IF_ERROR(
      device_->Copy(memory, stored_pattern_.get(), filled, nullptr));
  for (; filled < bytes; filled *= 2) {
    MORPHO_RETURN_IF_ERROR(device_->Copy(
        memory + filled, memory, std::min(filled, bytes - filled), nullptr));
  }
  return absl::OkStatus();
}

absl::StatusOr<double> Testbed::Seconds(
    int samples, absl::FunctionRef<absl::Status()> enqueue) {
  return MedianSeconds(*device_, nullptr, samples, enqueue,
                       [&] { return Refill(); });
}

absl::StatusOr<double> MedianSeconds(Device& device, Stream stream, int samples,
                                     absl::FunctionRef<absl::Status()> enqueue,
                                     absl::FunctionRef<absl::Status()> reset) {
  MORPHO_RETURN_IF_ERROR(enqueue());
  MORPHO_ASSIGN_OR_RETURN(const double once, device.Time(stream, enqueue));
  const int repeats =
      1 + static_cast<int>(kSampleSeconds / std::max(once, 1e-6));
  std::vector<double> seconds(samples);
  for (double& sample : seconds) {
    MORPHO_RETURN_IF_ERROR(reset());
    // This leaves the caches as the timed calls will leave them.
    MORPHO_RETURN_IF_ERROR(enqueue());
    MORPHO_ASSIGN_OR_RETURN(sample, device.Time(stream, [&] {
      absl::Status status;
      for (int repeat = 0; repeat < repeats; ++repeat) status.Update(enqueue());
      return status;
    }));
  }
  std::ranges::sort(seconds);
  return seconds[samples / 2] / repeats;
}

}  // namespace morpho::runtime
