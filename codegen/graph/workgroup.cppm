// What the tasks of a pass share while their kernel is generated: above all,
// the results that its threads hold, in registers or in LDS.

module;

#include <algorithm>
#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"

export module morpho.codegen.graph.workgroup;

import morpho.codegen.graph.arithmetic;

export import morpho.codegen.generate.butterfly;
export import morpho.codegen.generate.tile;
export import morpho.codegen.graph.arrays;
export import morpho.codegen.graph.expressions;
export import morpho.codegen.graph.lines;
export import morpho.codegen.ir;
export import morpho.codegen.ir.builder;
export import morpho.codegen.ir.index;
export import morpho.graph.planning.shaping;

export namespace morpho::codegen {
// What only generating a kernel tells. It is generated again until nothing is
// new.
struct Requirements {
  // The tasks whose results are read by other threads than hold them.
  std::set<int> in_lds;
  std::vector<Type> accumulators = {};

  bool operator==(const Requirements&) const = default;
};

// A task is known by its `index` in the pass.
class Workgroup {
 public:
  // The first three must outlive it. An exchange takes `exchange_bytes` of LDS.
  Workgroup(const graph::Schedule& schedule, const graph::Pass& pass,
            const graph::Shaping& shaping, int64_t exchange_bytes, bool aligned,
            const Requirements& assumed);

  // What it has `assumed`, and what it has found since.
  const Requirements& requirements() const { return found_; }

  const graph::Node& NodeOf(int index) const {
    return schedule.graph[pass.tasks[index].node];
  }
  // Of one element of that.
  int BytesOf(int index) const { return NodeOf(index).element_bytes(); }
  // The task that overlaps and adds.
  int Overlapper() const;

  // In the type of task `index`.
  Complex Zero(int index) { return ZeroOf(builder, NodeOf(index).type); }
  Index Thread() {
    return indexer.Unknown(builder.Thread(), shaping.threads - 1);
  }

  // Where an element of the result or the sum of task `index` lies in LDS.
  Address HeldAddress(int index, const Index& line,
                      std::span<const Index> indices);
  // An element of the type of task `index`.
  Complex LoadLds(int index, const Address& address, Value exists);
  void StoreLds(int index, const Address& address, Value exists, Complex value);

  // Puts the result of task `index` in LDS, if any thread needs another's part.
  // Its kernel may have `exchanged` there.
  void Share(int index, bool exchanged);

  // The elements of a tile whose lines have `shape`, distributed to the threads
  // in the order of memory.
  std::vector<Port> Distribute(const graph::Shape& shape);
  // Those that a thread takes of `task`, which does not transform.
  std::vector<Port> PortsOf(const graph::Task& task);

  // A thread's share of one line.
  struct Part {
    Index line;
    // Among the `parts()` threads that have it.
    Index number;
    Value exists = kNoValue;
  };
  int64_t parts() const {
    return std::max<int64_t>(1, shaping.threads / shaping.lines);
  }

  // A thread has several only if it has each line to itself.
  std::vector<Part> Parts();

  // Calls `take` with the elements of `task` that make `part`: all at once, or
  // in a loop if the pass loops along its lines.
  void ForElementsOf(const graph::Task& task, const Part& part,
                     absl::FunctionRef<void(std::vector<Port>)> take);

  // The element of `task` on `line` and at the indices of `port`, which are
  // along `axes`.
  Point PointOf(const graph::Task& task, const Port& port,
                std::span<const int> axes, const Coordinates& line) const;

  // The first of one or two new accumulators for task `index`, which outlive
  // the pass's loop.
  int TakeAccumulators(int index);
  // Adds `value` to those of that task from `first` on, and returns their sum.
  Complex Accumulate(int index, int first, Complex value);

  // The sum of two terms of task `index`, or their maximum.
  Complex Combined(int index, Complex a, Complex b) {
    return Combine(builder, pass.tasks[index].reduction, a, b);
  }

  struct Result {
    // Their indices are along the local axes of the task.
    std::vector<Port> ports;
    int64_t lds_start = 0;
    // Of a total.
    int accumulator = 0;
  };

  const graph::Schedule& schedule;
  const graph::Pass& pass;
  const graph::Shaping& shaping;
  Builder builder;
  Indexer indexer;
  Arrays arrays;
  Lines lines;
  Evaluator evaluator;
  std::vector<Result> results;
  int64_t lds_bytes;
  // Where each thread has an element of LDS, for a reduction along lines.
  int64_t parts_start = 0;

 private:
  void LayOutLds();
  Complex ReadHeld(int node, const Point& point);

  const Requirements assumed_;
  Requirements found_;
  std::vector<Value> accumulators_;
};

}  // namespace morpho::codegen
