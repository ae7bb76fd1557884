module;

#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "morpho.h"
#include "morpho/fft.h"
#include "tools/status_macros.h"

module morpho.c.boundary;

import morpho.plan;

namespace morpho::c {
namespace {

// The text is the message, or a literal where memory may be what is missing.
thread_local const char* last_text = "";
thread_local std::string last_message;

std::string TextOf(const char* text) { return text == nullptr ? "" : text; }

}  // namespace

morpho_status Call(absl::FunctionRef<absl::Status()> body) noexcept try {
  const absl::Status status = body();
  if (status.ok()) return MORPHO_OK;
  last_message = status.message();
  last_text = last_message.c_str();
  return status.raw_code();
} catch (const std::bad_alloc&) {
  last_text = "the host has too little memory";
  return MORPHO_RESOURCE_EXHAUSTED;
} catch (const std::exception&) {
  last_text = "the C++ library reported a failure";
  return MORPHO_INTERNAL;
}

absl::Status NotNull(const void* pointer, std::string_view name) {
  return pointer != nullptr ? absl::OkStatus()
                            : Invalid("the ", name, " is null");
}

char* Duplicate(std::string_view bytes) {
  char* const copy = new char[bytes.size() + 1]();
  bytes.copy(copy, bytes.size());
  return copy;
}

absl::StatusOr<Problem> ProblemOf(const morpho_problem* given) {
  MORPHO_ASSIGN_OR_RETURN(const morpho_problem known, Read(given, "problem"));
  if (known.rank > plan::kMaxRank || known.axis_count > plan::kMaxRank)
    return Invalid("the problem has more than ", plan::kMaxRank, " axes");
  MORPHO_RETURN_IF_ERROR(NotNull(known.shape, "shape"));
  if (known.axis_count > 0)
    MORPHO_RETURN_IF_ERROR(NotNull(known.axes, "list of axes"));
  return Problem{.shape = VectorOf(known.shape, known.rank),
                 .axes = VectorOf(known.axes, known.axis_count),
                 .precision = static_cast<Precision>(known.precision),
                 .domain = static_cast<Domain>(known.domain),
                 .direction = static_cast<Direction>(known.direction),
                 .scale = known.scale == 0 ? 1 : known.scale,
                 .in_place = known.in_place != 0,
                 .input = {VectorOf(known.input_strides, known.rank),
                           known.input_offset, known.input_planar != 0},
                 .output = {VectorOf(known.output_strides, known.rank),
                            known.output_offset, known.output_planar != 0},
                 .may_destroy_input = known.may_destroy_input != 0,
                 .strategy = static_cast<Strategy>(known.strategy),
                 .tuning_file = TextOf(known.tuning_file),
                 .load_callback = TextOf(known.load_callback),
                 .store_callback = TextOf(known.store_callback),
                 .compile_on_first_use = known.compile_on_first_use != 0};
}

extern "C" const char* morpho_last_error() { return last_text; }

extern "C" void morpho_free(void* bytes) { delete[] static_cast<char*>(bytes); }

}  // namespace morpho::c
