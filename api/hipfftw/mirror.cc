module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/devices.h"
#include "morpho/fft.h"

module morpho.hipfftw.mirror;

namespace morpho::hipfftw {
namespace {

int64_t BytesOf(Precision precision) {
  return precision == Precision::kF64 ? sizeof(double) : sizeof(float);
}

}  // namespace

Mirror::Mirror(const Problem& problem, bool input, int device)
    : device_(device), precision_(problem.precision) {
  const Layout& layout = input ? problem.input : problem.output;
  const bool halved = problem.domain == Domain::kReal &&
                      problem.bases.empty() &&
                      input == (problem.direction == Direction::kInverse);
  const bool pairs =
      !layout.planar && (halved || problem.domain == Domain::kComplex);
  end_ = run_bytes_ = BytesOf(precision_) * (pairs ? 2 : 1);
  std::vector<int64_t> shape = problem.shape;
  if (halved) shape.back() = shape.back() / 2 + 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const int64_t stride = layout.strides[axis] * run_bytes_;
    (stride < 0 ? begin_ : end_) += stride * (shape[axis] - 1);
    axes_.push_back({shape[axis], std::abs(stride)});
  }
  std::ranges::sort(axes_, std::greater(), &Axis::stride_bytes);
  for (; !axes_.empty() && axes_.back().stride_bytes == run_bytes_;
       axes_.pop_back())
    run_bytes_ *= axes_.back().extent;
}

absl::StatusOr<void*> Mirror::Origin() {
  if (memory_ == nullptr) {
    MORPHO_ASSIGN_OR_RETURN(memory_, AllocateMemory(end_ - begin_, device_));
  }
  return static_cast<std::byte*>(memory_.get()) - begin_;
}

absl::Status Mirror::Upload(const void* host) const {
  return CopyToDevice(memory_.get(),
                      static_cast<const std::byte*>(host) + begin_,
                      end_ - begin_, device_);
}

absl::Status Mirror::Download(void* host) const {
  std::byte* const first = static_cast<std::byte*>(host) + begin_;
  if (axes_.empty())
    return CopyToHost(first, memory_.get(), run_bytes_, device_);
  std::vector<std::byte> whole(end_ - begin_);
  MORPHO_RETURN_IF_ERROR(
      CopyToHost(whole.data(), memory_.get(), whole.size(), device_));
  Scatter(0, whole.data(), first);
  return absl::OkStatus();
}

// A DCT-III of one element leaves it as it is.
absl::StatusOr<Plan> Mirror::Copier() const {
  const int64_t bytes = BytesOf(precision_);
  return Plan::Create({.shape = {(end_ - begin_) / bytes, 1},
                       .axes = {1},
                       .precision = precision_,
                       .domain = Domain::kReal,
                       .input = {.offset = begin_ / bytes},
                       .output = {.offset = begin_ / bytes},
                       .compile_on_first_use = true,
                       .bases = {Basis::kDct3}});
}

void Mirror::Scatter(size_t axis, const std::byte* from, std::byte* to) const {
  if (axis == axes_.size()) {
    std::memcpy(to, from, run_bytes_);
    return;
  }
  const auto [extent, stride] = axes_[axis];
  for (int64_t index = 0; index < extent; ++index)
    Scatter(axis + 1, from + index * stride, to + index * stride);
}

}  // namespace morpho::hipfftw
