// Values that are costly to make, shared by all who ask with the same key.

module;

#include <cstddef>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

export module morpho.runtime.cache.shared_cache;

import morpho.base.forks;

export namespace morpho::runtime {

// A value lives while anyone holds it. The key must hold everything that the
// value depends on; its hash need not.
template <typename Key, typename Value, typename Hash = std::hash<Key>>
class SharedCache {
 public:
  using Shared = std::shared_ptr<const Value>;

  // The value of `key`. If it has none, one of the threads that ask calls
  // `make` while the others wait; other keys are not held up. An error is not
  // kept.
  absl::StatusOr<Shared> Get(const Key& key,
                             absl::FunctionRef<absl::StatusOr<Shared>()> make) {
    const std::shared_ptr<Slot> slot = SlotOf(key);
    const std::scoped_lock making(slot->making);
    if (Shared value = slot->value.lock()) return value;
    absl::StatusOr<Shared> value = make();
    if (!value.ok()) return value;
    const std::scoped_lock lock(mutex_);
    slot->value = *value;
    return value;
  }

  // The values that are alive.
  size_t size() const {
    const std::scoped_lock lock(mutex_);
    size_t count = 0;
    for (const auto& [key, slot] : slots_)
      count += slot->value.expired() ? 0 : 1;
    return count;
  }

 private:
  // Writing `value` takes both `making` and the cache's mutex.
  struct Slot {
    Mutex making;
    std::weak_ptr<const Value> value;
  };

  std::shared_ptr<Slot> SlotOf(const Key& key) {
    const std::scoped_lock lock(mutex_);
    if (slots_.size() > sweep_at_) {
      std::erase_if(slots_, [](const auto& entry) {
        return entry.second.use_count() == 1 && entry.second->value.expired();
      });
      sweep_at_ = 2 * slots_.size();
    }
    std::shared_ptr<Slot>& slot = slots_[key];
    if (slot == nullptr) slot = std::make_shared<Slot>();
    return slot;
  }

  mutable Mutex mutex_;
  std::unordered_map<Key, std::shared_ptr<Slot>, Hash> slots_;
  // Dead slots are removed once there are this many in all, as a key may be
  // large.
  size_t sweep_at_ = 0;
};

}  // namespace morpho::runtime
