module;

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "base/status_macros.h"

module morpho.runtime.argument_checks;

namespace morpho::runtime {
namespace {

using plan::Side;

// The addresses of one plane of an array.
struct Span {
  std::string_view name;
  intptr_t origin;
  intptr_t begin;
  intptr_t end;
  // Whether every byte in between belongs to it.
  bool dense;
  bool written;
  // Whether results pass through it between two passes.
  bool intermediate = false;
  // If so, only a callback touches it, and only its origin is known.
  bool opaque = false;
};
using Spans = absl::InlinedVector<Span, 5>;

bool HoldsIntermediates(const assign::Schedule& schedule,
                        assign::Buffer buffer) {
  return std::ranges::any_of(std::span(schedule.passes).subspan(1),
                             [&](const assign::ScheduledPass& pass) {
                               return pass.buffers.input == buffer;
                             });
}

absl::Status AddArray(const assign::Schedule& schedule, Side side,
                      const Arguments& arguments, Spans& spans) {
  const plan::Problem& problem = schedule.problem;
  const bool input = side == Side::kInput;
  const void* const real = input ? arguments.input[0] : arguments.output[0];
  const void* const imaginary =
      input ? arguments.input[1] : arguments.output[1];
  const bool planar = problem.planar[side];
  const std::string_view names[] = {
      input ? "input" : "output",
      input ? "imaginary input" : "imaginary output"};
  if (!planar && imaginary != nullptr) {
    return Invalid("an ", names[1], " is given, but the ", names[0],
                   " is not planar");
  }
  const bool has_source = !problem.callback_sources[side].empty();
  const bool has_pointer = arguments.hooks[side].function != nullptr;
  if (has_pointer && (planar || has_source)) {
    return Invalid("the ", names[0], " cannot take a callback function: it ",
                   planar ? "is planar" : "has one in source form");
  }
  if (has_pointer &&
      (problem.filters || problem.kind == plan::Kind::kRealToReal ||
       plan::ScalarOf(problem, side) != problem.scalar)) {
    return Invalid("the ", names[0],
                   " cannot take a callback function: convolutions, cosine and "
                   "sine transforms and integers have none");
  }
  const bool intermediate = HoldsIntermediates(
      schedule, input ? assign::Buffer::kInput : assign::Buffer::kOutput);
  const int64_t numbers = plan::NumberCount(problem, side) / (planar ? 2 : 1);
  const int bytes = plan::Bytes(plan::ScalarOf(problem, side));
  const auto [first, last] = plan::FootprintOf(problem, side);
  for (int plane = 0; plane < (planar ? 2 : 1); ++plane) {
    const void* pointer = plane == 0 ? real : imaginary;
    if (pointer == nullptr) return Invalid("the ", names[plane], " is null");
    const auto origin = reinterpret_cast<intptr_t>(pointer);
    if ((has_source || has_pointer) && !intermediate) {
      // Source may do as it likes with a pointer that stands for no array.
      if (has_pointer)
        spans.push_back({names[plane], origin, origin, origin + 1, true, !input,
                         false, true});
      continue;
    }
    if (!IsAligned(pointer, bytes)) {
      return Invalid("the ", names[plane], " is not aligned to ", bytes,
                     " bytes");
    }
    spans.push_back({names[plane], origin, origin + first * bytes,
                     origin + (last + 1) * bytes, last - first + 1 == numbers,
                     !input, intermediate});
  }
  return absl::OkStatus();
}

absl::Status AddWork(int64_t needed, plan::Scalar scalar,
                     const Arguments& arguments, Spans& spans) {
  if (needed == 0 || arguments.work == nullptr) return absl::OkStatus();
  if (arguments.work_bytes < needed) {
    return Invalid("the work buffer has ", arguments.work_bytes,
                   " bytes, but the plan needs ", needed);
  }
  const int alignment = 2 * plan::Bytes(plan::Arithmetic(scalar));
  if (!IsAligned(arguments.work, alignment)) {
    return Invalid("the work buffer is not aligned to ", alignment, " bytes");
  }
  const auto origin = reinterpret_cast<intptr_t>(arguments.work);
  spans.push_back(
      {"work buffer", origin, origin, origin + needed, true, true, true});
  return absl::OkStatus();
}

absl::Status AddSpectrum(const plan::Problem& problem,
                         const Arguments& arguments, Spans& spans) {
  if (!problem.filters) return absl::OkStatus();
  if (arguments.spectrum == nullptr) return Invalid("the spectrum is null");
  const int alignment = 2 * plan::Bytes(plan::Arithmetic(problem.scalar));
  if (!IsAligned(arguments.spectrum, alignment))
    return Invalid("the spectrum is not aligned to ", alignment, " bytes");
  const auto origin = reinterpret_cast<intptr_t>(arguments.spectrum);
  spans.push_back({"spectrum", origin, origin,
                   origin + plan::SpectrumBytes(problem), true, false});
  return absl::OkStatus();
}

// Arrays with gaps may lie within each other, so only some overlaps are sure.
bool SurelyOverlap(const Span& a, const Span& b) {
  const auto covers = [](const Span& span, intptr_t address) {
    return span.dense && span.begin <= address && address < span.end;
  };
  return a.origin == b.origin || covers(a, b.begin) || covers(a, b.end - 1) ||
         covers(b, a.begin) || covers(b, a.end - 1);
}

// What a callback does with its array is its own affair, until Morpho keeps
// intermediate results in that memory.
bool Conflict(const Span& earlier, const Span& later) {
  const bool matters = earlier.opaque || later.opaque
                           ? earlier.intermediate || later.intermediate
                           : later.written;
  return matters && SurelyOverlap(earlier, later);
}

absl::Status CheckApart(const Spans& spans, bool in_place) {
  for (auto later = spans.begin(); later != spans.end(); ++later) {
    for (auto earlier = spans.begin(); earlier != later; ++earlier) {
      if (Conflict(*earlier, *later)) {
        return Invalid("the ", later->name, " overlaps the ", earlier->name,
                       in_place ? "" : ", and the plan is not in place");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool IsAligned(const void* pointer, int bytes) {
  return reinterpret_cast<uintptr_t>(pointer) % bytes == 0;
}

absl::Status CheckArguments(const assign::Schedule& schedule,
                            const Arguments& arguments) {
  const plan::Problem& problem = schedule.problem;
  Spans spans;
  MORPHO_RETURN_IF_ERROR(AddArray(schedule, Side::kInput, arguments, spans));
  if (problem.in_place) {
    if (!absl::c_equal(arguments.input, arguments.output)) {
      return Invalid("the plan is in place, but the output is not the input");
    }
    spans.clear();
  }
  MORPHO_RETURN_IF_ERROR(AddSpectrum(problem, arguments, spans));
  MORPHO_RETURN_IF_ERROR(AddArray(schedule, Side::kOutput, arguments, spans));
  MORPHO_RETURN_IF_ERROR(
      AddWork(schedule.work_bytes(), problem.scalar, arguments, spans));
  return CheckApart(spans, problem.in_place);
}

absl::Status CheckArguments(const plan::Group& group, int64_t work_bytes,
                            const Arguments& arguments) {
  if (arguments.input[1] != nullptr || arguments.output[1] != nullptr ||
      arguments.hooks.input.function != nullptr ||
      arguments.hooks.output.function != nullptr)
    return Invalid("a group has no planar arrays and no callbacks");
  if (group.in_place && arguments.input[0] != arguments.output[0])
    return Invalid("the group is in place, but the output is not the input");
  const int bytes = plan::Bytes(group.scalar);
  Spans spans;
  for (const Side side : plan::kSides) {
    const bool input = side == Side::kInput;
    const void* const pointer =
        input ? arguments.input[0] : arguments.output[0];
    if (pointer == nullptr)
      return Invalid("the ", plan::NameOf(side), " is null");
    if (!IsAligned(pointer, bytes))
      return Invalid("the ", plan::NameOf(side), " is not aligned to ", bytes,
                     " bytes");
    const auto [first, last] = group.footprints[side];
    const auto start = reinterpret_cast<intptr_t>(pointer);
    if (group.in_place) spans.clear();
    spans.push_back({plan::NameOf(side), start + first * bytes,
                     start + first * bytes, start + (last + 1) * bytes,
                     last - first + 1 == group.numbers[side], !input});
  }
  MORPHO_RETURN_IF_ERROR(AddWork(work_bytes, group.scalar, arguments, spans));
  return CheckApart(spans, group.in_place);
}

bool IsAlignedForPairs(const assign::Schedule& schedule,
                       const Arguments& arguments) {
  const auto suits = [&](const plan::Access& access, assign::Buffer buffer) {
    return !access.paired || access.callback != plan::Callback::kNone ||
           assign::IsTemporary(buffer) ||
           IsAligned(buffer == assign::Buffer::kInput ? arguments.input[0]
                                                      : arguments.output[0],
                     2 * plan::Bytes(access.encoding.scalar));
  };
  return absl::c_all_of(
      schedule.passes, [&](const assign::ScheduledPass& pass) {
        return suits(pass.kernel.accesses.input, pass.buffers.input) &&
               suits(pass.kernel.accesses.output, pass.buffers.output);
      });
}

}  // namespace morpho::runtime
