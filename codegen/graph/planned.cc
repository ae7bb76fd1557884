module;

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.graph.planned;

import morpho.codegen.generate.butterfly;
import morpho.codegen.generate.generator;
import morpho.codegen.generate.tile;
import morpho.codegen.graph.arithmetic;
import morpho.codegen.graph.expressions;
import morpho.codegen.graph.scatter;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;

namespace morpho::codegen {
namespace {

using graph::Task;

// The keys of the first slice, and of the divisions along axes and of slices.
constexpr int64_t kSliceKey = -5;
constexpr int64_t kAxesKey = -6;
constexpr int64_t kItemsKey = -7;

class Writer {
 public:
  Writer(const graph::Schedule& schedule, const graph::Pass& pass,
         const assign::Plan& plan, int index, bool aligned)
      : schedule_(schedule),
        graph_(schedule.graph),
        pass_(pass),
        plan_(plan),
        own_(plan.passes[index]),
        sweep_(*absl::c_find_if(plan.sweeps,
                                [&](const assign::Sweep& sweep) {
                                  return index <
                                         sweep.first_pass + sweep.pass_count;
                                })),
        builder_(own_.kernel.precision),
        indexer_(builder_),
        arrays_(schedule, pass, builder_, indexer_, aligned,
                own_.kernel.numbers),
        evaluator_(schedule, pass, builder_, indexer_, arrays_,
                   [this](int, const Point& point) {
                     return held_[point.line.constant()].value;
                   }) {}

  GraphKernel Run(const plan::Target& target) && {
    const plan::Expressions& has = plan_.problem.expressions;
    Ports ports;
    if (has.load && &own_ == &plan_.passes.front())
      ports.load = std::bind_front(&Writer::Load, this);
    if (has.product) ports.product = std::bind_front(&Writer::Product, this);
    if (has.store && &own_ == &plan_.passes.back())
      ports.store = std::bind_front(&Writer::Store, this);
    Program program =
        Generate(own_.kernel, plan_.problem, target, builder_, indexer_, ports);
    if (first_slice_ != kNoValue)
      program.slice_number = std::ssize(own_.kernel.numbers);
    return {std::move(program), arrays_.numbers()};
  }

 private:
  const graph::Node& NodeOf(int task) const {
    return graph_[pass_.tasks[task].node];
  }

  // The number of the slice that is `item` of the launch.
  Index SliceOf(const Index& item) {
    if (!sweep_.joint() && sweep_.slab >= sweep_.slices) return item;
    return item + indexer_.Unknown(first_slice_, BoundOn(sweep_.slices),
                                   /*uniform=*/true);
  }

  // The elements that `ports` are.
  std::vector<Point> PointsOf(std::span<const Port> ports) {
    const plan::Problem& problem = plan_.problem;
    const graph::Shape& shape = NodeOf(0).shape;
    const int64_t parts = sweep_.slices / problem.batch.length;
    std::vector<Point> points;
    for (const Port& port : ports) {
      std::vector<Index> indices = port.indices;
      Index item = SliceOf(port.item);
      if (parts > 1)
        indices[sweep_.dimension] =
            indices[sweep_.dimension] +
            arrays_.Take(item, {kItemsKey, 0}, parts, /*last=*/false) *
                (problem.dimensions[sweep_.dimension].length / parts);
      indices.push_back(item);
      Point& point =
          points.emplace_back(std::ssize(points), Coordinates(shape.size()),
                              port.exists, port.active, port.paired);
      for (int dimension = 0; dimension < std::ssize(indices); ++dimension) {
        const std::vector<int>& axes = pass_.planned.value().axes[dimension];
        for (const int axis : axes)
          point.at[axis] =
              dimension < problem.rank
                  ? Coordinate{indices[dimension]}
                  : Coordinate{
                        arrays_.Take(indices[dimension], {kAxesKey, 3 * axis},
                                     shape[axis], axis == axes.back()),
                        true};
      }
    }
    return points;
  }

  // Gives `ports` the elements of the operand of task `index`.
  void Supply(int index, std::span<Port> ports) {
    const std::vector<Point> points = PointsOf(ports);
    evaluator_.Evaluate({{NodeOf(index).operands.front(), false, points,
                          [&](size_t which, Complex value) {
                            ports[which].value =
                                Select(builder_, ports[which].exists, value,
                                       ZeroOf(builder_, NodeOf(index).type));
                          }}});
  }

  void Load(std::span<Port> ports) { Supply(0, ports); }

  // Kernels only transform forward. Backward is the same between conjugations.
  void Product(std::span<Port> ports) {
    const auto conjugate = [&](int index) {
      for (Port& port : ports) {
        if (NodeOf(index).transform.backward)
          port.value = Conjugate(builder_, port.value);
      }
    };
    conjugate(0);
    for (Port& port : ports)
      port.value =
          Scale(builder_, port.value, builder_.Real(NodeOf(0).transform.scale));
    held_ = ports;
    Supply(1, ports);
    conjugate(1);
  }

  void Store(std::span<Port> ports) {
    held_ = ports;
    const std::vector<Point> points = PointsOf(ports);
    std::vector<Request> requests;
    std::deque<Scatterer> scatterers;
    for (const Task& task : pass_.tasks) {
      if (task.kind == Task::Kind::kScatter) {
        Scatterer* const own = &scatterers.emplace_back(
            schedule_, task, builder_, indexer_, arrays_);
        requests.push_back(
            {task.node, false, points, [&, own](size_t which, Complex value) {
               own->Add(points[which].exists, value);
             }});
      }
      if (task.kind != Task::Kind::kStore) continue;
      requests.push_back(
          {task.node, task.defines, points,
           [&, waiting = Complex()](size_t which, Complex value) mutable {
             const Point& point = points[which];
             const bool is_pair = point.paired && !graph_[task.node].complex &&
                                  point.exists == points[which ^ 1].exists;
             if (!is_pair) {
               arrays_.Store(task.place, point.at, point.exists, value);
             } else if (which % 2 == 1) {
               arrays_.StoreBoth(task.place, points[which - 1].at, point.at,
                                 point.exists, {waiting.real, value.real});
             }
             waiting = value;
           }});
    }
    evaluator_.Evaluate(requests);
    for (Scatterer& scatterer : scatterers) scatterer.Flush();
  }

  const graph::Schedule& schedule_;
  const graph::Graph& graph_;
  const graph::Pass& pass_;
  const assign::Plan& plan_;
  const assign::PlannedPass& own_;
  const assign::Sweep& sweep_;
  Builder builder_;
  Indexer indexer_;
  Arrays arrays_;
  Evaluator evaluator_;
  // The results of the transform that an expression is reading.
  std::span<const Port> held_;
  // The first number after the kernel's own.
  const Value first_slice_ = plan_.problem.expressions == plan::Expressions()
                                 ? kNoValue
                                 : arrays_.Number({kSliceKey, 0}, 0);
};

}  // namespace

GraphKernel Generate(const graph::Schedule& schedule, const graph::Pass& pass,
                     const assign::Plan& plan, int index,
                     const plan::Target& target, bool aligned) {
  return Writer(schedule, pass, plan, index, aligned).Run(target);
}

}  // namespace morpho::codegen
