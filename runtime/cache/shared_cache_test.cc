#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/notification.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.runtime.cache.shared_cache;

namespace morpho::runtime {
namespace {

using Cache = SharedCache<int, int>;

class SharedCacheTest : public testing::Test {
 protected:
  Cache::Shared Get(Cache& cache, int key) {
    return cache
        .Get(key,
             [&]() -> absl::StatusOr<Cache::Shared> {
               ++made;
               return std::make_shared<int>(key);
             })
        .value();
  }

  std::atomic<int> made = 0;
};

TEST_F(SharedCacheTest, AValueLivesWhileItIsHeld) {
  Cache cache;
  const Cache::Shared held = Get(cache, -1);
  for (int key = 0; key < 100; ++key) EXPECT_EQ(*Get(cache, key), key);
  EXPECT_EQ(cache.size(), 1);
  EXPECT_EQ(Get(cache, -1), held);
  EXPECT_EQ(made, 101);
  Get(cache, 0);
  EXPECT_EQ(made, 102);
}

TEST_F(SharedCacheTest, AnErrorIsNotKept) {
  Cache cache;
  MORPHO_EXPECT_ERROR(cache.Get(1,
                                [] {
                                  return absl::StatusOr<Cache::Shared>(
                                      absl::InternalError("no"));
                                }),
                      "no");
  EXPECT_EQ(*Get(cache, 1), 1);
}

TEST_F(SharedCacheTest, ThreadsShareOneMakingAndHoldUpNoOtherKey) {
  Cache cache;
  const Cache::Shared seven = std::make_shared<int>(7);
  absl::Notification begun;
  absl::Notification other_done;
  std::vector<std::jthread> threads;
  threads.emplace_back([&] {
    ABSL_EXPECT_OK(cache
                       .Get(1,
                            [&]() -> absl::StatusOr<Cache::Shared> {
                              begun.Notify();
                              other_done.WaitForNotification();
                              return seven;
                            })
                       .status());
  });
  begun.WaitForNotification();
  while (threads.size() < 8)
    threads.emplace_back([&] { EXPECT_EQ(*Get(cache, 1), 7); });
  EXPECT_EQ(*Get(cache, 2), 2);
  other_done.Notify();
  threads.clear();
  EXPECT_EQ(made, 1);
}

}  // namespace
}  // namespace morpho::runtime
