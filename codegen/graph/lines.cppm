// Where each line of a workgroup lies in the arrays of a pass.

module;

#include <cstdint>
#include <utility>

#include "absl/functional/function_ref.h"

export module morpho.codegen.graph.lines;

import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.codegen.graph.arrays;
import morpho.graph.planning.schedule;

export namespace morpho::codegen {

class Lines {
 public:
  // A workgroup has `count`. All else must outlive the object.
  Lines(const graph::Pass& pass, int64_t count, Builder& builder,
        Indexer& indexer, Arrays& arrays);

  // The workgroup's strand, and its number among those of that strand.
  const Index& strand() const { return strand_; }
  const Index& group() const { return group_; }

  // Calls `body` within the loop over the summed axes, if there are any.
  void Loop(absl::FunctionRef<void()> body);
  // Within that, whether this is its last turn.
  Value IsLastTurn();
  // And whether it has taken `turns` before this one.
  Value HasTaken(int64_t turns);
  const Index& turn() const { return turn_; }

  // The lines of the next turn or, if there is no loop, of the workgroup that
  // begins `groups` later; and whether there are any.
  std::pair<Lines, Value> Ahead(int64_t groups) const;

  struct Line {
    // Along each of the pass's axes. A line that is not there has those of one
    // that is.
    Coordinates at;
    // The same among the partial sums.
    Coordinates chunk;
    // Whether the pass has it, and whether it does in this turn.
    Value exists = kNoValue;
    Value has_term = kNoValue;
    // In a pass that overlaps and adds, the frame's number, though there be
    // none.
    Index frame = {};
  };
  // The first `padding` of the spare lines count as lines too.
  Line Find(const Index& line, int64_t padding = 0);
  // Whether the pass has `line` of this workgroup.
  Value Has(const Index& line);

 private:
  // A number that the kernel is given, for one of the roles of the lines.
  Index Given(int role, int64_t value) const;
  // Takes the index along an axis of `extent` off `number`, which ends with it
  // if it is the `last`.
  Index Take(Index& number, int axis, int64_t extent, bool last);
  // That of `line` among those of the pass, or of its run among the runs.
  Index NumberOf(const Index& line);

  // The index of `line` along `axis`, where its run has that `number`.
  Index InRun(const graph::LineAxis& axis, const Index& number,
              const Index& line, Line& found);

  // `index`, or zero unless it `exists`.
  Index Confined(const Index& index, Value exists, int64_t count);

  const graph::Pass& pass_;
  const int64_t count_;
  Builder& builder_;
  Indexer& indexer_;
  Arrays& arrays_;
  Index strand_;
  Index group_;
  Index turn_;
};

}  // namespace morpho::codegen
