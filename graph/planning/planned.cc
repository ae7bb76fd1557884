module;

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <iterator>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.graph.planning.planned;

import morpho.assign;
import morpho.graph.planning.plans;
import morpho.graph.planning.routes;
import morpho.graph.planning.temporaries;
import morpho.graph.rewriting.expressions;

namespace morpho::graph {
namespace {

using plan::Kind;
using plan::Side;

// An array that is read more often stays in the cache, however it lies.
constexpr int64_t kMostRereads = 8;

// Whether `second` takes the whole spectrum of `first` along the same axes.
bool IsRoundTrip(const Graph& graph, const Node& first, const Node& second) {
  const Transform& there = first.transform;
  const Transform& back = second.transform;
  const bool real = there.kind == Kind::kRealToComplex;
  if (first.type != second.type || there.axes.size() != back.axes.size() ||
      (real ? back.kind != Kind::kComplexToReal ||
                  there.axes.back().axis != back.axes.back().axis
            : there.kind != Kind::kComplex || back.kind != Kind::kComplex))
    return false;
  return absl::c_all_of(there.axes, [&](const TransformedAxis& each) {
    const auto other =
        std::ranges::find(back.axes, each.axis, &TransformedAxis::axis);
    const int64_t whole = real && &each == &there.axes.back()
                              ? plan::SpectrumLength(each.length, each.basis)
                              : each.length;
    const plan::PerSide<plan::EndWeights> none;
    return other != back.axes.end() && other->length == each.length &&
           other->basis == each.basis && first.shape[each.axis] == whole &&
           whole > 1 && graph.OperandOf(first).shape[each.axis] > 1 &&
           each.first.output == 0 && other->first.input == 0 &&
           each.end_weights == none && other->end_weights == none;
  });
}

// From the operand of `first` to `last`, between packed arrays.
plan::Description DescriptionOf(const Graph& graph, const Node& first,
                                const Node& last) {
  plan::Description description = DescriptionOf(graph, first);
  if (&first == &last) return description;
  if (description.kind != Kind::kComplex) description.kind = Kind::kRealToReal;
  description.spectrum_shape.assign(first.rank(), 1);
  for (const int axis : description.axes)
    description.spectrum_shape[axis] = first.shape[axis];
  description.stored_shapes.output = last.shape;
  description.firsts.output = DescriptionOf(graph, last).firsts.output;
  return description;
}

// Whether the last pass of `transform` is one of Bluestein's, which are whole
// transforms. A round trip would then give the product a pass of its own.
bool EndsInBluestein(const Graph& graph, const Node& transform,
                     const plan::Target& target) {
  const auto trees = TreesOf(graph, transform, target);
  return trees->empty() ||
         absl::c_any_of(plan::Leaves(trees->front().root).back()->pieces,
                        [](const plan::Piece& piece) {
                          return piece.bluestein_length != 0;
                        });
}

// Packed strides for `shape`, whose axes nest as `model` has them.
std::vector<int64_t> NestedLike(const Shape& shape,
                                const std::vector<int64_t>& model) {
  std::vector<int> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, {},
                           [&](int axis) { return std::abs(model[axis]); });
  std::vector<int64_t> strides(shape.size());
  int64_t stride = 1;
  for (const int axis : order)
    strides[axis] = std::exchange(stride, stride * shape[axis]);
  return strides;
}

// Packed ones that nest as the largest array does that `pass` transforms. The
// axes along which that is broadcast come first.
std::vector<int64_t> StridesRead(const Schedule& schedule, const Pass& pass,
                                 const Shape& shape) {
  std::vector<int64_t> strides = plan::PackedStrides(shape);
  int64_t most = 0;
  for (const Access& access : pass.accesses) {
    const int64_t bytes = schedule.buffers[access.buffer].bytes();
    if (!access.transforms || bytes <= most ||
        bytes * kMostRereads <
            plan::Product(shape) * access.place.layout.element_bytes())
      continue;
    most = bytes;
    std::vector<int64_t> steps = access.steps;
    absl::c_replace(steps, int64_t{0}, INT64_MAX);
    strides = NestedLike(shape, steps);
  }
  return strides;
}

// Whether the tiles of `transform` can lie along what `store` writes. They
// have its own axes, and the fastest of what it reads.
bool SuitsTiles(const Schedule& schedule, const LooseTask& transform,
                const Task& store) {
  const Node& node = schedule.graph[store.node];
  if (store.kind != Task::Kind::kStore || NumbersOf(node) < kLeastTransposed)
    return true;
  const int fastest =
      FastestSource(schedule, WholeOf(schedule.graph, store.node), store.place);
  return fastest ==
             FastestSource(schedule, WholeOf(schedule.graph, store.node)) ||
         schedule.graph[transform.task.node].Transforms(fastest) ||
         absl::c_any_of(transform.reads, [&](const Read& read) {
           return FastestSource(schedule, read) == fastest;
         });
}

Origin OriginOf(const Place& place) {
  return {place.buffer, place.offset * place.layout.element_bytes()};
}

// For the transforms from `first` to `last`.
Factors FactorsOf(const Transform& first, const Transform& last) {
  const bool conjugates =
      last.backward && (last.kind == Kind::kComplex ||
                        last.axes.back().basis == plan::Basis::kNegacyclic);
  return {first.backward && last.kind != Kind::kRealToReal ? -1.0 : 1.0,
          last.scale, conjugates ? -last.scale : last.scale};
}

}  // namespace

bool CanBePlanned(const Schedule& schedule,
                  std::span<const LooseTask* const> members, int readers,
                  const plan::Target& target) {
  const Graph& graph = schedule.graph;
  const int first = members.front()->task.node;
  const bool returns = members.size() > 1 && members[1]->task.transforms();
  const int last = returns ? members[1]->task.node : first;
  if (returns &&
      (!schedule.uncut.contains(first) || !schedule.uncut.contains(last) ||
       !IsRoundTrip(graph, graph[first], graph[last]) ||
       !members[1]->Reads(first) ||
       !TakesInStep(schedule, members[1]->task, first) || readers != 1))
    return false;
  if (returns && members.size() == 2 &&
      EndsInBluestein(graph, graph[first], target))
    return false;
  return absl::c_all_of(
      members.subspan(returns ? 2 : 1), [&](const LooseTask* member) {
        return (member->task.kind == Task::Kind::kStore ||
                member->task.kind == Task::Kind::kScatter) &&
               !member->Sums(graph) &&
               member->task.instructions <= kMostFusedInstructions &&
               TakesInStep(schedule, member->task, last) &&
               SuitsTiles(schedule, *members.front(), member->task) &&
               absl::c_none_of(members, [&](const LooseTask* other) {
                 return !other->task.transforms() &&
                        member->Reads(other->makes);
               });
      });
}

absl::Status PlanPass(Schedule& schedule, Pass& pass,
                      const plan::Target& target, const Settings& settings) {
  const Graph& graph = schedule.graph;
  const auto stores =
      absl::c_find_if_not(pass.tasks, std::mem_fn(&Task::transforms));
  const Node& first = graph[pass.tasks.front().node];
  const Node& last = graph[stores[-1].node];
  plan::Description description = DescriptionOf(graph, first, last);
  description.work_limit = settings.work_bytes;
  Planned planned = {.factors = FactorsOf(first.transform, last.transform)};
  std::optional<Origin>& input = planned.arrays[kPlanInput];
  std::optional<Origin>& output = planned.arrays[kPlanOutput];

  const auto scratch =
      std::find_if(stores, pass.tasks.end(), [&](const Task& store) {
        return store.kind == Task::Kind::kStore &&
               HoldsExactly(store.place, last);
      });
  if (scratch != pass.tasks.end()) output = OriginOf(scratch->place);
  description.strides.output =
      scratch != pass.tasks.end() ? scratch->place.layout.strides
      : stores->kind == Task::Kind::kStore
          ? NestedLike(last.shape, stores->place.layout.strides)
          : plan::PackedStrides(last.shape);

  plan::Description direct = description;
  if (const std::optional<Place>& place =
          schedule.places[AsRead(graph, first)]) {
    direct.strides.input = place->layout.strides;
    direct.input_scalar = place->layout.scalar;
    direct.real_input =
        !place->layout.complex && !plan::IsReal(direct.kind, Side::kInput);
    if (plan::MakeProblem(direct).ok()) input = OriginOf(*place);
  }
  if (input) {
    description = direct;
  } else {
    description.strides.input =
        StridesRead(schedule, pass, description.stored_shapes.input);
  }

  MORPHO_ASSIGN_OR_RETURN(plan::Problem problem,
                          plan::MakeProblem(description, &planned.axes));
  problem.output_is_scratch = output.has_value();
  problem.expressions = {.load = !input,
                         .product = &first != &last,
                         .store = !output || stores + 1 != pass.tasks.end() ||
                                  stores->node != stores[-1].node};
  MORPHO_ASSIGN_OR_RETURN(planned.plan,
                          settings.planner(problem, target, settings.strategy));
  const plan::PerSide<bool>& cached =
      planned.plan.passes.front().route.caching.cached;
  for (Access& access : pass.accesses)
    access.streams =
        cached.input != cached.output &&
        schedule.buffers[access.buffer].bytes() > target.cache_bytes;
  Adopt(std::move(planned), schedule, pass);
  return absl::OkStatus();
}

}  // namespace morpho::graph
