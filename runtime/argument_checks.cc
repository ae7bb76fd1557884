module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.argument_checks;

import morpho.plan;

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
using Spans = absl::InlinedVector<Span, 8>;

bool IsAligned(const void* pointer, int bytes) {
  return reinterpret_cast<uintptr_t>(pointer) % bytes == 0;
}

// Null past the last.
const void* PointerOf(const Arguments& arguments, Side side, size_t number) {
  if (side == Side::kInput)
    return number < arguments.input.size() ? arguments.input[number] : nullptr;
  return number < arguments.output.size() ? arguments.output[number] : nullptr;
}

absl::Status AddArray(const graph::Buffer& buffer, const void* pointer,
                      bool has_function, Spans& spans, Needs& needs) {
  if (has_function && !buffer.refusal.empty())
    return Invalid(buffer.name,
                   " cannot take a callback function: ", buffer.refusal);
  if (buffer.bytes() == 0) return absl::OkStatus();
  if (pointer == nullptr) return Invalid(buffer.name, " is null");
  const auto start = reinterpret_cast<intptr_t>(pointer);
  const bool written = buffer.role == graph::Buffer::Role::kOutput;
  if ((buffer.has_source || has_function) && !buffer.intermediate) {
    // Source may do as it likes with a pointer that stands for no array.
    if (has_function)
      spans.push_back(
          {buffer.name, start, start, start + 1, true, written, false, true});
    return absl::OkStatus();
  }
  if (!IsAligned(pointer, buffer.alignment))
    return Invalid(buffer.name, " is not aligned to ", buffer.alignment,
                   " bytes");
  needs.unaligned |= buffer.paired && !IsAligned(pointer, 2 * buffer.alignment);
  spans.push_back({buffer.name,
                   start + std::clamp<int64_t>(0, buffer.begin, buffer.end - 1),
                   start + buffer.begin, start + buffer.end, buffer.dense,
                   written, buffer.intermediate});
  return absl::OkStatus();
}

absl::Status AddWork(const graph::Schedule& schedule,
                     const Arguments& arguments, Spans& spans) {
  const int64_t needed = schedule.work_bytes;
  if (needed == 0 || arguments.work == nullptr) return absl::OkStatus();
  if (arguments.work_bytes < needed)
    return Invalid("the work buffer has ", arguments.work_bytes,
                   " bytes, but the plan needs ", needed);
  if (!IsAligned(arguments.work, schedule.work_alignment))
    return Invalid("the work buffer is not aligned to ",
                   schedule.work_alignment, " bytes");
  const auto origin = reinterpret_cast<intptr_t>(arguments.work);
  spans.push_back(
      {"the work buffer", origin, origin, origin + needed, true, true, true});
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
        return Invalid(later->name, " overlaps ", earlier->name,
                       in_place ? "" : ", and the plan is not in place");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Needs> CheckArguments(const graph::Schedule& schedule,
                                     const Arguments& arguments) {
  Needs needs = {.functions = {arguments.hooks.input.function != nullptr,
                               arguments.hooks.output.function != nullptr}};
  Spans spans;
  plan::PerSide<size_t> counts;
  for (const graph::Buffer& buffer : schedule.buffers) {
    if (buffer.role > graph::Buffer::Role::kOutput) break;
    const Side side = buffer.role == graph::Buffer::Role::kInput
                          ? Side::kInput
                          : Side::kOutput;
    const size_t number = counts[side]++;
    const void* const pointer = PointerOf(arguments, side, number);
    if (schedule.in_place && side == Side::kOutput) {
      if (pointer != PointerOf(arguments, Side::kInput, number))
        return Invalid("the plan is in place, but the output is not the input");
      const std::string_view input = schedule.buffers[number].name;
      spans.erase(std::ranges::remove(spans, input, &Span::name).begin(),
                  spans.end());
    }
    MORPHO_RETURN_IF_ERROR(AddArray(
        buffer, pointer, number == 0 && needs.functions[side], spans, needs));
  }
  for (const Side side : plan::kSides) {
    if (PointerOf(arguments, side, counts[side]) != nullptr)
      return Invalid("an imaginary ", plan::NameOf(side), " is given, but the ",
                     plan::NameOf(side), " is not planar");
  }
  MORPHO_RETURN_IF_ERROR(AddWork(schedule, arguments, spans));
  MORPHO_RETURN_IF_ERROR(CheckApart(spans, schedule.in_place));
  return needs;
}

}  // namespace morpho::runtime
