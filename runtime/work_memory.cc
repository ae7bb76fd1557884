module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.work_memory;

import morpho.base.forks;
import morpho.runtime.cache.shared_cache;

namespace morpho::runtime {
namespace {

// The blocks that one device's streams take in turn.
class StreamBlocks {
 public:
  explicit StreamBlocks(Device& device) : device_(device) {}

  void Join(int64_t bytes) const {
    const std::scoped_lock lock(mutex_);
    needs_.insert(bytes);
  }

  // A block that another plan is just enqueueing on stays until the next call.
  void Leave(int64_t bytes) const {
    const std::scoped_lock lock(mutex_);
    needs_.erase(needs_.find(bytes));
    const int64_t most = needs_.empty() ? 0 : *needs_.rbegin();
    blocks_.remove_if(
        [&](const Block& block) { return !block.lent && block.bytes > most; });
  }

  absl::StatusOr<Memory> Borrow(Stream stream, int64_t bytes) const {
    const std::scoped_lock lock(mutex_);
    MORPHO_ASSIGN_OR_RETURN(const Place block, Find(stream, bytes));
    block->lent = true;
    return Memory(block->memory.get(),
                  [this, block, stream](std::byte*) { Return(block, stream); });
  }

 private:
  struct Block {
    Memory memory;
    int64_t bytes = 0;
    // Whether a thread is enqueueing work on it.
    bool lent = false;
    // The stream of its last use, which may be gone, and an event after that.
    Stream user = nullptr;
    Handle used;
    // That event again, on a stream of the block's own. HIP looks at an event's
    // stream when it is queried or awaited, and fails or breaks a capture if
    // that one is now being captured.
    Handle echo_stream;
    Handle echo;
  };
  using Place = std::list<Block>::iterator;

  // A block whose earlier work precedes what is enqueued on `stream` from here
  // on.
  absl::StatusOr<Place> Find(Stream stream, int64_t bytes) const {
    std::vector<Place> large_enough;
    for (auto block = blocks_.begin(); block != blocks_.end(); ++block) {
      if (block->lent || block->bytes < bytes) continue;
      // The same handle may name a new stream, or another thread's.
      if (block->user == stream) return After(block, block->used, stream);
      large_enough.push_back(block);
    }
    for (const Place block : large_enough) {
      MORPHO_ASSIGN_OR_RETURN(const bool idle,
                              device_.IsDone(block->echo.get()));
      if (idle) return block;
    }
    if (large_enough.empty()) {
      while (!HasRoom(bytes) && FreeOldest()) {
      }
      absl::StatusOr<Place> added = Add(bytes);
      while (absl::IsResourceExhausted(added.status()) && FreeOldest())
        added = Add(bytes);
      return added;
    }
    if (HasRoom(bytes)) {
      if (absl::StatusOr<Place> added = Add(bytes); added.ok()) return added;
    }
    return After(large_enough.front(), large_enough.front()->echo, stream);
  }

  absl::StatusOr<Place> After(Place block, const Handle& event,
                              Stream stream) const {
    MORPHO_RETURN_IF_ERROR(device_.Await(event.get(), stream));
    return block;
  }

  bool HasRoom(int64_t bytes) const {
    for (const Block& block : blocks_) bytes += block.bytes;
    return bytes <= kMaxWorkBytes && blocks_.size() < kMaxWorkBlocks;
  }

  bool FreeOldest() const {
    const auto oldest = std::ranges::find(blocks_, false, &Block::lent);
    if (oldest == blocks_.end()) return false;
    blocks_.erase(oldest);
    return true;
  }

  absl::StatusOr<Place> Add(int64_t bytes) const {
    Block block = {.bytes = bytes};
    MORPHO_ASSIGN_OR_RETURN(block.memory, device_.Allocate(bytes));
    MORPHO_ASSIGN_OR_RETURN(block.used, device_.CreateEvent());
    MORPHO_ASSIGN_OR_RETURN(block.echo_stream, device_.CreateStream());
    MORPHO_ASSIGN_OR_RETURN(block.echo, device_.CreateEvent());
    return blocks_.insert(blocks_.end(), std::move(block));
  }

  void Return(Place block, Stream stream) const {
    const bool marked =
        device_.Record(block->used.get(), stream).ok() &&
        device_.Await(block->used.get(), block->echo_stream.get()).ok() &&
        device_.Record(block->echo.get(), block->echo_stream.get()).ok();
    const std::scoped_lock lock(mutex_);
    block->lent = false;
    block->user = stream;
    blocks_.splice(blocks_.end(), blocks_, block);
    if (!marked) blocks_.erase(block);
  }

  Device& device_;
  mutable Mutex mutex_;
  // The least recently used comes first.
  mutable std::list<Block> blocks_;
  // The work size of each plan that has borrowed.
  mutable std::multiset<int64_t> needs_;
};

// A graph may be replayed at any time and beside anything, so each stream of
// each capture has a block to itself.
struct GraphBlock {
  Memory memory;
  std::pair<uint64_t, Stream> user;
  std::weak_ptr<void> graph;
  bool lent = false;
};

}  // namespace

struct WorkMemory::State {
  absl::StatusOr<Memory> BorrowFor(const Capture& capture, Stream stream) {
    const std::pair user(capture.id, stream);
    auto block =
        std::ranges::find_if(graph_blocks, [&](const GraphBlock& each) {
          return each.user == user && !each.lent;
        });
    if (block == graph_blocks.end()) {
      MORPHO_ASSIGN_OR_RETURN(std::weak_ptr<void> graph,
                              device.LifeOf(capture));
      MORPHO_ASSIGN_OR_RETURN(Memory memory, MemoryForGraph());
      block = graph_blocks.insert(graph_blocks.end(),
                                  {std::move(memory), user, std::move(graph)});
    }
    block->lent = true;
    return Memory(block->memory.get(), [this, block](std::byte*) {
      const std::scoped_lock lock(mutex);
      block->lent = false;
    });
  }

  // HIP reports a graph as gone while an instance that was updated from it
  // lives on. So there its block is neither freed nor handed on.
  absl::StatusOr<Memory> MemoryForGraph() {
    const auto is_orphan = [](const GraphBlock& block) {
      return !block.lent && block.graph.expired();
    };
    if (device.life_holders() == LifeHolders::kUpdatedInstances)
      graph_blocks.remove_if(is_orphan);
    const int64_t orphans = std::ranges::count_if(graph_blocks, is_orphan);
    if (orphans >= kMaxWorkBlocks || orphans * bytes > kMaxWorkBytes) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "this plan keeps ", bytes, " bytes of work memory for each of ",
          orphans,
          " destroyed graphs, as HIP does not tell whether an updated instance "
          "still uses it; give the execution a work buffer, or make a new plan "
          "for further captures"));
    }
    return device.Allocate(bytes);
  }

  Device& device;
  const int64_t bytes;
  Mutex mutex = {};
  // Null until something is borrowed from it.
  std::shared_ptr<const StreamBlocks> stream_blocks = {};
  std::list<GraphBlock> graph_blocks = {};
};

WorkMemory::WorkMemory(Device& device, int64_t bytes)
    : state_(new State{device, bytes}) {}

WorkMemory::~WorkMemory() {
  if (state_->stream_blocks != nullptr)
    state_->stream_blocks->Leave(state_->bytes);
}

absl::StatusOr<Memory> WorkMemory::Borrow(Stream stream) {
  Device& device = state_->device;
  MORPHO_ASSIGN_OR_RETURN(const std::optional<Capture> capture,
                          device.CaptureOf(stream));
  const std::scoped_lock lock(state_->mutex);
  if (capture) return state_->BorrowFor(*capture, stream);
  if (state_->stream_blocks == nullptr) {
    static absl::NoDestructor<SharedCache<Device*, StreamBlocks>> of_devices;
    MORPHO_ASSIGN_OR_RETURN(
        std::shared_ptr<const StreamBlocks> blocks,
        of_devices->Get(&device, [&] {
          return std::make_shared<const StreamBlocks>(device);
        }));
    blocks->Join(state_->bytes);
    state_->stream_blocks = std::move(blocks);
  }
  return state_->stream_blocks->Borrow(stream, state_->bytes);
}

}  // namespace morpho::runtime
