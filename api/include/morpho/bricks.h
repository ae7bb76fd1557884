// One transform across several GPUs, or across processes on MPI. The array is a
// field, and each side of it is held as bricks.
//
//   const morpho::Problem problem = {.shape = {512, 512, 512}};
//   absl::StatusOr<morpho::Distribution> slabs = morpho::SplitEvenly(problem,
//   {0, 1, 2, 3}); absl::StatusOr<morpho::FieldPlan> plan =
//   morpho::FieldPlan::Create(problem, *slabs); plan->Execute(inputs, outputs);

#ifndef MORPHO_BRICKS_H_
#define MORPHO_BRICKS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "morpho/devices.h"
#include "morpho/fft.h"

namespace morpho {

// The elements [`lower`, `upper`) of one side, with a bound for each axis of
// the problem's shape, batches too. It may be empty. The spectrum of a real
// signal ends at length / 2 + 1 on its halved axis, and a side that has a
// Layout::shape ends there.
struct Brick {
  std::vector<int64_t> lower = {};
  std::vector<int64_t> upper = {};
  // As Layout::strides, for an array that begins at `lower`.
  std::vector<int64_t> strides = {};
  int device = kCurrentDevice;
};

// A group of processes.
class Communicator;

// A duplicate of the MPI_Comm that `mpi_comm` points to, so all of its ranks
// must call this together. A package serves Open MPI and the MPICH ABI; with
// Bazel it needs @morpho//:mpi. Plans that share one must not execute at the
// same time.
absl::StatusOr<std::shared_ptr<Communicator>> MpiCommunicator(
    const void* mpi_comm);

// This process's bricks. Those of all processes must hold each element of each
// side exactly once.
struct Distribution {
  std::vector<Brick> input = {};
  std::vector<Brick> output = {};
  // Null for a single process.
  std::shared_ptr<Communicator> communicator = {};
};

// A packed slab of each side for each of `devices`; the first ones take the
// remainder. Unless told, the input is cut along its slowest batch axis if it
// has one, or else along its slowest axis, and the output as the input. Cutting
// the two along different axes saves an exchange.
absl::StatusOr<Distribution> SplitEvenly(
    const Problem& problem, const std::vector<int>& devices,
    std::optional<int> input_axis = std::nullopt,
    std::optional<int> output_axis = std::nullopt);

// What one device gets in an execution, as in Execution.
struct DeviceExecution {
  int device = kCurrentDevice;
  void* stream = nullptr;
  // If it is null, the plan allocates one on first use and keeps it.
  void* work = nullptr;
  size_t work_bytes = 0;
};

// Copies are cheap and share everything. Threads may share one, but its
// executions take turns. With a communicator, all ranks call Create() and
// Execute() together, and get an error if any of them has one.
class FieldPlan {
 public:
  // Of its layouts `problem` can have only shapes and first indices, so that
  // padding and what is cropped never travel. It cannot have callbacks or other
  // fused operations. An error names the brick.
  static absl::StatusOr<FieldPlan> Create(const Problem& problem,
                                          const Distribution& distribution);

  // Declared so that there are no moves, which would leave a plan empty.
  FieldPlan(const FieldPlan&) = default;
  FieldPlan& operator=(const FieldPlan&) = default;
  ~FieldPlan() = default;

  // The devices that have a part, ascending.
  std::vector<int> devices() const;

  // The size of the work buffer on the device with this ordinal.
  size_t work_bytes(int device) const;

  // Enqueues the transform, which is done when the stream of each device is.
  // There is a pointer for each brick, to its element at `lower`. In place,
  // each output brick begins where the input brick of the same index does. A
  // device that is not in `devices` uses its default stream.
  absl::Status Execute(absl::Span<const void* const> inputs,
                       absl::Span<void* const> outputs,
                       absl::Span<const DeviceExecution> devices = {}) const;

  // This process's steps, and what it sends in each exchange, for people to
  // read.
  std::string Describe() const;

 private:
  friend class FieldConvolution;
  struct State;

  explicit FieldPlan(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

// A circular convolution of a field, or any product with its spectrum. The last
// axes are transformed, multiplied and transformed back in one pass. It is
// shared and used as a FieldPlan is.
class FieldConvolution {
 public:
  // `problem` and `distribution` state the forward transform. Its output bricks
  // are those of the filter's spectrum, whose elements are of
  // `spectrum_domain`. The result lies in bricks like the input's, and is
  // divided by the lengths: with the filter's transform by such a FieldPlan, it
  // is the sum of products.
  static absl::StatusOr<FieldConvolution> Create(
      const Problem& problem, const Distribution& distribution,
      Domain spectrum_domain = Domain::kComplex);

  // Declared so that there are no moves, which would leave one empty.
  FieldConvolution(const FieldConvolution&) = default;
  FieldConvolution& operator=(const FieldConvolution&) = default;
  ~FieldConvolution() = default;

  std::vector<int> devices() const { return plan_.devices(); }
  size_t work_bytes(int device) const { return plan_.work_bytes(device); }

  // As FieldPlan::Execute(), with a pointer for each brick of the spectrum.
  absl::Status Execute(absl::Span<const void* const> inputs,
                       absl::Span<const void* const> spectra,
                       absl::Span<void* const> outputs,
                       absl::Span<const DeviceExecution> devices = {}) const;

  std::string Describe() const { return plan_.Describe(); }

 private:
  explicit FieldConvolution(const FieldPlan& plan) : plan_(plan) {}

  FieldPlan plan_;
};

}  // namespace morpho

#endif  // MORPHO_BRICKS_H_
