module;

#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho.h"
#include "morpho/fft.h"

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

absl::Status CheckAxes(size_t rank, const int64_t* shape, size_t axis_count,
                       const int* axes) {
  if (rank > plan::kMaxRank || axis_count > plan::kMaxRank)
    return Invalid("the problem has more than ", plan::kMaxRank, " axes");
  MORPHO_RETURN_IF_ERROR(NotNull(shape, "shape"));
  return axis_count > 0 ? NotNull(axes, "list of axes") : absl::OkStatus();
}

absl::StatusOr<Execution> ExecutionOf(const morpho_execution* given) {
  if (given == nullptr) return Execution();
  MORPHO_ASSIGN_OR_RETURN(const morpho_execution known,
                          Read(given, "execution"));
  return Execution{.stream = known.stream,
                   .work = known.work,
                   .work_bytes = known.work_bytes,
                   .input_imaginary = known.input_imaginary,
                   .output_imaginary = known.output_imaginary,
                   .load = {known.load_function, known.load_user},
                   .store = {known.store_function, known.store_user}};
}

absl::StatusOr<Problem> ProblemOf(const morpho_problem* given) {
  MORPHO_ASSIGN_OR_RETURN(const morpho_problem known, Read(given, "problem"));
  MORPHO_RETURN_IF_ERROR(
      CheckAxes(known.rank, known.shape, known.axis_count, known.axes));
  if (known.basis_count > plan::kMaxRank ||
      known.window_count > plan::kMaxLength)
    return Invalid(
        "the problem has more bases or weights than any array needs");
  if (known.basis_count > 0)
    MORPHO_RETURN_IF_ERROR(NotNull(known.bases, "list of bases"));
  if (known.window_count > 0)
    MORPHO_RETURN_IF_ERROR(NotNull(known.window, "window"));
  std::vector<Basis> bases;
  for (const int basis : VectorOf(known.bases, known.basis_count))
    bases.push_back(static_cast<Basis>(basis));
  return Problem{
      .shape = VectorOf(known.shape, known.rank),
      .axes = VectorOf(known.axes, known.axis_count),
      .precision = static_cast<Precision>(known.precision),
      .domain = static_cast<Domain>(known.domain),
      .direction = static_cast<Direction>(known.direction),
      .scale = known.scale == 0 ? 1 : known.scale,
      .in_place = known.in_place != 0,
      .input = {VectorOf(known.input_strides, known.rank), known.input_offset,
                known.input_planar != 0,
                VectorOf(known.input_shape, known.rank),
                VectorOf(known.input_first, known.rank)},
      .output = {VectorOf(known.output_strides, known.rank),
                 known.output_offset, known.output_planar != 0,
                 VectorOf(known.output_shape, known.rank),
                 VectorOf(known.output_first, known.rank)},
      .may_destroy_input = known.may_destroy_input != 0,
      .strategy = static_cast<Strategy>(known.strategy),
      .tuning_file = TextOf(known.tuning_file),
      .load_callback = TextOf(known.load_callback),
      .store_callback = TextOf(known.store_callback),
      .compile_on_first_use = known.compile_on_first_use != 0,
      .bases = std::move(bases),
      .input_type = static_cast<InputType>(known.input_type),
      .window = VectorOf(known.window, known.window_count),
      .window_axis = known.window_axis != nullptr ? *known.window_axis : -1,
      .measure = static_cast<Measure>(known.measure),
      .work_limit = known.work_limit != nullptr
                        ? std::optional(*known.work_limit)
                        : std::nullopt};
}

extern "C" const char* morpho_last_error() { return last_text; }

extern "C" void morpho_free(void* bytes) { delete[] static_cast<char*>(bytes); }

}  // namespace morpho::c
