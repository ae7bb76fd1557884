module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

module morpho.plan.bricks.ordering;

import morpho.plan;

namespace morpho::plan {
namespace {

// Bytes from a place on that a task may touch.
struct Touch {
  Address place;
  int64_t bytes = 0;
  bool writes = false;
};

// A temporary's strides are never negative.
int64_t Reach(const Description& description, Side side) {
  const absl::StatusOr<Problem> problem = MakeProblem(description);
  return problem.ok() ? (FootprintOf(*problem, side).last + 1) *
                            Bytes(ScalarOf(*problem, side))
                      : 0;
}

std::vector<Touch> TouchesOf(const Move& move) {
  if (const auto* copy = std::get_if<PeerCopy>(&move))
    return {{copy->from, copy->bytes, false}, {copy->to, copy->bytes, true}};
  const auto* local = std::get_if<Local>(&move);
  if (local == nullptr) return {};
  return {{local->from, Reach(local->description, Side::kInput),
           local->description.may_destroy_input},
          {local->to, Reach(local->description, Side::kOutput), true}};
}

bool Conflict(const Touch& left, const Touch& right, bool in_place) {
  const Address& first = left.place;
  const Address& second = right.place;
  if (first.device != second.device || (!left.writes && !right.writes))
    return false;
  // Each element of the output is written by one move, but in place any of them
  // may be where any of the input is.
  if (first.store <= Store::kOutput && second.store <= Store::kOutput)
    return in_place && first.store != second.store;
  return first.store == second.store &&
         first.offset < second.offset + right.bytes &&
         second.offset < first.offset + left.bytes;
}

}  // namespace

std::vector<Task> TasksOf(const Itinerary& itinerary) {
  std::vector<Task> tasks;
  const auto add_ends = [&] {
    for (const auto& [device, bytes] : itinerary.work_bytes)
      tasks.push_back({{device, device}});
  };
  add_ends();
  for (const Move& move : itinerary.moves) {
    Task& task = tasks.emplace_back(Task{.move = &move});
    if (const auto* local = std::get_if<Local>(&move))
      task.stream = {local->from.device, local->from.device};
    if (const auto* copy = std::get_if<PeerCopy>(&move))
      task.stream = {copy->from.device, copy->to.device};
  }
  add_ends();

  std::vector<std::vector<Touch>> touches;
  touches.reserve(tasks.size());
  for (const Task& task : tasks)
    touches.push_back(task.move != nullptr ? TouchesOf(*task.move)
                                           : std::vector<Touch>());
  const auto depends = [&](int later, int earlier) {
    if (tasks[later].move == nullptr || tasks[earlier].move == nullptr)
      return true;
    return std::ranges::any_of(touches[later], [&](const Touch& touch) {
      return std::ranges::any_of(touches[earlier], [&](const Touch& other) {
        return Conflict(touch, other, itinerary.in_place);
      });
    });
  };
  std::map<StreamKey, std::vector<int>> streams;
  for (int index = 0; index < std::ssize(tasks); ++index) {
    Task& task = tasks[index];
    if (task.move != nullptr &&
        std::holds_alternative<MessageBatch>(*task.move))
      continue;
    const auto [from, to] = task.stream;
    for (const auto& [stream, earlier] : streams) {
      const bool related = stream.first == from || stream.first == to ||
                           stream.second == from || stream.second == to;
      if (stream == task.stream || !related) continue;
      const auto latest =
          std::find_if(earlier.rbegin(), earlier.rend(),
                       [&](int other) { return depends(index, other); });
      if (latest != earlier.rend()) task.waits.push_back(*latest);
    }
    streams[task.stream].push_back(index);
  }
  return tasks;
}

}  // namespace morpho::plan
