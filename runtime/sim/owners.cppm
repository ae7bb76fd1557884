// Which simulated device allocated which of the host's memory.

module;

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

export module morpho.runtime.sim.owners;

import morpho.base.forks;

export namespace morpho::runtime {

// It is thread-safe.
class Owners {
 public:
  void Add(const std::byte* start, int64_t bytes, int device) {
    const std::scoped_lock lock(mutex_);
    by_end_[start + bytes] = {start, device};
  }

  void Remove(const std::byte* start) {
    const std::scoped_lock lock(mutex_);
    by_end_.erase(by_end_.upper_bound(start));
  }

  // Nothing for memory that no device allocated.
  std::optional<int> Of(const std::byte* pointer) const {
    const std::scoped_lock lock(mutex_);
    const auto found = by_end_.upper_bound(pointer);
    if (found == by_end_.end() || pointer < found->second.first)
      return std::nullopt;
    return found->second.second;
  }

 private:
  mutable Mutex mutex_;
  std::map<const std::byte*, std::pair<const std::byte*, int>> by_end_;
};

}  // namespace morpho::runtime
