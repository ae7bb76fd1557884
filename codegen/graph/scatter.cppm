// The atomics of a task that scatters.

export module morpho.codegen.graph.scatter;

import morpho.codegen.generate.butterfly;
import morpho.codegen.graph.arrays;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.graph.planning.schedule;

export namespace morpho::codegen {

// Successive terms of a thread that are known to have one index share an
// atomic.
class Scatterer {
 public:
  // All must outlive it.
  Scatterer(const graph::Schedule& schedule, const graph::Task& task,
            Builder& builder, Indexer& indexer, Arrays& arrays)
      : schedule_(schedule),
        task_(task),
        builder_(builder),
        indexer_(indexer),
        arrays_(arrays) {}

  // Takes an `element` of the task's node, if it `exists`.
  void Add(Value exists, Complex element);

  // Ends the terms.
  void Flush();

 private:
  const graph::Schedule& schedule_;
  const graph::Task& task_;
  Builder& builder_;
  Indexer& indexer_;
  Arrays& arrays_;
  // Those that wait, and their index.
  Value term_ = kNoValue;
  Value index_ = kNoValue;
};

}  // namespace morpho::codegen
