// Groups a sequence of stages into the steps of a kernel.

module;

#include <cstdint>
#include <vector>

export module morpho.plan.kernel.step_writer;

import morpho.plan.kernel;

export namespace morpho::plan {

// Appends steps to a kernel while tracking which digits its tile has.
class StepWriter {
 public:
  // `tile` is as loaded. Digits share a step while they take at most
  // `merge_limit` values together. `kernel` must outlive the writer.
  StepWriter(Kernel& kernel, Digits tile, int64_t merge_limit);

  // Makes `digit` a held digit of the current step, or of a new one.
  void Hold(int digit);

  // Adds a butterfly or a product to the current step, or to a new one if that
  // has to regroup the tile first.
  void Add(Stage stage);

  // Regroups the tile's digits at the start of the next step, or at the end of
  // the current one. `stage` has a RegroupingOf() that side.
  void Open(const Stage& stage);
  void Close(const Stage& stage);

  // Adds a step that is all of `untangle`; or if that is joined and backward,
  // ends the step with it.
  void AddStep(const Untangle& untangle);

  // Adds a step that only moves the tile, which lets threads take it in the
  // order of global memory.
  void AddCopyStep();

  // The digits that the tile has now.
  const Digits& tile() const { return tile_; }

  // Orders every step's threaded digits, and returns the tile as stored.
  Digits Finish();

 private:
  void BeginStep();
  void Replace(const Digits& removed, const Digits& added);

  Kernel& kernel_;
  Digits tile_;
  int64_t merge_limit_;
  // Expansions that wait for the next step.
  std::vector<Stage> opening_;
  // Whether the current step can hold no further digit.
  bool closed_ = true;
};

}  // namespace morpho::plan
