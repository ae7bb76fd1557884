// A simulated stream that does its work only when something waits for it, so
// that a missing wait gives a wrong result every time.

module;

#include <cstdint>
#include <deque>
#include <functional>
#include <iterator>
#include <mutex>
#include <utility>

export module morpho.runtime.sim.lazy_stream;

import morpho.base.forks;

export namespace morpho::runtime {

class LazyStream : public std::enable_shared_from_this<LazyStream> {
 public:
  void Enqueue(std::function<void()> work) {
    const Lock lock;
    pending_.push_back(std::move(work));
  }

  // A function that does the work that is enqueued by now.
  std::function<void()> Mark() {
    const Lock lock;
    return [stream = shared_from_this(), end = done_ + std::ssize(pending_)] {
      const Lock working;
      while (stream->done_ < end) {
        const std::function<void()> work = std::move(stream->pending_.front());
        stream->pending_.pop_front();
        ++stream->done_;
        if (work) work();
      }
    };
  }

 private:
  struct Lock {
    ForkGuard guard;
    std::scoped_lock<std::recursive_mutex> held{mutex_};
  };

  // One serves all streams, as the work of one waits for another's.
  static inline std::recursive_mutex mutex_;
  std::deque<std::function<void()>> pending_;
  int64_t done_ = 0;
};

}  // namespace morpho::runtime
