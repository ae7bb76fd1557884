module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.host_copies;

import morpho.base.forks;
import morpho.base.parallel;
import morpho.plan;

namespace morpho::runtime {
namespace {

// Each thread has a pinned buffer of one piece, which is kept.
constexpr int64_t kPieceBytes = 2 << 20;
constexpr int64_t kMostThreads = 12;

struct Buffers {
  Mutex mutex;
  std::multimap<const Device*, Memory> idle;
};

Buffers& TheBuffers() {
  static absl::NoDestructor<Buffers> buffers;
  return *buffers;
}

absl::StatusOr<Memory> Borrow(Device& device) {
  {
    const std::scoped_lock lock(TheBuffers().mutex);
    if (auto idle = TheBuffers().idle.extract(&device))
      return std::move(idle.mapped());
  }
  return device.AllocatePinned(kPieceBytes);
}

// Calls `copy` with a buffer, and the offset and the size of each piece.
absl::Status ForEachPiece(
    Device& device, int64_t bytes,
    absl::FunctionRef<absl::Status(std::byte*, int64_t, int64_t)> copy) {
  const int64_t threads = std::min(kMostThreads, bytes / kPieceBytes);
  const int64_t share =
      plan::RoundUp(plan::DivideUp(bytes, threads), kPieceBytes);
  const auto take = [&](int64_t thread) -> absl::Status {
    MORPHO_ASSIGN_OR_RETURN(Memory buffer, Borrow(device));
    for (int64_t at = thread * share;
         at < std::min(bytes, (thread + 1) * share); at += kPieceBytes)
      MORPHO_RETURN_IF_ERROR(
          copy(buffer.get(), at, std::min(kPieceBytes, bytes - at)));
    const std::scoped_lock lock(TheBuffers().mutex);
    TheBuffers().idle.emplace(&device, std::move(buffer));
    return absl::OkStatus();
  };
  return TryParallelFor(threads, take);
}

}  // namespace

absl::Status UploadPageable(Device& device, void* to, const void* from,
                            int64_t bytes) {
  if (bytes < 2 * kPieceBytes) return device.Upload(to, from, bytes);
  return ForEachPiece(
      device, bytes, [&](std::byte* buffer, int64_t at, int64_t size) {
        std::memcpy(buffer, static_cast<const std::byte*>(from) + at, size);
        return device.Upload(static_cast<std::byte*>(to) + at, buffer, size);
      });
}

absl::Status DownloadPageable(Device& device, void* to, const void* from,
                              int64_t bytes) {
  if (bytes < 2 * kPieceBytes) return device.Download(to, from, bytes);
  return ForEachPiece(
      device, bytes, [&](std::byte* buffer, int64_t at, int64_t size) {
        MORPHO_RETURN_IF_ERROR(device.Download(
            buffer, static_cast<const std::byte*>(from) + at, size));
        std::memcpy(static_cast<std::byte*>(to) + at, buffer, size);
        return absl::OkStatus();
      });
}

}  // namespace morpho::runtime
