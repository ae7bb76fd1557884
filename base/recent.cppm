// The results of a costly function for the keys that were asked for last.

module;

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

export module morpho.base.recent;

import morpho.base.forks;

export namespace morpho {

// It is thread-safe. Keys need only an equality, as they are few.
template <typename Key, typename Value>
class Recent {
 public:
  explicit Recent(size_t capacity) : capacity_(capacity) {}

  // What `make` returns, now or when it was last called for `key`. Threads that
  // ask for a new key at once each call it.
  template <typename Make>
  std::shared_ptr<const Value> Get(const Key& key, Make make) {
    if (std::shared_ptr<const Value> known = Find(key)) return known;
    auto value = std::make_shared<const Value>(make());
    const std::scoped_lock lock(mutex_);
    entries_.emplace_front(key, value);
    if (entries_.size() > capacity_) entries_.pop_back();
    return value;
  }

 private:
  using Entry = std::pair<Key, std::shared_ptr<const Value>>;

  std::shared_ptr<const Value> Find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto entry = std::ranges::find(entries_, key, &Entry::first);
    if (entry == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, entry);
    return entry->second;
  }

  const size_t capacity_;
  Mutex mutex_;
  // The most recently used comes first.
  std::list<Entry> entries_;
};

}  // namespace morpho
