module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <numeric>
#include <random>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.sim.dispatch;

namespace morpho::runtime {
namespace {

// Enough for a workgroup to overtake those of earlier slices, where a test's
// slices are small.
constexpr int kResidentGroups = 512;

absl::Status RunToEnd(Workgroup& workgroup, const PassArguments& arguments,
                      int64_t group) {
  workgroup.Begin(arguments, group);
  return workgroup.Resume();
}

PassArguments ArgumentsOf(const Call& call, const Launch& launch) {
  PassArguments arguments = launch.passes[call.pass];
  arguments.slice = call.slice;
  for (int space = 0; space < codegen::kLds; ++space) {
    const plan::Side side = codegen::SideOf(space);
    arguments.arrays[space] = arguments.arrays[space].Advanced(
        call.advances[side] * arguments.integers[codegen::DistanceOf(side)]);
  }
  return arguments;
}

absl::Status RunDispatcher(const codegen::Entry& entry, const Launch& launch,
                           const Observer& observer) {
  PassArguments shared = launch.passes.front();
  shared.numbers = launch.numbers;
  if (entry.is_relay()) {
    const int64_t cleared =
        (shared.integers[codegen::kSlices] + 1) * int64_t{sizeof(uint32_t)};
    if (shared.counters.end < cleared)
      return absl::InternalError("sim: a relay's counters are out of bounds");
    std::fill_n(shared.counters.pointer, cleared, std::byte{0});
  }

  std::deque<Workgroup> passes;
  for (const codegen::Program& pass : entry.passes)
    passes.emplace_back(pass, observer);
  const Workgroup::Callee callee = [&](const Call& call) {
    return RunToEnd(passes[call.pass], ArgumentsOf(call, launch), call.group);
  };
  const Observer unobserved;
  std::deque<Workgroup> resident;
  std::vector<Workgroup*> idle;
  while (std::ssize(idle) < std::min<int64_t>(launch.groups, kResidentGroups))
    idle.push_back(
        &resident.emplace_back(entry.dispatcher.value(), unobserved, callee));

  std::mt19937 random(launch.groups);
  // Only a relay's tickets say which workgroups have begun before another.
  std::vector<int64_t> order(launch.groups);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  // Oldest first.
  std::deque<Workgroup*> running;
  for (int64_t begun = 0; begun < launch.groups || !running.empty();) {
    auto next = running.end();
    if (begun < launch.groups && !idle.empty()) {
      next = running.insert(next, idle.back());
      idle.pop_back();
      (*next)->Begin(shared, order[begun++]);
    } else if (running.front()->Waits()) {
      return absl::InternalError(
          "sim: deadlock: a workgroup waits for one that may not have begun");
    } else {
      next = running.begin() + static_cast<int>(random() % running.size());
      while ((*next)->Waits()) --next;
    }
    MORPHO_RETURN_IF_ERROR((*next)->Resume());
    if (!(*next)->done()) continue;
    idle.push_back(*next);
    running.erase(next);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Dispatch(const codegen::Entry& entry, const Launch& launch,
                      const plan::Target& target, const Observer& observer) {
  MORPHO_RETURN_IF_ERROR(codegen::Verify(entry));
  if (entry.threads() > target.max_threads ||
      entry.lds_bytes() > target.group_lds_bytes ||
      launch.groups > target.max_launch_groups ||
      launch.groups * entry.threads() > target.max_launch_threads ||
      (entry.is_relay() && !target.relays)) {
    return absl::InternalError(absl::StrCat(
        "sim: a ", entry.is_relay() ? "relay" : "launch", " of ", launch.groups,
        " groups of ", entry.threads(), " threads with ", entry.lds_bytes(),
        " bytes of LDS is past the limits of ", target.name));
  }
  if (entry.dispatcher) return RunDispatcher(entry, launch, observer);
  Workgroup workgroup(entry.passes.front(), observer);
  for (int64_t group = 0; group < launch.groups; ++group) {
    MORPHO_RETURN_IF_ERROR(RunToEnd(workgroup, launch.passes.front(), group));
  }
  return absl::OkStatus();
}

}  // namespace morpho::runtime
