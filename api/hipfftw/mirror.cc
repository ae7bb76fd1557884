module;

#include <cstddef>
#include <cstdint>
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

Runs RunsOf(const Problem& problem, bool input) {
  const Layout& layout = input ? problem.input : problem.output;
  const bool halved = problem.domain == Domain::kReal &&
                      problem.bases.empty() &&
                      input == (problem.direction == Direction::kInverse);
  const bool pairs =
      !layout.planar && (halved || problem.domain == Domain::kComplex);
  std::vector<int64_t> shape = problem.shape;
  if (halved) shape.back() = shape.back() / 2 + 1;
  return {shape, layout.strides, BytesOf(problem.precision) * (pairs ? 2 : 1)};
}

}  // namespace

Mirror::Mirror(const Problem& problem, bool input, int device)
    : device_(device),
      precision_(problem.precision),
      runs_(RunsOf(problem, input)) {}

absl::StatusOr<void*> Mirror::Origin() {
  if (memory_ == nullptr) {
    MORPHO_ASSIGN_OR_RETURN(memory_, AllocateMemory(runs_.bytes(), device_));
  }
  return static_cast<std::byte*>(memory_.get()) - runs_.begin();
}

absl::Status Mirror::Upload(const void* host) const {
  const std::byte* const span =
      static_cast<const std::byte*>(host) + runs_.begin();
  return CopyToDevice(memory_.get(), runs_.Readable(span).get(), runs_.bytes(),
                      device_);
}

absl::Status Mirror::Download(void* host) const {
  std::byte* const span = static_cast<std::byte*>(host) + runs_.begin();
  if (!runs_.HasGaps())
    return CopyToHost(span, memory_.get(), runs_.bytes(), device_);
  std::vector<std::byte> whole(runs_.bytes());
  MORPHO_RETURN_IF_ERROR(
      CopyToHost(whole.data(), memory_.get(), whole.size(), device_));
  runs_.Copy(whole.data(), span);
  return absl::OkStatus();
}

// A DCT-III of one element leaves it as it is.
absl::StatusOr<Plan> Mirror::Copier() const {
  const int64_t bytes = BytesOf(precision_);
  return Plan::Create({.shape = {runs_.bytes() / bytes, 1},
                       .axes = {1},
                       .precision = precision_,
                       .domain = Domain::kReal,
                       .input = {.offset = runs_.begin() / bytes},
                       .output = {.offset = runs_.begin() / bytes},
                       .compile_on_first_use = true,
                       .bases = {Basis::kDct3}});
}

}  // namespace morpho::hipfftw
