// Between Python's objects and exceptions, and what the C++ beside it takes and
// returns.

module;

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "nanobind/nanobind.h"
#include "nanobind/ndarray.h"
#include "nanobind/stl/complex.h"
#include "nanobind/stl/optional.h"
#include "nanobind/stl/pair.h"
#include "nanobind/stl/shared_ptr.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/string_view.h"
#include "nanobind/stl/tuple.h"
#include "nanobind/stl/vector.h"

export module morpho.api.python.conversions;

import morpho.api.python.arrays;
import morpho.api.python.convolutions;
import morpho.api.python.operation;
import morpho.api.python.transforms;
import morpho.base.forks;

export namespace morpho::python {
namespace nb = nanobind;

using Numbers = std::vector<int64_t>;
// Shape, strides, type, whether it is conjugated, and the kind and ordinal of
// its device.
using Layout =
    std::tuple<Numbers, Numbers, std::string, bool, std::string, int>;

// It needs the GIL.
inline void Raise(const absl::Status& status) {
  if (status.ok()) return;
  const nb::object kind =
      absl::IsOutOfRange(status)
          ? nb::object(
                nb::module_::import_("numpy.exceptions").attr("AxisError"))
          : nb::borrow(absl::IsInvalidArgument(status) ? PyExc_ValueError
                       : absl::IsUnimplemented(status) ? PyExc_TypeError
                       : absl::IsResourceExhausted(status)
                           ? PyExc_MemoryError
                           : PyExc_RuntimeError);
  PyErr_Format(kind.ptr(), "%s", std::string(status.message()).c_str());
  throw nb::python_error();
}

template <typename Value>
Value ValueOf(absl::StatusOr<Value> result) {
  Raise(result.status());
  return *std::move(result);
}

// Other threads run meanwhile, but one that forks waits.
template <typename Call>
auto WithoutGil(Call call) {
  const nb::gil_scoped_release released;
  const ForkGuard guard;
  return call();
}

inline Array ArrayOf(const Layout& layout) {
  const auto& [shape, strides, type, conjugated, kind, ordinal] = layout;
  return {shape, strides, ValueOf(TypeNamed(type)), conjugated};
}

inline std::vector<std::optional<Array>> ArraysOf(
    const std::vector<std::optional<Layout>>& layouts) {
  std::vector<std::optional<Array>> arrays;
  arrays.reserve(layouts.size());
  for (const std::optional<Layout>& layout : layouts)
    arrays.push_back(layout ? std::optional(ArrayOf(*layout)) : std::nullopt);
  return arrays;
}

inline Place PlaceOf(const Layout& layout) {
  return {std::get<4>(layout), std::get<5>(layout)};
}

inline std::byte* PointerOf(uintptr_t address) {
  return std::bit_cast<std::byte*>(address);
}

inline nb::tuple TupleOf(std::span<const int64_t> numbers) {
  return nb::tuple(nb::cast(Numbers(numbers.begin(), numbers.end())));
}

template <typename Value>
Value Field(nb::handle call, const char* name) {
  Value value;
  if (!nb::try_cast(call.attr(name), value))
    Raise(Invalid(name, " is ", nb::repr(call.attr(name)).c_str(),
                  ", which it cannot be"));
  return value;
}

inline Transform TransformOf(nb::handle call) {
  using Some = std::optional<Numbers>;
  using Name = std::optional<std::string>;
  return {
      Field<std::string>(call, "family"),
      Field<bool>(call, "inverse"),
      Field<Some>(call, "lengths"),
      Field<Some>(call, "axes"),
      Field<Name>(call, "norm").value_or("backward"),
      Field<int>(call, "type"),
      Field<int>(call, "weighting"),
      Field<Some>(call, "keep"),
      {Field<bool>(call, "centred_input"), Field<bool>(call, "centred_output")},
      Field<std::optional<std::vector<double>>>(call, "window"),
      Field<Name>(call, "measure"),
      Field<Name>(call, "precision")};
}

inline Filtering FilteringOf(nb::handle call) {
  return {Field<std::string>(call, "mode"), Field<bool>(call, "correlates"),
          Field<std::optional<Numbers>>(call, "axes")};
}

}  // namespace morpho::python
