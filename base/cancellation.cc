module;

#include <atomic>
#include <utility>

#include "absl/status/status.h"

module morpho.base.cancellation;

namespace morpho {
namespace {

thread_local const std::atomic<bool>* heeded = nullptr;

}  // namespace

Cancellable::Cancellable(const std::atomic<bool>* flag)
    : outer_(std::exchange(heeded, flag)) {}

Cancellable::~Cancellable() { heeded = outer_; }

const std::atomic<bool>* Cancellable::Flag() { return heeded; }

absl::Status CheckNotCancelled() {
  return heeded != nullptr && *heeded
             ? absl::CancelledError("the call was given up")
             : absl::OkStatus();
}

}  // namespace morpho
