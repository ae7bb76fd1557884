// Driver calls that leave the caller's current device, captures and errors
// alone.

module;

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "base/status_macros.h"

export module morpho.runtime.gpu.caller;

import morpho.runtime.gpu.driver;

export namespace morpho::runtime {

// Makes driver calls in one context, whichever the calling thread has.
class Caller {
 public:
  Caller(const Driver& driver, Context context)
      : driver_(driver), context_(context) {}

  const Driver& driver() const { return driver_; }
  const Context& context() const { return context_; }

  // From here on, each call is refused once the device has been reset or the
  // context destroyed. Neither driver announces that, and old handles may then
  // name what is new. But it frees all memory, so an allocation whose number is
  // never given twice stands witness.
  absl::Status Watch() {
    void* witness = nullptr;
    MORPHO_RETURN_IF_ERROR(Run("open the device", [&] {
      const int result = driver_.allocate(&witness, 1);
      return result != 0
                 ? result
                 : driver_.describe_pointer(
                       &witness_number_, driver_.constants.buffer_id, witness);
    }));
    witness_ = witness;
    return absl::OkStatus();
  }

  bool WasReset() const {
    if (witness_ == nullptr) return false;
    uint64_t number = 0;
    driver_.Quietly([&] {
      return driver_.describe_pointer(&number, driver_.constants.buffer_id,
                                      witness_);
    });
    return number != witness_number_;
  }

  // Runs `call`, which returns a result code, and which only enqueues.
  template <typename Call>
  absl::Status Enqueue(std::string_view action, Call call) const {
    if (driver_.IsInherited()) return Driver::ForkError();
    if (WasReset()) {
      return absl::FailedPreconditionError(
          "the device was reset, or its context destroyed, after this plan was "
          "made; plan again");
    }
    MORPHO_ASSIGN_OR_RETURN(const Context previous, driver_.Switch(context_));
    const int result = driver_.Quietly(call);
    if (previous != context_) driver_.Switch(previous).IgnoreError();
    return driver_.Check(result, action);
  }

  // The same for a call that would otherwise break a graph capture in progress.
  template <typename Call>
  absl::Status Run(std::string_view action, Call call) const {
    return Enqueue(action, [&] {
      int mode = driver_.constants.relaxed_capture;
      driver_.exchange_capture_mode(&mode);
      const int result = call();
      driver_.exchange_capture_mode(&mode);
      return result;
    });
  }

  // Gives something back. Its owner could do nothing about a failure.
  template <typename Call>
  void Release(Call call) const {
    if (!Driver::IsExiting()) Run("release", call).IgnoreError();
  }

 private:
  const Driver& driver_;
  Context context_;
  void* witness_ = nullptr;
  // HIP writes only its low half.
  uint64_t witness_number_ = 0;
};

}  // namespace morpho::runtime
