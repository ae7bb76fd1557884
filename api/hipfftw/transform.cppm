// What an fftw_plan points to.

module;

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho/fft.h"
#include "morpho/graph.h"

export module morpho.hipfftw.transform;

export import morpho.hipfftw.request;
import morpho.base.forks;
import morpho.hipfftw.mirror;

export namespace morpho::hipfftw {

// It runs on the device that was current when it was made. Any thread may
// execute it.
class Transform {
 public:
  static absl::StatusOr<std::unique_ptr<Transform>> Create(
      const Request& request, const Dimensions& dimensions);

  // On the arrays that it was planned for, or on others of the same layout,
  // each on the host or the device. Returns when it is done.
  absl::Status Execute() { return Execute(input_, output_); }
  absl::Status Execute(const Planes& input, const Planes& output);

  std::string Describe() const {
    return graph_ ? graph_->Describe() : apart_.Describe();
  }

  // The handles that point to it.
  std::atomic<int> owners = 1;

 private:
  Transform(const Request& request, const Plan& apart, int device)
      : input_(request.input),
        output_(request.output),
        apart_(apart),
        device_(device) {}

  // The planes that the kernels use for one side: the caller's, or mirrors.
  static absl::StatusOr<Planes> OnDevice(const Planes& planes,
                                         std::vector<Mirror>& mirrors);

  const Planes input_;
  const Planes output_;
  const Plan apart_;
  // What runs instead for halfcomplex and Hartley kinds.
  std::optional<GraphPlan> graph_;
  // For arrays on the device, since the mirrors of the two sides are apart.
  std::optional<Plan> in_place_;
  // Instead, for layouts that Morpho cannot transform in place: what copies a
  // plane of the input to its mirror.
  std::optional<Plan> copier_;
  const int device_;
  Mutex mutex_;
  // One for each plane; none if there is nothing to transform.
  std::vector<Mirror> input_mirrors_;
  std::vector<Mirror> output_mirrors_;
};

}  // namespace morpho::hipfftw
