// What every function of the C API does on its way in and out.

module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "morpho.h"
#include "morpho/fft.h"

export module morpho.c.boundary;

export namespace morpho::c {

// The code of what `body` returns or throws. An error's text is kept for
// morpho_last_error().
morpho_status Call(absl::FunctionRef<absl::Status()> body) noexcept;

// An error that names the parameter, if `pointer` is null.
absl::Status NotNull(const void* pointer, std::string_view name);

// Sets `*result`, the parameter `name`, to `value` if there is one.
template <typename Result, typename Value>
absl::Status Give(const absl::StatusOr<Value>& value, Result* result,
                  std::string_view name) {
  MORPHO_RETURN_IF_ERROR(NotNull(result, name));
  if (value.ok()) *result = *value;
  return value.status();
}

// The caller's list; empty if it is null.
template <typename Value>
std::vector<Value> VectorOf(const Value* values, size_t count) {
  return values == nullptr ? std::vector<Value>()
                           : std::vector(values, values + count);
}

// A copy of `bytes` and a zero, for morpho_free().
char* Duplicate(std::string_view bytes);

// The caller's struct as this release has it. Members that the caller's lacks
// are zero, and those that this one lacks must be.
template <typename Struct>
absl::StatusOr<Struct> Read(const Struct* given, std::string_view name) {
  constexpr size_t kMaxBytes = 4096;
  MORPHO_RETURN_IF_ERROR(NotNull(given, name));
  const size_t size = given->size;
  if (size < sizeof(size) || size > kMaxBytes || size % alignof(Struct) != 0)
    return Invalid("the size of the ", name, " is ", size,
                   "; set it with sizeof");
  const std::string_view bytes(reinterpret_cast<const char*>(given), size);
  if (bytes.find_first_not_of('\0', sizeof(Struct)) != std::string_view::npos)
    return absl::UnimplementedError(absl::StrCat(
        "the ", name, " uses a member of a later release than this one"));
  Struct known = {};
  std::memcpy(&known, given, std::min(size, sizeof(known)));
  return known;
}

// Checks the shape and the axes that both kinds of problem begin with.
absl::Status CheckAxes(size_t rank, const int64_t* shape, size_t axis_count,
                       const int* axes);

absl::StatusOr<Problem> ProblemOf(const morpho_problem* given);

// Null gives the defaults.
absl::StatusOr<Execution> ExecutionOf(const morpho_execution* given);

}  // namespace morpho::c
