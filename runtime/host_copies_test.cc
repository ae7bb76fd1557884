#include <cstdint>
#include <numeric>
#include <vector>

#include "gtest/gtest.h"

import morpho.runtime;
import morpho.runtime.host_copies;

namespace morpho::runtime {
namespace {

TEST(HostCopiesTest, EveryByteGoesThereAndBackAndNoOther) {
  Device& device = *OpenDevice("sim").value();
  for (const int64_t count : {3, 1 << 20, (7 << 20) + 5}) {
    std::vector<int32_t> sent(count + 1);
    std::iota(sent.begin(), sent.end() - 1, 1);
    std::vector<int32_t> received(count + 1);
    const Memory memory = device.Allocate(4 * count).value();
    ASSERT_TRUE(
        UploadPageable(device, memory.get(), sent.data(), 4 * count).ok());
    ASSERT_TRUE(
        DownloadPageable(device, received.data(), memory.get(), 4 * count)
            .ok());
    EXPECT_TRUE(received == sent) << count;
  }
}

}  // namespace
}  // namespace morpho::runtime
