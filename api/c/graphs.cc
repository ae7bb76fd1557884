// The C API's functions for morpho/graph.h.

#include <complex>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho.h"
#include "morpho/fft.h"
#include "morpho/graph.h"

import morpho.c.boundary;

using morpho::Expression;
using morpho::c::Call;
using morpho::c::NotNull;

struct morpho_graph {
  morpho::Graph graph;
  std::vector<Expression> nodes;
};

struct morpho_graph_plan {
  morpho::GraphPlan plan;
};

namespace {

// No valid list is longer.
constexpr size_t kMostEntries = 1 << 10;
constexpr size_t kMostNumbers = size_t{1} << 28;

template <typename Value>
absl::StatusOr<std::vector<Value>> ListOf(const Value* values, size_t count,
                                          std::string_view name,
                                          size_t most = kMostEntries) {
  if (count > most)
    return morpho::Invalid("the list '", name, "' cannot have ", count,
                           " entries");
  if (count > 0) MORPHO_RETURN_IF_ERROR(NotNull(values, name));
  return morpho::c::VectorOf(values, count);
}

absl::StatusOr<Expression> Find(const morpho_graph& graph, morpho_node node) {
  if (node < 0 || node >= std::ssize(graph.nodes))
    return morpho::Invalid("the graph has no node ", node);
  return graph.nodes[node];
}

absl::StatusOr<std::vector<Expression>> Find(const morpho_graph& graph,
                                             const morpho_node* nodes,
                                             size_t count) {
  MORPHO_ASSIGN_OR_RETURN(const std::vector<int> numbers,
                          ListOf(nodes, count, "nodes"));
  std::vector<Expression> found;
  for (const int number : numbers) {
    MORPHO_ASSIGN_OR_RETURN(found.emplace_back(0), Find(graph, number));
  }
  return found;
}

absl::StatusOr<morpho::ArrayLayout> LayoutOf(const morpho_array_layout* given,
                                             size_t rank) {
  MORPHO_ASSIGN_OR_RETURN(const morpho_array_layout known,
                          morpho::c::Read(given, "layout"));
  return morpho::ArrayLayout{static_cast<morpho::Storage>(known.storage),
                             static_cast<morpho::Domain>(known.domain),
                             morpho::c::VectorOf(known.strides, rank)};
}

absl::StatusOr<morpho::Transform> TransformOf(const morpho_transform* given) {
  MORPHO_ASSIGN_OR_RETURN(const morpho_transform known,
                          morpho::c::Read(given, "transform"));
  MORPHO_ASSIGN_OR_RETURN(const std::vector<int> axes,
                          ListOf(known.axes, known.axis_count, "axes"));
  const auto list = [&](const auto* values) {
    return morpho::c::VectorOf(values, axes.size());
  };
  morpho::Transform transform = {
      axes,
      static_cast<morpho::Domain>(known.domain),
      static_cast<morpho::Direction>(known.direction),
      known.scale == 0 ? 1 : known.scale,
      {},
      list(known.lengths),
      list(known.keep),
      list(known.input_first),
      list(known.output_first)};
  for (const int basis : list(known.bases))
    transform.bases.push_back(static_cast<morpho::Basis>(basis));
  return transform;
}

morpho_status Add(morpho_graph* graph, morpho_node* node,
                  absl::FunctionRef<absl::StatusOr<Expression>()> make) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(NotNull(node, "place for the node"));
    const absl::StatusOr<Expression> result =
        graph != nullptr ? make() : NotNull(graph, "graph");
    // It may have been an operand.
    *node = -1;
    MORPHO_ASSIGN_OR_RETURN(const Expression made, result);
    MORPHO_RETURN_IF_ERROR(made.status());
    graph->nodes.push_back(made);
    *node = static_cast<int>(graph->nodes.size()) - 1;
    return absl::OkStatus();
  });
}

}  // namespace

morpho_status morpho_graph_create(morpho_graph** graph) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(graph, "place for the graph"));
    *graph = new morpho_graph;
    return absl::OkStatus();
  });
}

void morpho_graph_destroy(morpho_graph* graph) { delete graph; }

morpho_status morpho_graph_input(morpho_graph* graph, size_t rank,
                                 const int64_t* shape,
                                 const morpho_array_layout* layout,
                                 morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const auto extents, ListOf(shape, rank, "shape"));
    MORPHO_ASSIGN_OR_RETURN(const morpho::ArrayLayout known,
                            LayoutOf(layout, rank));
    return graph->graph.Input(extents, known);
  });
}

morpho_status morpho_graph_scalar(morpho_graph* graph, morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    return graph->graph.Scalar();
  });
}

morpho_status morpho_graph_constant(morpho_graph* graph, double real,
                                    double imaginary, morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    return Expression(std::complex(real, imaginary));
  });
}

morpho_status morpho_graph_table(morpho_graph* graph, size_t rank,
                                 const int64_t* shape, int domain, size_t count,
                                 const double* numbers, morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const auto extents, ListOf(shape, rank, "shape"));
    MORPHO_ASSIGN_OR_RETURN(const auto values,
                            ListOf(numbers, count, "numbers", kMostNumbers));
    return graph->graph.Table(extents, values,
                              static_cast<morpho::Domain>(domain));
  });
}

morpho_status morpho_graph_indices(morpho_graph* graph, int64_t count,
                                   morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    return graph->graph.Indices(count);
  });
}

morpho_status morpho_graph_frequencies(morpho_graph* graph, int64_t count,
                                       morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    return graph->graph.Frequencies(count);
  });
}

morpho_status morpho_graph_whole_indices(morpho_graph* graph, int64_t count,
                                         morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    return graph->graph.WholeIndices(count);
  });
}

morpho_status morpho_graph_whole_frequencies(morpho_graph* graph, int64_t count,
                                             morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    return graph->graph.WholeFrequencies(count);
  });
}

morpho_status morpho_graph_cast(morpho_graph* graph, morpho_node x, int storage,
                                morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const Expression operand, Find(*graph, x));
    return operand.As(static_cast<morpho::Storage>(storage));
  });
}

morpho_status morpho_graph_apply(morpho_graph* graph, int operation,
                                 size_t count, const morpho_node* operands,
                                 morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const auto found, Find(*graph, operands, count));
    return Expression::Of(static_cast<morpho::Operation>(operation), found);
  });
}

morpho_status morpho_graph_transform(morpho_graph* graph, morpho_node x,
                                     const morpho_transform* transform,
                                     morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const Expression operand, Find(*graph, x));
    MORPHO_ASSIGN_OR_RETURN(const morpho::Transform known,
                            TransformOf(transform));
    return operand.Transformed(known);
  });
}

morpho_status morpho_graph_convolve(morpho_graph* graph, morpho_node signal,
                                    morpho_node filter, int mode,
                                    size_t axis_count, const int* axes,
                                    int correlates, morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const Expression operand, Find(*graph, signal));
    MORPHO_ASSIGN_OR_RETURN(const Expression taps, Find(*graph, filter));
    MORPHO_ASSIGN_OR_RETURN(const auto along, ListOf(axes, axis_count, "axes"));
    return operand.Convolved(taps, static_cast<morpho::ConvolutionMode>(mode),
                             along, correlates != 0);
  });
}

morpho_status morpho_graph_slice(morpho_graph* graph, morpho_node x, int axis,
                                 int64_t first, int64_t count, int64_t step,
                                 int boundary, morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const Expression operand, Find(*graph, x));
    return operand.Sliced(axis, first, count, step,
                          static_cast<morpho::Boundary>(boundary));
  });
}

morpho_status morpho_graph_arrange(morpho_graph* graph, morpho_node x,
                                   size_t rank, const int* axes,
                                   morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const Expression operand, Find(*graph, x));
    MORPHO_ASSIGN_OR_RETURN(const auto order, ListOf(axes, rank, "axes"));
    return operand.Arranged(order);
  });
}

morpho_status morpho_graph_reshape(morpho_graph* graph, morpho_node x,
                                   size_t rank, const int64_t* shape,
                                   morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const Expression operand, Find(*graph, x));
    MORPHO_ASSIGN_OR_RETURN(const auto extents, ListOf(shape, rank, "shape"));
    return operand.Reshaped(extents);
  });
}

morpho_status morpho_graph_concatenate(morpho_graph* graph, size_t count,
                                       const morpho_node* parts, int axis,
                                       morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const auto found, Find(*graph, parts, count));
    return Expression::Concatenated(found, axis);
  });
}

morpho_status morpho_graph_stack(morpho_graph* graph, size_t count,
                                 const morpho_node* parts, int axis,
                                 morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const auto found, Find(*graph, parts, count));
    return Expression::Stacked(found, axis);
  });
}

morpho_status morpho_graph_frames(morpho_graph* graph, morpho_node x, int axis,
                                  int64_t length, int64_t hop,
                                  morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const Expression operand, Find(*graph, x));
    return operand.Framed(axis, length, hop);
  });
}

morpho_status morpho_graph_overlap_add(morpho_graph* graph, morpho_node x,
                                       int axis, int64_t hop,
                                       morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const Expression operand, Find(*graph, x));
    return operand.OverlapAdded(axis, hop);
  });
}

morpho_status morpho_graph_sum(morpho_graph* graph, morpho_node x,
                               size_t axis_count, const int* axes, int keeps,
                               morpho_node* node) {
  return morpho_graph_reduce(graph, x, MORPHO_REDUCTION_SUM, axis_count, axes,
                             keeps, 0, node);
}

morpho_status morpho_graph_reduce(morpho_graph* graph, morpho_node x,
                                  int reduction, size_t axis_count,
                                  const int* axes, int keeps, double correction,
                                  morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const Expression operand, Find(*graph, x));
    MORPHO_ASSIGN_OR_RETURN(const auto along, ListOf(axes, axis_count, "axes"));
    return operand.Reduced(static_cast<morpho::Reduction>(reduction), along,
                           keeps != 0, correction);
  });
}

morpho_status morpho_graph_gather(morpho_graph* graph, morpho_node x,
                                  size_t axis_count, const int* axes,
                                  const morpho_node* indices,
                                  morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const Expression operand, Find(*graph, x));
    MORPHO_ASSIGN_OR_RETURN(const auto along, ListOf(axes, axis_count, "axes"));
    MORPHO_ASSIGN_OR_RETURN(const auto found,
                            Find(*graph, indices, axis_count));
    return operand.Gathered(along, found);
  });
}

morpho_status morpho_graph_scatter(morpho_graph* graph, morpho_node x,
                                   size_t axis_count, const int* axes,
                                   const morpho_node* indices,
                                   morpho_node values, int adds,
                                   morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const Expression operand, Find(*graph, x));
    MORPHO_ASSIGN_OR_RETURN(const auto along, ListOf(axes, axis_count, "axes"));
    MORPHO_ASSIGN_OR_RETURN(const auto found,
                            Find(*graph, indices, axis_count));
    MORPHO_ASSIGN_OR_RETURN(const Expression terms, Find(*graph, values));
    return operand.Scattered(along, found, terms, adds != 0);
  });
}

morpho_status morpho_graph_contract(morpho_graph* graph, const char* subscripts,
                                    size_t count, const morpho_node* operands,
                                    morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_RETURN_IF_ERROR(NotNull(subscripts, "subscripts"));
    MORPHO_ASSIGN_OR_RETURN(const auto found, Find(*graph, operands, count));
    return Expression::Contracted(subscripts, found);
  });
}

morpho_status morpho_graph_banded(morpho_graph* graph, morpho_node x, int axis,
                                  int64_t rows, size_t count,
                                  const double* matrix, morpho_node* node) {
  return Add(graph, node, [&]() -> absl::StatusOr<Expression> {
    MORPHO_ASSIGN_OR_RETURN(const Expression operand, Find(*graph, x));
    MORPHO_ASSIGN_OR_RETURN(const auto weights,
                            ListOf(matrix, count, "matrix", kMostNumbers));
    return operand.Banded(axis, rows, weights);
  });
}

morpho_status morpho_graph_output(morpho_graph* graph, morpho_node x,
                                  const morpho_array_layout* layout) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(NotNull(graph, "graph"));
    MORPHO_ASSIGN_OR_RETURN(const Expression result, Find(*graph, x));
    MORPHO_ASSIGN_OR_RETURN(const morpho::ArrayLayout known,
                            LayoutOf(layout, result.shape().size()));
    graph->graph.Output(result, known);
    return graph->graph.status();
  });
}

morpho_status morpho_graph_plan_create(const morpho_graph* graph,
                                       morpho_graph_plan** plan) {
  return morpho_graph_plan_create_within(graph, MORPHO_BALANCE, nullptr, plan);
}

morpho_status morpho_graph_plan_create_within(const morpho_graph* graph,
                                              int strategy,
                                              const size_t* work_limit,
                                              morpho_graph_plan** plan) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "place for the plan"));
    *plan = nullptr;
    MORPHO_RETURN_IF_ERROR(NotNull(graph, "graph"));
    MORPHO_ASSIGN_OR_RETURN(
        const morpho::GraphPlan created,
        morpho::GraphPlan::Create(
            graph->graph, static_cast<morpho::Strategy>(strategy),
            work_limit != nullptr ? std::optional(*work_limit) : std::nullopt));
    *plan = new morpho_graph_plan{created};
    return absl::OkStatus();
  });
}

morpho_status morpho_graph_plan_gradient(const morpho_graph_plan* plan,
                                         size_t input_count, const int* inputs,
                                         morpho_graph_plan** gradient) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(NotNull(gradient, "place for the plan"));
    *gradient = nullptr;
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    MORPHO_ASSIGN_OR_RETURN(const auto wanted,
                            ListOf(inputs, input_count, "inputs"));
    MORPHO_ASSIGN_OR_RETURN(const morpho::GraphPlan created,
                            plan->plan.Gradient(wanted));
    *gradient = new morpho_graph_plan{created};
    return absl::OkStatus();
  });
}

void morpho_graph_plan_destroy(morpho_graph_plan* plan) { delete plan; }

morpho_status morpho_graph_plan_work_bytes(const morpho_graph_plan* plan,
                                           size_t* bytes) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    MORPHO_RETURN_IF_ERROR(NotNull(bytes, "place for the answer"));
    *bytes = plan->plan.work_bytes();
    return absl::OkStatus();
  });
}

morpho_status morpho_graph_plan_passes(const morpho_graph_plan* plan,
                                       int* passes) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    MORPHO_RETURN_IF_ERROR(NotNull(passes, "place for the answer"));
    *passes = plan->plan.passes();
    return absl::OkStatus();
  });
}

morpho_status morpho_graph_plan_describe(const morpho_graph_plan* plan,
                                         char** text) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    MORPHO_RETURN_IF_ERROR(NotNull(text, "place for the answer"));
    *text = morpho::c::Duplicate(plan->plan.Describe());
    return absl::OkStatus();
  });
}

morpho_status morpho_graph_plan_precompile(const morpho_graph_plan* plan) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    return plan->plan.Precompile();
  });
}

morpho_status morpho_graph_plan_execute(
    const morpho_graph_plan* plan, size_t input_count,
    const void* const* inputs, size_t output_count, void* const* outputs,
    size_t scalar_count, const double* scalars,
    const morpho_execution* execution) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(NotNull(plan, "plan"));
    MORPHO_ASSIGN_OR_RETURN(const auto from,
                            ListOf(inputs, input_count, "inputs"));
    MORPHO_ASSIGN_OR_RETURN(const auto to,
                            ListOf(outputs, output_count, "outputs"));
    MORPHO_ASSIGN_OR_RETURN(const auto numbers,
                            ListOf(scalars, scalar_count, "scalars"));
    MORPHO_ASSIGN_OR_RETURN(const morpho::Execution known,
                            morpho::c::ExecutionOf(execution));
    return plan->plan.Execute(from, to, numbers, known);
  });
}
