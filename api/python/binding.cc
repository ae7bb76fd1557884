// morpho_fft._native. _native.pyi says what each name takes.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/fft.h"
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

import morpho.api.python.arrays;
import morpho.api.python.captured;
import morpho.api.python.conversions;
import morpho.api.python.convolutions;
import morpho.api.python.graph_binding;
import morpho.api.python.groups;
import morpho.api.python.guards;
import morpho.api.python.operation;
import morpho.api.python.operation_binding;
import morpho.api.python.transforms;
import morpho.api.python.xla;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.gpu.rocm;
import morpho.runtime.log;

namespace morpho::python {
namespace {

nb::tuple View(const nb::ndarray<nb::ro>& array) {
  const int type = array.device_type();
  const bool cuda = type == nb::device::cuda::value ||
                    type == nb::device::cuda_managed::value;
  const char* const kind = cuda                              ? "cuda"
                           : type == nb::device::rocm::value ? "hip"
                                                             : "";
  if (*kind == '\0' && type != nb::device::cpu::value &&
      type != nb::device::cuda_host::value &&
      type != nb::device::rocm_host::value)
    Raise(absl::UnimplementedError(
        "the array is on a kind of device that Morpho does not know"));
  return nb::make_tuple(reinterpret_cast<uintptr_t>(array.data()),
                        TupleOf({array.stride_ptr(), array.ndim()}), kind,
                        array.device_id());
}

std::shared_ptr<Operation> PrepareTransform(nb::handle call,
                                            const Layout& input,
                                            const std::optional<Layout>& output,
                                            bool in_place) {
  const Transform transform = TransformOf(call);
  const Array from = ArrayOf(input);
  const std::optional<Array> to =
      output ? std::optional(ArrayOf(*output)) : std::nullopt;
  return ValueOf(WithoutGil(
      [&] { return Prepare(transform, from, to, in_place, PlaceOf(input)); }));
}

std::shared_ptr<Operation> PrepareConvolution(nb::handle call,
                                              const Layout& signal,
                                              const Layout& filter) {
  const Filtering filtering = FilteringOf(call);
  const Array first = ArrayOf(signal);
  const Array second = ArrayOf(filter);
  return ValueOf(WithoutGil(
      [&] { return Prepare(filtering, first, second, PlaceOf(signal)); }));
}

std::shared_ptr<Operation> PrepareGroup(nb::handle call, const Layout& input) {
  const Members members = {
      Field<Numbers>(call, "lengths"), Field<Numbers>(call, "counts"),
      Field<bool>(call, "real"), Field<bool>(call, "inverse"),
      Field<std::optional<std::string>>(call, "norm").value_or("backward")};
  const Array array = ArrayOf(input);
  return ValueOf(
      WithoutGil([&] { return Prepare(members, array, PlaceOf(input)); }));
}

int64_t FastLength(int64_t least, bool real) {
  return ValueOf(WithoutGil([&]() -> absl::StatusOr<int64_t> {
    if (least < 1 || least > plan::kMaxLength / 2)
      return Invalid("the target is ", least, ", but must be from 0 to 2^39");
    MORPHO_ASSIGN_OR_RETURN(const runtime::Device* device, DeviceFor({}));
    return assign::FastLength(
        least, real ? plan::Kind::kRealToComplex : plan::Kind::kComplex,
        device->target());
  }));
}

}  // namespace
}  // namespace morpho::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own.
NB_MODULE(_native, native) {
  namespace python = morpho::python;
  using nanobind::arg;
  // Cached plans live as long as the interpreter.
  nanobind::set_leak_warnings(false);
  python::BindOperation(native);
  python::BindGraph(native);
  native.def("version", morpho::Version);
  native.def("prefer_hip", morpho::runtime::PreferHip);
  native.def("release_captured",
             [] { python::WithoutGil(python::ReleaseCaptured); });
  native.def("log_regions", [](std::string_view text) {
    morpho::runtime::Log(morpho::runtime::Topic::kRegions, text);
  });
  native.def("xla_handler", [](bool on_gpu) {
    return nanobind::capsule(python::XlaHandler(on_gpu));
  });
  native.def("register_with_xla", [](int64_t key, int ordinal,
                                     const python::Operation& operation) {
    python::RegisterWithXla(key, ordinal, operation.shared_from_this());
  });
  native.def("guards_hold", python::GuardsHold);
  native.def("view", python::View, arg("array").noconvert());
  native.def("span", [](const python::Layout& layout) {
    const auto [begin, end] = python::SpanOf(python::ArrayOf(layout));
    return std::pair(begin, end);
  });
  native.def("transform", python::PrepareTransform, arg("call"), arg("input"),
             arg("output").none(), arg("in_place"));
  native.def("convolution", python::PrepareConvolution);
  native.def("group", python::PrepareGroup);
  native.def("fast_length", python::FastLength);
}
