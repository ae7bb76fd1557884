// Counts what a kernel does, for the cost model.

module;

#include <cstdint>
#include <vector>

export module morpho.plan.cost.counter;

import morpho.plan.cost;
import morpho.plan.cost.step_counts;
import morpho.plan.kernel;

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

  // The launch, with the threads, `split_exchange` and `keeps_factors` that the
  // kernel has now.
  Counts Count() const;

 private:
  // How many of the `rounds` of a thread in `step` have to get `factors` anew.
  int64_t Fetches(const Step& step, const Factors& factors, int64_t rounds,
                  bool in_twos) const;

  Kernel& kernel_;
  const Route& route_;
  const Target& target_;
  std::vector<StepCounts> steps_;
  int64_t line_elements_ = 1;
  int64_t lines_ = 1;
  // What does not depend on the threads.
  Counts shared_;
};

// The barriers of `kernel`. Before its LDS is laid out, the fewest that it can
// have.
int BarriersOf(const Kernel& kernel);

}  // namespace morpho::plan
