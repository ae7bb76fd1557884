// A loop over all of the host's cores.

module;

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

export module morpho.runtime.parallel;

export namespace morpho::runtime {

// Calls `body` once with each number below `count`, and returns when all calls
// have.
template <typename Body>
void ParallelFor(int64_t count, Body body) {
  std::atomic<int64_t> next = 0;
  const auto work = [&] {
    for (int64_t index = next++; index < count; index = next++) body(index);
  };
  std::vector<std::thread> helpers;
  while (std::ssize(helpers) + 1 <
         std::min<int64_t>(count, std::thread::hardware_concurrency())) {
    helpers.emplace_back(work);
  }
  work();
  for (std::thread& helper : helpers) helper.join();
}

}  // namespace morpho::runtime
