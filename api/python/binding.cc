// morpho_fft._native. _native.pyi says what each name takes.

#include <algorithm>
#include <bit>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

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
import morpho.api.python.convolutions;
import morpho.api.python.graphs;
import morpho.api.python.groups;
import morpho.api.python.operation;
import morpho.api.python.transforms;
import morpho.graph.arguments;
import morpho.graph.schedule;
import morpho.graph.views;
import morpho.plan;
import morpho.runtime;

namespace morpho::python {
namespace {

namespace nb = nanobind;

using Numbers = std::vector<int64_t>;
// Shape, strides, type, whether it is conjugated, and the kind and ordinal of
// its device.
using Layout =
    std::tuple<Numbers, Numbers, std::string, bool, std::string, int>;

// It needs the GIL.
void Raise(const absl::Status& status) {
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

// Other threads run meanwhile.
template <typename Call>
auto WithoutGil(Call call) {
  const nb::gil_scoped_release released;
  return call();
}

Array ArrayOf(const Layout& layout) {
  const auto& [shape, strides, type, conjugated, kind, ordinal] = layout;
  return {shape, strides, ValueOf(TypeNamed(type)), conjugated};
}

Place PlaceOf(const Layout& layout) {
  return {std::get<4>(layout), std::get<5>(layout)};
}

std::byte* PointerOf(uintptr_t address) {
  return std::bit_cast<std::byte*>(address);
}

nb::tuple TupleOf(std::span<const int64_t> numbers) {
  return nb::tuple(nb::cast(Numbers(numbers.begin(), numbers.end())));
}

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

template <typename Value>
Value Field(nb::handle call, const char* name) {
  Value value;
  if (!nb::try_cast(call.attr(name), value))
    Raise(Invalid(name, " is ", nb::repr(call.attr(name)).c_str(),
                  ", which it cannot be"));
  return value;
}

Transform TransformOf(nb::handle call) {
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

Filtering FilteringOf(nb::handle call) {
  return {Field<std::string>(call, "mode"), Field<bool>(call, "correlates"),
          Field<std::optional<Numbers>>(call, "axes")};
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

void BindOperation(nb::module_& native) {
  nb::class_<Operation>(native, "Operation")
      .def_prop_ro("shape",
                   [](const Operation& operation) {
                     return TupleOf(operation.output.shape);
                   })
      .def_prop_ro("dtype",
                   [](const Operation& operation) {
                     return ValueOf(NameOf(operation.output.type));
                   })
      .def_prop_ro("effect",
                   [](const Operation& operation) {
                     constexpr const char* kEffects[] = {"runs", "zeros",
                                                         "identity"};
                     return kEffects[static_cast<int>(operation.effect)];
                   })
      .def_prop_ro("simulated",
                   [](const Operation& operation) {
                     return operation.device != nullptr &&
                            operation.device->kind() == "sim";
                   })
      .def_ro("work_bytes", &Operation::work_bytes)
      .def("describe",
           [](const Operation& operation) { return operation.describe(); })
      .def("enqueue",
           [](const Operation& operation, uintptr_t input, uintptr_t filter,
              uintptr_t output, uintptr_t work, uintptr_t stream) {
             Raise(WithoutGil([&] {
               return Enqueue(operation, {PointerOf(input), PointerOf(filter),
                                          PointerOf(output), PointerOf(work),
                                          PointerOf(stream)});
             }));
           })
      .def("wait",
           [](const Operation& operation) {
             Raise(WithoutGil(
                 [&] { return operation.device->Synchronize(nullptr); }));
           })
      .def("run_on_host", [](const Operation& operation, uintptr_t input,
                             uintptr_t filter, uintptr_t output) {
        Raise(WithoutGil([&] {
          return RunOnHost(operation, {PointerOf(input), PointerOf(filter),
                                       PointerOf(output)});
        }));
      });
}

using Reals =
    nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// Its methods add nodes, and return their numbers.
void BindGraph(nb::module_& native) {
  using graph::Graph;
  using Axes = std::vector<int>;
  nb::class_<Graph>(native, "Graph")
      .def(nb::init<>())
      .def("shape",
           [](const Graph& graph, int x) { return TupleOf(graph[x].shape); })
      .def("is_complex",
           [](const Graph& graph, int x) { return graph[x].complex; })
      .def("input",
           [](Graph& graph, const Layout& layout) {
             return ValueOf(AddInput(graph, ArrayOf(layout)));
           })
      .def("scalar",
           [](Graph& graph) { return ValueOf(graph::AddScalar(graph)); })
      .def("constant", graph::AddConstant)
      .def("table",
           [](Graph& graph, const Numbers& shape, bool complex,
              const Reals& numbers) {
             return ValueOf(graph::AddTable(
                 graph, shape, complex,
                 {numbers.data(), numbers.data() + numbers.size()}));
           })
      .def("index",
           [](Graph& graph, int64_t count) {
             return ValueOf(graph::AddIndex(graph, count));
           })
      .def("apply",
           [](Graph& graph, std::string_view name, const Axes& operands) {
             return ValueOf(Apply(graph, name, operands));
           })
      .def("transform",
           [](Graph& graph, int x, nb::handle call) {
             return ValueOf(AddTransform(graph, x, TransformOf(call)));
           })
      .def("convolution",
           [](Graph& graph, int signal, int filter, nb::handle call) {
             return ValueOf(
                 AddConvolution(graph, signal, filter, FilteringOf(call)));
           })
      .def("slice",
           [](Graph& graph, int x, int axis, int64_t first, int64_t step,
              int64_t count, int boundary) {
             return ValueOf(
                 graph::Slice(graph, x, axis, first, step, count,
                              static_cast<graph::Boundary>(boundary)));
           })
      .def("arrange",
           [](Graph& graph, int x, const Axes& axes) {
             return ValueOf(graph::Arrange(graph, x, axes));
           })
      .def("frames",
           [](Graph& graph, int x, int axis, int64_t length, int64_t hop) {
             return ValueOf(graph::Frames(graph, x, axis, length, hop));
           })
      .def("overlap_add",
           [](Graph& graph, int x, int axis, int64_t hop) {
             return ValueOf(graph::OverlapAdd(graph, x, axis, hop));
           })
      .def("concatenate",
           [](Graph& graph, const Axes& parts, int axis) {
             return ValueOf(graph::Concatenate(graph, parts, axis));
           })
      .def("stack",
           [](Graph& graph, const Axes& parts, int axis) {
             return ValueOf(graph::Stack(graph, parts, axis));
           })
      .def(
          "banded",
          [](Graph& graph, int x, int axis, int64_t rows, const Reals& matrix) {
            return ValueOf(graph::Banded(graph, x, axis, rows,
                                         {matrix.data(), matrix.size()}));
          })
      .def("sum",
           [](Graph& graph, int x, const Axes& axes, bool keeps) {
             return ValueOf(graph::Sum(graph, x, axes, keeps));
           })
      .def("output",
           [](Graph& graph, int x, std::string_view dtype) {
             const Type type = ValueOf(TypeNamed(dtype));
             Raise(graph::AddOutput(graph, x, {type.scalar, type.complex}));
           })
      .def("compile", [](const Graph& graph, const Layout& like) {
        return ValueOf(
            WithoutGil([&] { return Fused::Create(graph, PlaceOf(like)); }));
      });
}

using Words = std::vector<uintptr_t>;

Addresses AddressesOf(const Words& inputs, const Words& outputs,
                      const std::vector<double>& scalars) {
  Addresses addresses = {.scalars = scalars};
  for (const uintptr_t input : inputs)
    addresses.inputs.push_back(PointerOf(input));
  for (const uintptr_t output : outputs)
    addresses.outputs.push_back(PointerOf(output));
  return addresses;
}

void BindFused(nb::module_& native) {
  using Scalars = std::vector<double>;
  nb::class_<Fused>(native, "Fused")
      .def_prop_ro("outputs",
                   [](const Fused& fused) {
                     nb::list outputs;
                     for (const Array& array : fused.outputs())
                       outputs.append(nb::make_tuple(
                           TupleOf(array.shape), ValueOf(NameOf(array.type))));
                     return outputs;
                   })
      .def_prop_ro("simulated",
                   [](const Fused& fused) {
                     return fused.executable().device().kind() == "sim";
                   })
      .def_prop_ro("work_bytes",
                   [](const Fused& fused) {
                     return fused.executable().schedule().work_bytes;
                   })
      .def_prop_ro("passes",
                   [](const Fused& fused) {
                     return graph::CountPasses(fused.executable().schedule());
                   })
      .def("describe",
           [](const Fused& fused) { return fused.executable().Describe(); })
      .def("adjoint",
           [](const Fused& fused, const std::vector<Layout>& gradients,
              const std::vector<int>& wanted) {
             std::vector<Array> arrays(gradients.size());
             std::ranges::transform(gradients, arrays.begin(), ArrayOf);
             return ValueOf(
                 WithoutGil([&] { return fused.Adjoint(arrays, wanted); }));
           })
      .def("enqueue",
           [](const Fused& fused, const Words& inputs, const Words& outputs,
              const Scalars& scalars, uintptr_t work, uintptr_t stream) {
             Raise(WithoutGil([&] {
               return fused.Enqueue(AddressesOf(inputs, outputs, scalars),
                                    PointerOf(work), PointerOf(stream));
             }));
           })
      .def("wait",
           [](const Fused& fused) {
             Raise(WithoutGil([&] {
               return fused.executable().device().Synchronize(nullptr);
             }));
           })
      .def("run_on_host", [](const Fused& fused, const Words& inputs,
                             const Words& outputs, const Scalars& scalars) {
        Raise(WithoutGil([&] {
          return fused.RunOnHost(AddressesOf(inputs, outputs, scalars));
        }));
      });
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
  python::BindFused(native);
  python::BindGraph(native);
  native.def("version", morpho::Version);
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
