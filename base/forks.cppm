// Safety across fork(). A child has only the thread that forked, so a lock that
// another thread held would never be released in it. So a fork waits until no
// other thread is within Morpho's locks, and holds off those that come after.

module;

#include <mutex>

export module morpho.base.forks;

export namespace morpho {

// While a thread has one, a fork() in another waits. They nest.
class ForkGuard {
 public:
  ForkGuard() { Enter(/*is_helper=*/false); }
  // For a thread that `employer`'s is waiting for, which a fork must not hold
  // off.
  explicit ForkGuard(const ForkGuard* /*employer*/) {
    Enter(/*is_helper=*/true);
  }
  ForkGuard(const ForkGuard&) = delete;
  ~ForkGuard() { Leave(); }

 private:
  friend class Mutex;

  static void Enter(bool is_helper);
  static void Leave();
};

// A std::mutex that a forked child finds unlocked.
class Mutex {
 public:
  void lock() {
    ForkGuard::Enter(/*is_helper=*/false);
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    ForkGuard::Leave();
  }

 private:
  std::mutex mutex_;
};

// How many forks lie between this process and the one that loaded Morpho.
int ForkGeneration();

}  // namespace morpho
