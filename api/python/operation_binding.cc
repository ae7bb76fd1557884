module;

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "nanobind/nanobind.h"
#include "nanobind/stl/optional.h"
#include "nanobind/stl/shared_ptr.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/tuple.h"
#include "nanobind/stl/vector.h"

module morpho.api.python.operation_binding;

import morpho.api.cpp.shared_plans;
import morpho.api.python.arrays;
import morpho.api.python.conversions;
import morpho.api.python.graphs;
import morpho.api.python.interruption;
import morpho.api.python.operation;
import morpho.api.text.explanation;
import morpho.graph;
import morpho.runtime;

namespace morpho::python {
namespace {

namespace nb = nanobind;

using Addresses = std::vector<uintptr_t>;
using Scalars = std::vector<double>;

runtime::Arguments ArgumentsOf(const Operation& operation,
                               std::span<const uintptr_t> inputs,
                               std::span<const uintptr_t> outputs,
                               std::span<const double> scalars,
                               uintptr_t work = 0, uintptr_t stream = 0) {
  runtime::Arguments arguments = operation.fixed;
  for (const uintptr_t input : inputs)
    arguments.input.push_back(PointerOf(input));
  for (const uintptr_t output : outputs)
    arguments.output.push_back(PointerOf(output));
  arguments.scalars = scalars;
  arguments.work = PointerOf(work);
  arguments.stream = PointerOf(stream);
  return arguments;
}

// Calls `run`, which is Enqueue() or RunOnHost().
void Run(auto run, const Operation& operation, runtime::Arguments arguments) {
  const absl::Status status =
      WithoutGil([&] { return run(operation, arguments); });
  if (absl::IsOutOfRange(status))
    throw nb::index_error(std::string(status.message()).c_str());
  Raise(status);
}

void BindRunning(nb::class_<Operation>& operation) {
  operation
      .def("enqueue",
           [](const Operation& self, const Addresses& inputs,
              const Addresses& outputs, const Scalars& scalars, uintptr_t work,
              uintptr_t stream, uintptr_t report) {
             runtime::Arguments arguments =
                 ArgumentsOf(self, inputs, outputs, scalars, work, stream);
             arguments.report = PointerOf(report);
             Run(Enqueue, self, std::move(arguments));
           })
      .def(
          "enqueue_one",
          [](const Operation& self, uintptr_t input, uintptr_t output,
             uintptr_t work, uintptr_t stream) {
            Run(Enqueue, self,
                ArgumentsOf(self, {&input, 1}, {&output, 1}, {}, work, stream));
          })
      .def("run_on_host",
           [](const Operation& self, const Addresses& inputs,
              const Addresses& outputs, const Scalars& scalars) {
             Run(RunOnHost, self, ArgumentsOf(self, inputs, outputs, scalars));
           })
      .def("wait", [](const Operation& self) {
        Raise(WithoutGil(
            [&] { return self.executable->device().Synchronize(nullptr); }));
      });
}

// What only the operation of a graph is asked.
void BindGraphs(nb::class_<Operation>& operation) {
  operation
      .def_prop_ro("passes",
                   [](const Operation& self) {
                     return graph::CountPasses(self.executable->schedule());
                   })
      .def("explain",
           [](const Operation& self) {
             const runtime::Device& device = self.executable->device();
             return "== passes\n" + api::Describe(self.executable.get()) +
                    "\n" +
                    ValueOf(api::Explain(self.executable->schedule(),
                                         device.target(),
                                         !device.is_simulated()));
           })
      .def("precompile",
           [](const Operation& self) {
             Raise(
                 WithoutGil([&] { return api::Precompile(*self.executable); }));
           })
      .def("dependents",
           [](const Operation& self, int input) {
             return Dependents(self.graph, input);
           })
      .def("reads",
           [](const Operation& self, int input) {
             return self.graph.inputs.empty() ||
                    graph::UsesOf(
                        self.graph)[self.graph.inputs.at(input).node] > 0;
           })
      .def_prop_ro("saved",
                   [](const Operation& self) { return self.saved.size(); })
      .def_prop_ro("graph", [](const Operation& self) { return self.graph; })
      .def("adjoint", [](const Operation& self,
                         const std::vector<std::optional<Layout>>& gradients,
                         const std::vector<int>& wanted, bool uses_saved) {
        return Interruptibly([own = self.shared_from_this(),
                              arrays = ArraysOf(gradients), wanted,
                              uses_saved] {
          return AdjointOf(*own, arrays, wanted, uses_saved);
        });
      });
}

}  // namespace

void BindOperation(nb::module_& native) {
  nb::class_<Operation> operation(native, "Operation");
  operation
      .def_prop_ro("outputs",
                   [](const Operation& self) {
                     nb::list outputs;
                     for (const Array& array : self.outputs)
                       outputs.append(nb::make_tuple(
                           TupleOf(array.shape), ValueOf(NameOf(array.type))));
                     return outputs;
                   })
      .def_prop_ro("effect",
                   [](const Operation& self) {
                     constexpr const char* kEffects[] = {"runs", "zeros",
                                                         "identity"};
                     return kEffects[static_cast<int>(self.effect)];
                   })
      .def_prop_ro("simulated",
                   [](const Operation& self) {
                     return self.executable != nullptr &&
                            self.executable->device().is_simulated();
                   })
      .def_prop_ro("reports",
                   [](const Operation& self) {
                     return self.executable != nullptr &&
                            self.executable->schedule().report.has_value();
                   })
      .def_prop_ro("work_bytes",
                   [](const Operation& self) { return self.fixed.work_bytes; })
      .def("describe", [](const Operation& self) {
        return api::Describe(self.executable.get());
      });
  BindRunning(operation);
  BindGraphs(operation);
}

}  // namespace morpho::python
