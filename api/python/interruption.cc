module;

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/status/statusor.h"
#include "nanobind/nanobind.h"

module morpho.api.python.interruption;

import morpho.api.python.conversions;
import morpho.base.cancellation;
import morpho.base.forks;

namespace morpho::python {
namespace {

using Result = std::future<absl::StatusOr<std::shared_ptr<Operation>>>;

constexpr std::chrono::milliseconds kSignalInterval(20);

// The work that was given up, by ForkGeneration(). The GIL guards it.
std::vector<Result>& Abandoned() {
  static absl::NoDestructor<std::map<int, std::vector<Result>>> results;
  return (*results)[ForkGeneration()];
}

}  // namespace

std::shared_ptr<Operation> Interruptibly(
    std::function<absl::StatusOr<std::shared_ptr<Operation>>()> prepare) {
  const auto cancelled = std::make_shared<std::atomic<bool>>(false);
  Result result = std::async([cancelled, prepare = std::move(prepare)] {
    const ForkGuard guard;
    const Cancellable cancellable(cancelled.get());
    absl::StatusOr<std::shared_ptr<Operation>> made = prepare();
    return *cancelled ? CheckNotCancelled() : std::move(made);
  });
  const auto is_running = [&] {
    const nb::gil_scoped_release released;
    // An old libstdc++ cannot wait by the steady clock.
    return result.wait_until(std::chrono::system_clock::now() +
                             kSignalInterval) == std::future_status::timeout;
  };
  while (is_running()) {
    if (PyErr_CheckSignals() == 0) continue;
    *cancelled = true;
    // A compiler must not be running while the process destroys its statics.
    if (Abandoned().empty()) Py_AtExit([] { Abandoned().clear(); });
    Abandoned().push_back(std::move(result));
    throw nb::python_error();
  }
  return ValueOf(result.get());
}

}  // namespace morpho::python
