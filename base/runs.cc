module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <span>

module morpho.base.runs;

namespace morpho {

Runs::Runs(std::span<const int64_t> shape, std::span<const int64_t> strides,
           int64_t element_bytes)
    : run_bytes_(element_bytes), end_(element_bytes) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const int64_t stride = strides[axis] * element_bytes;
    (stride < 0 ? begin_ : end_) += stride * (shape[axis] - 1);
    axes_.push_back({shape[axis], std::abs(stride)});
  }
  std::ranges::sort(axes_, std::greater(), &Axis::stride_bytes);
  Join(0);
}

std::shared_ptr<const std::byte[]> Runs::Readable(const std::byte* span) const {
  constexpr int64_t kLeastPageBytes = 4096;
  Runs joined = *this;
  joined.Join(kLeastPageBytes - 1);
  if (!joined.HasGaps()) return {span, [](const std::byte*) {}};
  std::shared_ptr<std::byte[]> copy(new std::byte[bytes()]);
  joined.Copy(span, copy.get());
  return copy;
}

void Runs::Join(int64_t gap_bytes) {
  for (; HasGaps() && axes_.back().stride_bytes <= run_bytes_ + gap_bytes;
       axes_.pop_back())
    run_bytes_ += axes_.back().stride_bytes * (axes_.back().extent - 1);
}

void Runs::Copy(size_t axis, const std::byte* from, std::byte* to) const {
  if (axis == axes_.size()) {
    std::memcpy(to, from, run_bytes_);
    return;
  }
  const auto [extent, stride] = axes_[axis];
  for (int64_t index = 0; index < extent; ++index)
    Copy(axis + 1, from + index * stride, to + index * stride);
}

}  // namespace morpho
