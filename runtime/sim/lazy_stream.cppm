// A simulated stream that does its work only when something waits for it, so
// that a missing wait gives a wrong result every time.

module;

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <utility>

export module morpho.runtime.sim.lazy_stream;

export namespace morpho::runtime {

// It is not thread-safe.
class LazyStream : public std::enable_shared_from_this<LazyStream> {
 public:
  void Enqueue(std::function<void()> work) {
    pending_.push_back(std::move(work));
  }

  // A function that does the work that is enqueued by now.
  std::function<void()> Mark() {
    return [stream = shared_from_this(), end = done_ + std::ssize(pending_)] {
      while (stream->done_ < end) {
        const std::function<void()> work = std::move(stream->pending_.front());
        stream->pending_.pop_front();
        ++stream->done_;
        if (work) work();
      }
    };
  }

 private:
  std::deque<std::function<void()>> pending_;
  int64_t done_ = 0;
};

}  // namespace morpho::runtime
