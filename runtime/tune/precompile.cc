module;

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/status_macros.h"

module morpho.runtime.tune.precompile;

import morpho.codegen;
import morpho.graph.planning.plans;
import morpho.runtime.cache.disk_cache;
import morpho.runtime.kernels.entries;
import morpho.runtime.gpu.compiler;
import morpho.runtime.kernels.long_tables;
import morpho.runtime.kernels.sweep_kernels;

namespace morpho::runtime {
namespace {

enum class State : uint8_t { kWaiting, kTaken, kDone };

}  // namespace

absl::Status Precompile(const graph::Schedule& schedule,
                        const plan::Target& target) {
  for (const graph::Sweep& sweep : schedule.sweeps) {
    MORPHO_ASSIGN_OR_RETURN(
        const Kernels kernels,
        KernelsOf(schedule, sweep, target, /*compiles=*/true));
    std::vector<std::string> sources = TableSourcesOf(kernels.entries);
    absl::c_move(codegen::PrintEach(kernels.entries),
                 std::back_inserter(sources));
    MORPHO_RETURN_IF_ERROR(CompileAndHold(sources, target.name).status());
  }
  return absl::OkStatus();
}

absl::Status Precompile(std::span<const assign::Plan> plans,
                        const plan::Target& target,
                        absl::FunctionRef<void(int64_t)> progress) {
  if (plans.empty()) return absl::OkStatus();
  void* const shared = mmap(nullptr, plans.size(), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return absl::ErrnoToStatus(errno, "mmap");
  const absl::Cleanup unmap = [&] { munmap(shared, plans.size()); };
  const std::span states(static_cast<std::atomic<State>*>(shared),
                         plans.size());

  std::vector<pid_t> children(
      std::min<size_t>(std::thread::hardware_concurrency(), plans.size()));
  for (pid_t& child : children) {
    child = fork();
    if (child != 0) continue;
    for (size_t index = 0; index < plans.size(); ++index) {
      State expected = State::kWaiting;
      if (states[index].compare_exchange_strong(expected, State::kTaken) &&
          Precompile(graph::ScheduleOf(plans[index]), target).ok()) {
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
  for (size_t index = 0; index < plans.size(); ++index) {
    if (states[index] != State::kDone) {
      MORPHO_RETURN_IF_ERROR(
          Precompile(graph::ScheduleOf(plans[index]), target));
    }
  }
  return absl::OkStatus();
}

void CompileAhead(std::span<const assign::Plan> plans, const Device& device,
                  absl::FunctionRef<void(int64_t)> progress) {
  if (device.kind() != "sim" && DiskCache::FromEnvironment())
    Precompile(plans, device.target(), progress).IgnoreError();
}

}  // namespace morpho::runtime
