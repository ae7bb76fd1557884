module;

#include <pthread.h>

#include <utility>

module morpho.base.forks;

namespace morpho {
namespace {

// Guards read, and a fork writes. Writers go first, or busy threads could keep
// a fork waiting for ever.
constexpr pthread_rwlock_t kOpenGate =
    PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t gate = kOpenGate;
int generation = 0;

thread_local int depth = 0;
thread_local bool is_reading = false;

// A thread that forks within a guard cannot wait, as others may wait for it.
void BeforeFork() {
  if (depth == 0) pthread_rwlock_wrlock(&gate);
}

void InParent() {
  if (depth == 0) pthread_rwlock_unlock(&gate);
}

void InChild() {
  gate = kOpenGate;
  is_reading = false;
  ++generation;
}

// At load time, so that a library's gate closes before those of the libraries
// that it calls.
[[gnu::constructor]] void Register() {
  pthread_atfork(BeforeFork, InParent, InChild);
}

}  // namespace

void ForkGuard::Enter(bool is_helper) {
  if (depth++ == 0 && !is_helper)
    is_reading = pthread_rwlock_rdlock(&gate) == 0;
}

void ForkGuard::Leave() {
  if (--depth == 0 && std::exchange(is_reading, false))
    pthread_rwlock_unlock(&gate);
}

int ForkGeneration() { return generation; }

}  // namespace morpho
