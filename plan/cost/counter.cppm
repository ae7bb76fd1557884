// Counts what a kernel does, for the cost model.

module;

#include <cstdint>
#include <vector>

export module morpho.plan.cost.counter;

import morpho.plan.cost;
import morpho.plan.kernel;
import morpho.plan.target;
import morpho.plan.tree.route;

export namespace morpho::plan {

// The counts of one kernel, kept apart by what they depend on, so that trying
// another number of lines or threads is cheap.
class Counter {
 public:
  // `kernel` is lowered from `route`. All three must outlive the object.
  Counter(Kernel& kernel, const Route& route, const Target& target);

  // Gives the kernel's workgroups `lines` lines.
  void SetLines(int64_t lines);

  // The complex elements of the tile at its largest.
  int64_t tile_elements() const { return lines_ * line_elements_; }

  // The sizes of workgroup that divide some step's work evenly.
  std::vector<int> ThreadCounts() const;

  // Whether Kernel::keeps_factors makes a difference.
  bool has_factors_to_keep() const;

  // The launch with `threads` threads to a workgroup.
  Counts CountsWith(int threads, bool split_exchange, bool keeps_factors) const;

 private:
  struct Factors {
    double count = 0;
    double float_operations = 0;
    double table_elements = 0;
  };

  // What one thread does in one round of a step.
  struct StepCounts {
    // The rounds of all threads together, for each line.
    int64_t count = 1;
    int64_t elements = 1;
    double float_operations = 0;
    double other_operations = 0;
    double lds_elements = 0;
    // The registers that a butterfly's sums take.
    int64_t extra_registers = 0;
    // Whether each element has an address of its own.
    bool scattered = false;
    // What it takes to get the factors of its products, and of those the ones
    // that an earlier step had too.
    Factors factors;
    Factors repeated;
    // The factors come round again after this many threads, times the lines if
    // `period_has_lines`.
    int64_t period = 1;
    bool period_has_lines = false;
  };

  class StepCounter;

  Kernel& kernel_;
  const Route& route_;
  const Target& target_;
  std::vector<StepCounts> rounds_;
  int64_t line_elements_ = 1;
  int64_t lines_ = 1;
  // What does not depend on the threads.
  Counts shared_;
};

}  // namespace morpho::plan
