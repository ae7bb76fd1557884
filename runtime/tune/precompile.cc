module;

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/status_macros.h"

module morpho.runtime.tune.precompile;

import morpho.runtime.cache.disk_cache;
import morpho.runtime.kernels.entries;
import morpho.runtime.gpu.compiler;
import morpho.runtime.kernels.long_tables;
import morpho.runtime.kernels.plan_kernels;

namespace morpho::runtime {
namespace {

enum class State : uint8_t { kWaiting, kTaken, kDone };

absl::Status CompileSchedule(assign::Schedule schedule,
                             const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(const auto held, Unspill(schedule, target));
  for (const std::string& source : TableSourcesOf(schedule, target))
    MORPHO_RETURN_IF_ERROR(CompileOnce(source, target.name).status());
  return CompileOnce(SourceOf(schedule, target), target.name).status();
}

}  // namespace

absl::Status Precompile(std::span<const assign::Schedule> schedules,
                        const plan::Target& target,
                        absl::FunctionRef<void(int64_t)> progress) {
  if (schedules.empty()) return absl::OkStatus();
  void* const shared = mmap(nullptr, schedules.size(), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return absl::ErrnoToStatus(errno, "mmap");
  const absl::Cleanup unmap = [&] { munmap(shared, schedules.size()); };
  const std::span states(static_cast<std::atomic<State>*>(shared),
                         schedules.size());

  std::vector<pid_t> children(
      std::min<size_t>(std::thread::hardware_concurrency(), schedules.size()));
  for (pid_t& child : children) {
    child = fork();
    if (child != 0) continue;
    for (size_t index = 0; index < schedules.size(); ++index) {
      State expected = State::kWaiting;
      if (states[index].compare_exchange_strong(expected, State::kTaken) &&
          CompileSchedule(schedules[index], target).ok()) {
        states[index] = State::kDone;
      }
    }
    _exit(0);
  }
  while (!children.empty()) {
    absl::SleepFor(absl::Milliseconds(50));
    std::erase_if(children, [](pid_t child) {
      return child < 0 || waitpid(child, nullptr, WNOHANG) != 0;
    });
    progress(std::ranges::count_if(
        states, [](State state) { return state == State::kDone; }));
  }
  // What failed in a child fails here too, and then says why.
  for (size_t index = 0; index < schedules.size(); ++index) {
    if (states[index] != State::kDone) {
      MORPHO_RETURN_IF_ERROR(CompileSchedule(schedules[index], target));
    }
  }
  return absl::OkStatus();
}

void CompileAhead(std::span<const assign::Schedule> schedules,
                  const Device& device,
                  absl::FunctionRef<void(int64_t)> progress) {
  if (device.kind() != "sim" && DiskCache::FromEnvironment())
    Precompile(schedules, device.target(), progress).IgnoreError();
}

}  // namespace morpho::runtime
