// Driver calls that leave the caller's current device and captures alone.

module;

#include <string_view>

#include "absl/status/status.h"
#include "tools/status_macros.h"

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

  // Runs `call`, which returns a result code, and which only enqueues.
  template <typename Call>
  absl::Status Enqueue(std::string_view action, Call call) const {
    MORPHO_ASSIGN_OR_RETURN(const Context previous, driver_.Switch(context_));
    const int result = call();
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
};

}  // namespace morpho::runtime
