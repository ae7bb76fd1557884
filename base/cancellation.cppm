// Lets long work be given up. A thread says which flag its work heeds, and the
// work asks between its steps.

module;

#include <atomic>

#include "absl/status/status.h"

export module morpho.base.cancellation;

export namespace morpho {

// While one lives, the work of its thread is cancelled once `flag` is set.
class Cancellable {
 public:
  // `flag` may be null.
  explicit Cancellable(const std::atomic<bool>* flag);
  Cancellable(const Cancellable&) = delete;
  ~Cancellable();

  // That of this thread, for those that help it.
  static const std::atomic<bool>* Flag();

 private:
  const std::atomic<bool>* const outer_;
};

// A Cancelled error if this thread's work is.
absl::Status CheckNotCancelled();

}  // namespace morpho
