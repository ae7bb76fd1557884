module;

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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

module morpho.api.python.graph_binding;

import morpho.api.python.arrays;
import morpho.api.python.conversions;
import morpho.api.python.convolutions;
import morpho.api.python.graphs;
import morpho.api.python.interruption;
import morpho.api.python.operation;
import morpho.graph.adjoint;
import morpho.graph.arguments;
import morpho.graph.batching;
import morpho.graph.contraction;
import morpho.graph.elementwise;
import morpho.graph.indexing;
import morpho.graph.nonuniform.transforms;
import morpho.graph.reductions;
import morpho.graph.views;
import morpho.runtime.device;

namespace morpho::python {

using Reals =
    nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

namespace {

graph::Nufft NufftOf(nb::handle problem) {
  graph::Nufft nufft = {
      Field<int>(problem, "type"),
      Field<Numbers>(problem, "modes"),
      Field<int>(problem, "sign"),
      Field<bool>(problem, "fft_order"),
      Field<bool>(problem, "real"),
      ValueOf(TypeNamed(Field<std::string>(problem, "dtype"))).scalar,
      Field<double>(problem, "tolerance"),
      Field<double>(problem, "oversampling")};
  Raise(graph::Check(nufft));
  return nufft;
}

void BindNufft(nb::module_& native) {
  using graph::Graph;
  using graph::GriddedNufft;
  using Nodes = std::vector<int>;
  native.def("check_nufft", [](nb::handle problem) { NufftOf(problem); });
  native.def("nufft_bounds", [](nb::handle problem, Graph& graph,
                                const Nodes& coordinates) {
    return ValueOf(graph::AddBounds(graph, NufftOf(problem), coordinates));
  });
  nb::class_<GriddedNufft>(native, "Nufft")
      .def(nb::new_([](nb::handle problem, int64_t points, int64_t targets,
                       const std::vector<double>& bounds, const Layout& like) {
        const runtime::Device* const device =
            ValueOf(WithoutGil([&] { return DeviceFor(PlaceOf(like)); }));
        return ValueOf(graph::Gridded(NufftOf(problem), points, targets, bounds,
                                      device->memory_bytes()));
      }))
      .def_ro("scalars", &GriddedNufft::scalars)
      .def("__eq__", &GriddedNufft::IsLike, nb::is_operator())
      .def("__hash__",
           [](const GriddedNufft& self) { return plan::Product(self.modes); })
      .def("sorting",
           [](const GriddedNufft& self, Graph& graph, const Nodes& coordinates,
              const Nodes& scalars) {
             return ValueOf(
                 graph::AddSorting(graph, self, {coordinates, scalars}));
           })
      .def("transform", [](const GriddedNufft& self, Graph& graph,
                           const Nodes& coordinates, const Nodes& scalars,
                           const Nodes& sorted, int data, bool adjoint) {
        return ValueOf(graph::AddNufft(
            graph, self, {coordinates, scalars, sorted}, data, adjoint));
      });
}

}  // namespace

void BindGraph(nb::module_& native) {
  using graph::Graph;
  using Axes = std::vector<int>;
  BindNufft(native);
  nb::class_<Graph>(native, "Graph")
      .def(nb::init<>())
      .def(
          "__eq__",
          [](const Graph& graph, const Graph& other) { return graph == other; },
          nb::is_operator())
      .def("copy", [](const Graph& graph) { return graph; })
      .def("shape",
           [](const Graph& graph, int x) { return TupleOf(graph[x].shape); })
      .def("input",
           [](Graph& graph, const Layout& layout) {
             return ValueOf(AddInput(graph, ArrayOf(layout)));
           })
      .def("scalar",
           [](Graph& graph) { return ValueOf(graph::AddScalar(graph)); })
      .def(
          "constant",
          [](Graph& graph, std::complex<double> value, std::string_view dtype) {
            const Type type = ValueOf(TypeNamed(dtype));
            return graph::AddConstant(graph, value, graph::TypeOf(type.scalar),
                                      type.complex);
          })
      .def("integer",
           [](Graph& graph, int64_t value, std::string_view dtype) {
             return graph::AddInteger(graph, value,
                                      ValueOf(TypeNamed(dtype)).scalar);
           })
      .def("table",
           [](Graph& graph, const Numbers& shape, std::string_view dtype,
              const Reals& numbers) {
             const Type type = ValueOf(TypeNamed(dtype));
             return ValueOf(graph::AddTable(
                 graph, shape, graph::TypeOf(type.scalar), type.complex,
                 {numbers.data(), numbers.data() + numbers.size()}));
           })
      .def("index",
           [](Graph& graph, int64_t count, std::string_view dtype) {
             return ValueOf(graph::AddIndex(graph, count,
                                            ValueOf(TypeNamed(dtype)).scalar));
           })
      .def("cast",
           [](Graph& graph, int x, std::string_view dtype, bool rounds) {
             const auto [scalar, complex] = ValueOf(TypeNamed(dtype));
             return ValueOf(graph::Cast(
                 graph, x, rounds ? scalar : graph::TypeOf(scalar), complex));
           })
      .def("is_complex",
           [](const Graph& graph, int x) { return graph[x].complex; })
      .def("apply",
           [](Graph& graph, std::string_view name, const Axes& operands) {
             return ValueOf(Apply(graph, name, operands));
           })
      .def("transform",
           [](Graph& graph, int x, nb::handle call) {
             return ValueOf(AddTransform(graph, x, TransformOf(call)));
           })
      .def("convolution",
           [](Graph& graph, int signal, int filter, nb::handle call,
              const Layout& like) {
             return ValueOf(AddConvolution(graph, signal, filter,
                                           FilteringOf(call), PlaceOf(like)));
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
      .def("reshape",
           [](Graph& graph, int x, const Numbers& shape) {
             return ValueOf(graph::Reshape(graph, x, shape));
           })
      .def("broadcast",
           [](Graph& graph, int x, const Numbers& shape) {
             return ValueOf(graph::BroadcastTo(graph, x, shape));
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
      .def("reduce",
           [](Graph& graph, int reduction, bool least, int x, const Axes& axes,
              bool keeps) {
             return ValueOf((least ? graph::ReduceToLeast : graph::Reduce)(
                 graph, static_cast<graph::Reduction>(reduction), x, axes,
                 keeps));
           })
      .def("variance",
           [](Graph& graph, int x, const Axes& axes, bool keeps,
              double correction, bool root) {
             return ValueOf(
                 graph::Variance(graph, x, axes, keeps, correction, root));
           })
      .def("gather",
           [](Graph& graph, int x, const Axes& axes, const Axes& indices,
              bool wraps) {
             return ValueOf(graph::Gather(graph, x, {axes, indices, wraps}));
           })
      .def("scatter",
           [](Graph& graph, int x, const Axes& axes, const Axes& indices,
              bool wraps, int values, bool adds) {
             return ValueOf(graph::Scatter(graph, x, {axes, indices, wraps},
                                           values, adds));
           })
      .def("contract",
           [](Graph& graph, std::string_view subscripts, const Axes& operands) {
             return ValueOf(graph::Contract(graph, subscripts, operands));
           })
      .def("reuse",
           [](const Graph& graph, std::string_view subscripts,
              const Axes& operands) {
             return ValueOf(graph::ReuseOf(graph, subscripts, operands));
           })
      .def("output",
           [](Graph& graph, int x, std::string_view dtype) {
             const Type type = ValueOf(TypeNamed(dtype));
             Raise(graph::AddOutput(graph, x, {type.scalar, type.complex}));
           })
      .def("batched",
           [](const Graph& graph, int64_t count,
              const std::vector<std::optional<Layout>>& layouts) {
             return ValueOf(
                 graph::Batched(graph, count, LayoutsOf(ArraysOf(layouts))));
           })
      .def("adjoint",
           [](const Graph& graph,
              const std::vector<std::optional<Layout>>& gradients,
              const Axes& wanted) {
             return ValueOf(graph::AdjointOf(
                 graph, LayoutsOf(ArraysOf(gradients)), wanted));
           })
      .def("batches",
           [](const Graph& graph) {
             const graph::Batches batches = graph::BatchesOf(graph);
             std::vector<Axes> numbers;
             for (const auto* arguments : {&graph.inputs, &graph.outputs}) {
               for (const graph::Argument& argument : *arguments)
                 numbers.push_back(batches.numbers[argument.node]);
             }
             return std::pair(numbers, batches.extents);
           })
      .def("shard",
           [](const Graph& graph, const Numbers& parts) {
             return ValueOf(graph::Shard(graph, parts));
           })
      .def("compile", [](const Graph& graph, const Layout& like,
                         const std::vector<int>& wanted) {
        // The default device is that of this thread.
        runtime::Device* const device =
            ValueOf(WithoutGil([&] { return DeviceFor(PlaceOf(like)); }));
        return Interruptibly([=] { return Prepare(graph, wanted, *device); });
      });
}

}  // namespace morpho::python
