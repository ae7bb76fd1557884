module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/status_macros.h"

module morpho.runtime.launches;

import morpho.codegen;

namespace morpho::runtime {
namespace {

using assign::Buffer;
using assign::Sweep;

class Launcher {
 public:
  Launcher(const assign::Schedule& schedule, const plan::Target& target,
           std::span<const std::vector<Region>> tables,
           const Arguments& arguments,
           absl::FunctionRef<absl::Status(const Launch&)> visit)
      : schedule_(schedule),
        target_(target),
        tables_(tables),
        arguments_(arguments),
        visit_(visit) {}

  absl::Status Run() const {
    int kernel = 0;
    for (const Sweep& sweep : schedule_.sweeps) {
      MORPHO_RETURN_IF_ERROR(sweep.joint() ? Jointly(sweep, kernel)
                                           : SlabBySlab(sweep, kernel));
      kernel += sweep.joint() ? 1 : sweep.pass_count;
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Jointly(const Sweep& sweep, int kernel) const {
    absl::InlinedVector<PassArguments, 5> passes;
    absl::InlinedVector<int64_t, 5> groups;
    for (int index = sweep.first_pass;
         index < sweep.first_pass + sweep.pass_count; ++index) {
      passes.push_back(ArgumentsOf(sweep, index, 0));
      groups.push_back(plan::GroupCount(schedule_.passes[index].kernel, 1));
    }
    return ForEachRun(kernel, sweep, groups, passes, visit_);
  }

  absl::Status SlabBySlab(const Sweep& sweep, int first_kernel) const {
    for (int64_t slice = 0; slice < sweep.slices; slice += sweep.slab) {
      for (int index = 0; index < sweep.pass_count; ++index) {
        const PassArguments given =
            ArgumentsOf(sweep, sweep.first_pass + index, slice);
        const plan::Kernel& kernel = schedule_.passes[given.pass].kernel;
        const int64_t groups =
            plan::DivideUp(given.integers[codegen::kLineCount], kernel.lines());
        MORPHO_RETURN_IF_ERROR(ForEachPart(first_kernel + index, groups,
                                           kernel.threads, target_, given,
                                           visit_));
      }
    }
    return absl::OkStatus();
  }

  // For the slab that begins at `slice`.
  PassArguments ArgumentsOf(const Sweep& sweep, int index,
                            int64_t slice) const {
    const assign::ScheduledPass& pass = schedule_.passes[index];
    const auto distance = [&](Buffer buffer, const plan::Layout& layout) {
      return sweep.joint() && assign::IsTemporary(buffer)
                 ? sweep.slot_bytes[buffer == Buffer::kSecondTemporary]
                 : layout.distance_bytes();
    };
    PassArguments given = {
        .pass = index,
        .slice = slice,
        .numbers = pass.kernel.numbers,
        .integers = {0,
                     pass.kernel.Count(pass.kernel.loops) *
                         std::min(sweep.slab, sweep.slices - slice),
                     distance(pass.buffers.input, pass.route.layouts.input),
                     distance(pass.buffers.output, pass.route.layouts.output)},
        .reals = FactorsOf(schedule_.problem, arguments_)};
    if (sweep.launching == plan::Launching::kRelay)
      given.counters = {
          work() + schedule_.work_bytes() - schedule_.counter_bytes, 0,
          schedule_.counter_bytes};
    if (!tables_.empty()) given.tables = tables_[index];
    const auto& [load, store] = arguments_.hooks;
    if (pass.kernel.accesses.input.callback != plan::Callback::kNone)
      given.hooks.input = {load.function, load.user, arguments_.input[0]};
    if (pass.kernel.accesses.output.callback != plan::Callback::kNone)
      given.hooks.output = {store.function, store.user, arguments_.output[0]};
    for (const int plane : {0, 1}) {
      given.arrays[codegen::kInput + plane] = RegionOf(
          sweep, pass.buffers.input, pass.route.layouts.input, plane, slice);
      given.arrays[codegen::kOutput + plane] = RegionOf(
          sweep, pass.buffers.output, pass.route.layouts.output, plane, slice);
    }
    return given;
  }

  Region RegionOf(const Sweep& sweep, Buffer buffer, const plan::Layout& layout,
                  int plane, int64_t slice) const {
    if (assign::IsTemporary(buffer)) {
      const bool second = buffer == Buffer::kSecondTemporary;
      const Region whole = {
          work() + (second ? schedule_.temporary_bytes[0] : 0), 0,
          schedule_.temporary_bytes[second]};
      return whole.Advanced(slice / sweep.slab % sweep.ring *
                            sweep.slot_bytes[second]);
    }
    const bool input = buffer == Buffer::kInput;
    auto* const pointer = static_cast<std::byte*>(
        input ? const_cast<void*>(arguments_.input[plane])
              : arguments_.output[plane]);
    if (pointer == nullptr) return {};
    const int scalar_bytes = plan::Bytes(layout.encoding.scalar);
    const auto [first, last] = plan::FootprintOf(
        schedule_.problem, input ? plan::Side::kInput : plan::Side::kOutput);
    return Region{pointer, first * scalar_bytes, (last + 1) * scalar_bytes}
        .Advanced(slice * layout.distance_bytes());
  }

  std::byte* work() const { return static_cast<std::byte*>(arguments_.work); }

  const assign::Schedule& schedule_;
  const plan::Target& target_;
  std::span<const std::vector<Region>> tables_;
  const Arguments& arguments_;
  absl::FunctionRef<absl::Status(const Launch&)> visit_;
};

}  // namespace

// Kernels only transform forward. Backward is the same between conjugations,
// of which real output needs only the first, and a convolution the second.
decltype(PassArguments::reals) FactorsOf(const plan::Problem& problem,
                                         const Arguments& arguments) {
  const bool complex = problem.kind == plan::Kind::kComplex;
  const bool before =
      (problem.kind == plan::Kind::kComplexToReal ||
       (complex && arguments.backward)) != arguments.conjugates_input;
  const bool after =
      problem.filters
          ? complex ||
                problem.dimensions.front().basis == plan::Basis::kNegacyclic
          : (complex && arguments.backward) != arguments.conjugates_output;
  return {before ? -1.0 : 1.0, arguments.scale,
          after ? -arguments.scale : arguments.scale};
}

absl::Status ForEachPart(int kernel, int64_t groups, int threads,
                         const plan::Target& target, PassArguments given,
                         absl::FunctionRef<absl::Status(const Launch&)> visit) {
  const int64_t most = assign::MaxGroups(threads, target);
  for (int64_t& first = given.integers[codegen::kFirstGroup]; first < groups;
       first += most)
    MORPHO_RETURN_IF_ERROR(visit({.kernel = kernel,
                                  .groups = std::min(most, groups - first),
                                  .passes = {&given, 1}}));
  return absl::OkStatus();
}

absl::Status ForEachRun(int kernel, const Sweep& sweep,
                        std::span<const int64_t> groups,
                        std::span<PassArguments> passes,
                        absl::FunctionRef<absl::Status(const Launch&)> visit) {
  absl::InlinedVector<int64_t, 5> ends(groups.size());
  std::partial_sum(groups.begin(), groups.end(), ends.begin());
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

absl::Status ForEachLaunch(
    const assign::Schedule& schedule, const plan::Target& target,
    std::span<const std::vector<Region>> tables, const Arguments& arguments,
    absl::FunctionRef<absl::Status(const Launch&)> visit) {
  return Launcher(schedule, target, tables, arguments, visit).Run();
}

}  // namespace morpho::runtime
