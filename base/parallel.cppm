// Loops over all of the host's cores.

module;

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <future>
#include <thread>
#include <vector>

#include "absl/status/status.h"

export module morpho.base.parallel;

import morpho.base.cancellation;
import morpho.base.forks;

export namespace morpho {

// Calls `body` once with each number below `count`, and returns when all calls
// have.
template <typename Body>
void ParallelFor(int64_t count, Body body) {
  std::atomic<int64_t> next = 0;
  const ForkGuard employer;
  const std::atomic<bool>* const cancelled = Cancellable::Flag();
  const auto work = [&] {
    const ForkGuard helper(&employer);
    const Cancellable cancellable(cancelled);
    for (int64_t index = next++; index < count; index = next++) body(index);
  };
  // Unlike std::thread, this goes on when the process may start no more
  // threads.
  std::vector<std::future<void>> helpers;
  while (std::ssize(helpers) + 1 < count &&
         helpers.size() + 1 < std::thread::hardware_concurrency()) {
    helpers.push_back(std::async(work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

// The same for a `body` that returns a status. It gives that of the first
// number that failed.
template <typename Body>
absl::Status TryParallelFor(int64_t count, Body body) {
  std::vector<absl::Status> statuses(count);
  ParallelFor(count, [&](int64_t index) { statuses[index] = body(index); });
  absl::Status first;
  for (const absl::Status& status : statuses) first.Update(status);
  return first;
}

// For a `body` so quick that a core should take `block` calls at once.
template <typename Body>
void ParallelFor(int64_t count, int64_t block, Body body) {
  ParallelFor((count + block - 1) / block, [&](int64_t number) {
    const int64_t end = std::min(count, (number + 1) * block);
    for (int64_t index = number * block; index < end; ++index) body(index);
  });
}

}  // namespace morpho
