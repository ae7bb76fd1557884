#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>

#include "gtest/gtest.h"

import morpho.base.forks;
import morpho.base.parallel;

namespace morpho {
namespace {

// Whether a child can take `mutex`, and knows that it is one.
bool ChildLocks(Mutex& mutex) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const std::scoped_lock lock(mutex);
    _exit(ForkGeneration() == 1 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(ForksTest, AChildFindsNoLockHeldByThreadsThatItLacks) {
  Mutex outer;
  Mutex inner;
  std::atomic<bool> done = false;
  const auto work = [&] {
    while (!done) {
      const std::scoped_lock lock(outer);
      ParallelFor(8, [&](int64_t) {
        const std::scoped_lock nested(inner);
        std::this_thread::yield();
      });
    }
  };
  std::thread first(work);
  std::thread second(work);
  for (int turn = 0; turn < 40; ++turn)
    EXPECT_TRUE(ChildLocks(turn % 2 == 0 ? outer : inner));
  done = true;
  first.join();
  second.join();
  EXPECT_EQ(ForkGeneration(), 0);
}

TEST(ForksTest, AThreadMayForkWithinAGuard) {
  Mutex mutex;
  const ForkGuard guard;
  EXPECT_TRUE(ChildLocks(mutex));
}

}  // namespace
}  // namespace morpho
