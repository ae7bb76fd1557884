module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.generate.dispatcher;

import morpho.codegen.ir.builder;

namespace morpho::codegen {
namespace {

class Writer {
 public:
  explicit Writer(std::span<const DispatchedPass> passes) : passes_(passes) {
    const bool built_in = absl::c_all_of(
        passes,
        [](const DispatchedPass& pass) { return pass.groups.has_value(); });
    int64_t sum = 0;
    for (int pass = 0; pass < std::ssize(passes); ++pass) {
      const int64_t groups = passes[pass].groups.value_or(0);
      sum += groups;
      const Value end =
          built_in ? Number(sum)
                   : builder_.Convert(Type::kUint32, builder_.Number(pass));
      groups_.push_back(built_in ? Number(groups)
                                 : builder_.Subtract(end, starts_.back()));
      starts_.push_back(end);
    }
  }

  Program Pipeline() && {
    CallInTurn(builder_.Group(), static_cast<int>(passes_.size()) - 1);
    return std::move(builder_).Finish();
  }

  Program Relay() && {
    const Value leader = builder_.Less(builder_.Thread(), Number(1));
    const Value drawn =
        builder_.Atomic(Op::kFetchAdd, {kCounters}, leader, Number(1));
    builder_.Store(plan::Scalar::kSingle, {kLds}, leader, drawn);
    Await(TaskOf(drawn), leader);
    builder_.Barrier(kCounters);
    const Task task = TaskOf(builder_
                                 .Load(Type::kUint32, plan::Scalar::kSingle, 1,
                                       {kLds}, builder_.Boolean(true))
                                 .first);
    builder_.If(builder_.Less(task.slice, slices_), [&] {
      Call(task, 0);
      // Nothing waits for the last pass over the last slice of a slot.
      builder_.If(
          builder_.Or(builder_.Less(task.pass, Number(std::ssize(passes_) - 1)),
                      builder_.Less(builder_.Add(task.slice, ring_), slices_)),
          [&] {
            builder_.Barrier(kCounters);
            builder_.Atomic(Op::kRelease, CounterOf(task.slice),
                            builder_.Less(builder_.Thread(1), Number(1)),
                            Number(1));
          });
    });
    return std::move(builder_).Finish();
  }

 private:
  struct Task {
    Value pass;
    // Where a pass has not begun, this has wrapped to beyond the last.
    Value slice;
    // The ticket's place in its round, and that of the pass's first workgroup.
    Value place;
    Value start;
  };

  Value Number(int64_t number) {
    return builder_.Integer(Type::kUint32, number);
  }

  Address CounterOf(Value slice) {
    return {.space = kCounters,
            .narrow = builder_.Multiply(slice, Number(sizeof(uint32_t))),
            .constant = sizeof(uint32_t)};
  }

  Task TaskOf(Value ticket) {
    Task task = {.pass = Number(0),
                 .place = builder_.Remainder(ticket, starts_.back()),
                 .start = Number(0)};
    for (int pass = 1; pass < std::ssize(passes_); ++pass) {
      const Value earlier = builder_.Less(task.place, starts_[pass]);
      task.pass = builder_.Select(earlier, task.pass, Number(pass));
      task.start = builder_.Select(earlier, task.start, starts_[pass]);
    }
    task.slice = builder_.Subtract(
        builder_.Divide(ticket, starts_.back()),
        builder_.Multiply(task.pass, builder_.ArgumentValue(kLag)));
    return task;
  }

  void Await(const Task& task, Value leader) {
    const Value follows = builder_.Less(Number(0), task.pass);
    const Value slice = builder_.Select(follows, task.slice,
                                        builder_.Subtract(task.slice, ring_));
    const Value waits = builder_.And(builder_.Less(task.slice, slices_),
                                     builder_.Less(slice, slices_));
    builder_.Atomic(Op::kAwait, CounterOf(slice), builder_.And(leader, waits),
                    builder_.Select(follows, task.start, starts_.back()));
  }

  void Call(int pass, Value group, Value slice) {
    plan::PerSide<Value> advances;
    for (const plan::Side side : plan::kSides)
      advances[side] = passes_[pass].on_ring[side]
                           ? builder_.Remainder(slice, ring_)
                           : slice;
    if (passes_[pass].finds_slice)
      group = builder_.Add(builder_.Multiply(slice, groups_[pass]), group);
    builder_.Call(pass, group, advances, slice);
  }

  // Calls workgroup `number` of those that a pipeline's launch has for `pass`
  // and the passes before it.
  void CallInTurn(Value number, int pass) {
    const Value lag = builder_.ArgumentValue(kLag);
    const Value groups = groups_[pass];
    const auto call = [&] {
      const Value round = builder_.Add(builder_.ArgumentValue(kFirstRound),
                                       builder_.Divide(number, groups));
      const Value slice =
          builder_.Subtract(round, builder_.Multiply(lag, Number(pass)));
      builder_.If(builder_.Less(slice, slices_), [&] {
        Call(pass, builder_.Remainder(number, groups), slice);
      });
    };
    if (pass == 0) return call();
    const Value count = builder_.Multiply(lag, groups);
    builder_.If(builder_.Less(number, count), call, [&] {
      CallInTurn(builder_.Subtract(number, count), pass - 1);
    });
  }

  // Calls the pass of `task`, which is `pass` or a later one.
  void Call(const Task& task, int pass) {
    const auto call = [&] {
      Call(pass, builder_.Subtract(task.place, starts_[pass]), task.slice);
    };
    if (pass + 1 == std::ssize(passes_)) return call();
    builder_.If(builder_.Less(task.place, starts_[pass + 1]), call,
                [&] { Call(task, pass + 1); });
  }

  std::span<const DispatchedPass> passes_;
  Builder builder_{plan::Scalar::kSingle};
  // The workgroups of each pass in a round; and the first place of each, which
  // the size of a round follows.
  std::vector<Value> groups_;
  std::vector<Value> starts_ = {Number(0)};
  const Value slices_ = builder_.ArgumentValue(kSlices);
  const Value ring_ = builder_.ArgumentValue(kRing);
};

}  // namespace

Program GenerateDispatcher(plan::Launching launching,
                           std::span<const DispatchedPass> passes,
                           std::span<const Program> programs) {
  const bool relay = launching == plan::Launching::kRelay;
  Program program = relay ? Writer(passes).Relay() : Writer(passes).Pipeline();
  program.threads = programs.front().threads;
  program.occupancy = programs.front().occupancy;
  program.simd_waves =
      std::ranges::min_element(programs, {}, &Program::simd_waves)->simd_waves;
  program.lds_bytes = relay ? plan::kRelayLdsBytes : 0;
  return program;
}

}  // namespace morpho::codegen
