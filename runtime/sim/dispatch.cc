module;

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <random>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.sim.dispatch;

namespace morpho::runtime {
namespace {

// The protocol of codegen::Entry.
class Relay {
 public:
  Relay(const codegen::Entry& entry, const Launch& launch,
        const Observer& observer)
      : entry_(entry), launch_(launch), relay_(launch.relay) {
    for (const codegen::Leg& leg : entry.legs) {
      runners_.push_back(Interpreter(leg.program, observer));
      firsts_.push_back(firsts_.back() + leg.groups);
    }
  }

  absl::Status Run() {
    if (relay_.counters.end < (relay_.slices + 1) * int64_t{sizeof(uint32_t)}) {
      return absl::InternalError("sim: a relay's counters are out of bounds");
    }
    finished_ =
        std::span(reinterpret_cast<uint32_t*>(relay_.counters.pointer) + 1,
                  relay_.slices);
    std::ranges::fill(finished_, 0);
    // Enough are resident for a slot's next user to overtake its last.
    const int64_t resident = 2 * firsts_.back() * relay_.ring;
    std::deque<Task> running;
    std::mt19937 random(launch_.groups);
    for (int64_t ticket = 0; ticket < launch_.groups || !running.empty();) {
      if (ticket < launch_.groups && std::ssize(running) < resident) {
        const Task task = TaskOf(ticket++);
        if (task.slice >= 0 && task.slice < relay_.slices)
          running.push_back(task);
        continue;
      }
      if (Waits(running.front())) {
        return absl::InternalError(
            "sim: deadlock: a workgroup waits for one that may not have begun");
      }
      auto next = running.begin() + static_cast<int>(random() % running.size());
      while (Waits(*next)) --next;
      MORPHO_RETURN_IF_ERROR(Perform(*next));
      running.erase(next);
    }
    return absl::OkStatus();
  }

 private:
  struct Task {
    int leg;
    int64_t slice;
    int64_t group;
  };

  Task TaskOf(int64_t ticket) const {
    const int64_t seat = ticket % firsts_.back();
    const auto leg = static_cast<int>(std::ranges::upper_bound(firsts_, seat) -
                                      firsts_.begin()) -
                     1;
    return {leg, ticket / firsts_.back() - int64_t{leg} * relay_.lag,
            seat - firsts_[leg]};
  }

  bool Waits(const Task& task) const {
    if (task.leg > 0) return finished_[task.slice] < firsts_[task.leg];
    return task.slice >= relay_.ring &&
           finished_[task.slice - relay_.ring] < firsts_.back();
  }

  absl::Status Perform(const Task& task) {
    const codegen::Leg& leg = entry_.legs[task.leg];
    PassArguments arguments = launch_.legs[task.leg];
    arguments.slice = task.slice;
    for (int space = 0; space < codegen::kLds; ++space) {
      const bool input = space < codegen::kOutput;
      const bool wraps = input ? leg.input_wraps : leg.output_wraps;
      arguments.arrays[space] = arguments.arrays[space].Advanced(
          (wraps ? task.slice % relay_.ring : task.slice) *
          arguments.integers[input ? codegen::kInputDistance
                                   : codegen::kOutputDistance]);
    }
    ++finished_[task.slice];
    return runners_[task.leg](arguments, task.group);
  }

  const codegen::Entry& entry_;
  const Launch& launch_;
  const RelayArguments& relay_;
  std::vector<GroupRunner> runners_;
  // The first seat of each leg in a round, and then the size of a round.
  std::vector<int64_t> firsts_ = {0};
  std::span<uint32_t> finished_;
};

}  // namespace

absl::Status Dispatch(const codegen::Entry& entry, const Launch& launch,
                      const plan::Target& target, const Observer& observer) {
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
  if (entry.is_relay()) return Relay(entry, launch, observer).Run();
  const GroupRunner run = Interpreter(entry.legs.front().program, observer);
  for (int64_t group = 0; group < launch.groups; ++group) {
    MORPHO_RETURN_IF_ERROR(run(launch.legs.front(), group));
  }
  return absl::OkStatus();
}

}  // namespace morpho::runtime
