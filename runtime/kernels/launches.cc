module;

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "base/status_macros.h"

module morpho.runtime.kernels.launches;

import morpho.graph.planning.schedule;

namespace morpho::runtime {
namespace {

using assign::Sweep;

// The tables and the numbers of a pass, where an execution changes them.
struct Changed {
  absl::InlinedVector<Region, 12> tables;
  absl::InlinedVector<int64_t, 32> numbers;
};

Region RegionOf(const Binding& binding, const Sweep& sweep, int64_t slice,
                const Arguments& arguments) {
  using enum graph::Buffer::Role;
  auto* const buffer = static_cast<std::byte*>(
      binding.role == kInput
          ? const_cast<void*>(arguments.input[binding.number])
      : binding.role == kOutput ? arguments.output[binding.number]
      : binding.role == kReport ? arguments.report
                                : arguments.work);
  if (buffer == nullptr) return {};
  return Region{buffer + binding.offset, binding.begin, binding.end}.Advanced(
      slice * binding.slice_bytes +
      (binding.slot_bytes == 0
           ? 0
           : slice / sweep.slab % sweep.ring * binding.slot_bytes));
}

graph::Factors FactorsOf(const Launches& launches, const Arguments& arguments) {
  const bool backward = launches.has_direction && arguments.backward;
  const auto [before, real, imaginary] = launches.factors;
  return {
      backward != arguments.conjugates_input ? -before : before,
      arguments.scale * real,
      arguments.scale *
          (backward != arguments.conjugates_output ? -imaginary : imaginary)};
}

// For the slab that begins at `slice`. It may refer to `changed`.
PassArguments ArgumentsOf(const Launches& launches, const Sweep& sweep,
                          int index, int64_t slice, const Arguments& arguments,
                          Changed& changed) {
  const PassLaunches& pass = launches.passes[index];
  PassArguments given = {
      .pass = index,
      .slice = slice,
      .tables = pass.tables,
      .numbers = pass.numbers.values,
      .integers = {0,
                   pass.slice_lines *
                       std::min(sweep.slab, sweep.slices - slice),
                   pass.distances.input, pass.distances.output},
      .reals = FactorsOf(launches, arguments)};
  for (const plan::Side side : plan::kSides) {
    if (!pass.has_callback[side]) continue;
    given.hooks[side].emplace(arguments.hooks[side]).origin =
        side == plan::Side::kInput ? arguments.input[0] : arguments.output[0];
  }
  for (const Binding& binding : pass.bindings) {
    const Region region = RegionOf(binding, sweep, slice, arguments);
    if (binding.space < codegen::kFirstTable) {
      (binding.space == codegen::kCounters ? given.counters
                                           : given.arrays[binding.space]) =
          region;
      continue;
    }
    if (given.tables.data() == pass.tables.data())
      changed.tables.assign(pass.tables.begin(), pass.tables.end());
    changed.tables[binding.space - codegen::kFirstTable] = region;
    given.tables = changed.tables;
  }
  if (pass.numbers.scalars.empty() && !pass.slice_number) return given;
  changed.numbers.assign(given.numbers.begin(), given.numbers.end());
  for (const auto& [scalar, place] : pass.numbers.scalars)
    changed.numbers[place] = std::bit_cast<int64_t>(arguments.scalars[scalar]);
  if (pass.slice_number) changed.numbers[*pass.slice_number] = slice;
  given.numbers = changed.numbers;
  return given;
}

absl::Status Jointly(const Launches& launches, const Sweep& sweep, int kernel,
                     const Arguments& arguments, LaunchVisitor visit) {
  constexpr int kUsualPasses = 5;
  absl::InlinedVector<Changed, kUsualPasses> changed(sweep.pass_count);
  absl::InlinedVector<PassArguments, kUsualPasses> passes;
  absl::InlinedVector<int64_t, kUsualPasses> ends;
  for (int index = 0; index < sweep.pass_count; ++index) {
    const PassLaunches& pass = launches.passes[sweep.first_pass + index];
    passes.push_back(ArgumentsOf(launches, sweep, sweep.first_pass + index, 0,
                                 arguments, changed[index]));
    ends.push_back((index == 0 ? 0 : ends.back()) +
                   plan::DivideUp(pass.slice_lines, pass.tile_lines));
  }
  auto& integers = passes.front().integers;
  integers[codegen::kSlices] = sweep.slices;
  integers[codegen::kLag] = sweep.lag;
  integers[codegen::kRing] = sweep.ring;
  const int64_t each = sweep.rounds_of_launch();
  for (int64_t& first = integers[codegen::kFirstRound]; first < sweep.rounds();
       first += each)
    MORPHO_RETURN_IF_ERROR(visit({.kernel = kernel,
                                  .groups = ends.back() * each,
                                  .passes = passes,
                                  .numbers = ends}));
  return absl::OkStatus();
}

}  // namespace

Binding BindingOf(const graph::Schedule& schedule, graph::Origin origin) {
  const graph::Buffer& buffer = schedule.buffers[origin.buffer];
  const bool temporary = buffer.role == graph::Buffer::Role::kTemporary;
  return {buffer.role, temporary ? 0 : static_cast<int>(buffer.number),
          origin.offset + (temporary ? buffer.number : 0),
          buffer.begin - origin.offset, buffer.end - origin.offset};
}

absl::Status ForEachPart(int kernel, int64_t groups, int threads,
                         const plan::Target& target, PassArguments given,
                         LaunchVisitor visit) {
  const int64_t most = assign::MaxGroups(threads, target);
  for (int64_t& first = given.integers[codegen::kFirstGroup]; first < groups;
       first += most)
    MORPHO_RETURN_IF_ERROR(visit({.kernel = kernel,
                                  .groups = std::min(most, groups - first),
                                  .passes = {&given, 1}}));
  return absl::OkStatus();
}

absl::Status ForEachLaunch(const Launches& launches, const plan::Target& target,
                           const Arguments& arguments, LaunchVisitor visit) {
  int kernel = 0;
  Changed changed;
  for (const Sweep& sweep : launches.sweeps) {
    if (sweep.joint()) {
      MORPHO_RETURN_IF_ERROR(
          Jointly(launches, sweep, kernel++, arguments, visit));
      continue;
    }
    for (int64_t slice = 0; slice < sweep.slices; slice += sweep.slab) {
      for (int index = 0; index < sweep.pass_count; ++index) {
        const PassLaunches& pass = launches.passes[sweep.first_pass + index];
        const PassArguments given =
            ArgumentsOf(launches, sweep, sweep.first_pass + index, slice,
                        arguments, changed);
        MORPHO_RETURN_IF_ERROR(
            ForEachPart(kernel + index,
                        plan::DivideUp(given.integers[codegen::kLineCount],
                                       pass.tile_lines),
                        pass.threads, target, given, visit));
      }
    }
    kernel += sweep.pass_count;
  }
  return absl::OkStatus();
}

}  // namespace morpho::runtime
