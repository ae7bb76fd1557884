// The elements of a graph's nodes in IR. A view changes which element is wanted
// of its operand, and costs nothing else.

module;

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"

export module morpho.codegen.graph.expressions;

import morpho.codegen.generate.butterfly;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.codegen.graph.arrays;
import morpho.graph.planning.schedule;

export namespace morpho::codegen {

// One element of a task.
struct Point {
  // Within the tile.
  Index line;
  Coordinates at;
  // Nothing is read for it unless it exists. `active` and `paired` are as in a
  // Port.
  Value exists = kNoValue;
  Value active = kNoValue;
  bool paired = false;
};

// The element `point` of `node`, which a task of this pass holds.
using HeldReader = std::function<Complex(int node, const Point& point)>;

// Asks that `take` be called with the value of `node` at each of `points` in
// turn. It is computed if the task `defines` it, though it is in memory.
struct Request {
  int node = 0;
  bool defines = false;
  std::span<const Point> points;
  std::function<void(size_t, Complex)> take;
};

class Evaluator {
 public:
  // All but `read_held` must outlive it.
  Evaluator(const graph::Schedule& schedule, const graph::Pass& pass,
            Builder& builder, Indexer& indexer, Arrays& arrays,
            HeldReader read_held);

  // Serves `requests`, which have as many points each, point by point. What
  // they have in common is then soon done with.
  void Evaluate(const std::vector<Request>& requests);

  // Says whether the HeldReader has `node` too.
  void Hold(int node, bool holds);

 private:
  struct Known {
    Coordinates at;
    Value exists = kNoValue;
    Complex value;
  };

  Complex Zero(int node);
  Complex ValueOf(int node, const Point& point);
  Complex Compute(int number, Point point);
  Complex OfSlice(int number, Point point);
  Complex OfReshape(int number, Point point);
  Complex OfOverlapAdd(int number, const Point& point);
  Complex OfBanded(int number, const Point& point);
  Complex OfElementwise(int number, const Point& point);
  Complex OfWithin(int number, const Point& point, Value index);
  Complex OfGather(int number, const Point& point);
  Complex OfReduction(int number, const Point& point);

  // `point` as one of `operand`, which is broadcast to it.
  Point Broadcast(Point point, int operand) const;

  // Reports the indices that were out of range.
  void Report();
  // `operand` at `point` where `inside` holds, and elsewhere zero.
  Complex Masked(int operand, Point point, Value inside);
  // The sum of `term` over [0, `count`), in the type of `node`; or its
  // reduction.
  Complex SumOf(int64_t count, int node,
                absl::FunctionRef<Complex(const Index&)> term);
  // `value` as an index that is `given` or built in. Each `role` of a node has
  // a number of its own.
  Index NumberOf(int node, int role, int64_t value, bool given);
  // Whether `index` is in [0, `count`).
  Value Within(const Index& index, const Index& count);

  const graph::Schedule& schedule_;
  const plan::Scalar precision_;
  const bool has_runs_;
  Builder& builder_;
  Indexer& indexer_;
  Arrays& arrays_;
  HeldReader read_held_;
  std::set<int> held_;
  std::map<int, std::vector<double>> starts_;
  // For the present point.
  std::multimap<int, Known> known_;
  // Whether only loads are generated.
  bool loading_ = false;
  // For each kWithin: whether it has had an index out of range since the last
  // report.
  std::map<int, Value> faults_;
};

}  // namespace morpho::codegen
