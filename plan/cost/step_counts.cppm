// Counts what one thread does in one round of a step. The tests hold these
// counts to those of the simulator.

module;

#include <array>
#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"

export module morpho.plan.cost.step_counts;

import morpho.plan.kernel;

export namespace morpho::plan {

// The factors of a product that come from one table.
struct Factors {
  // What tells this table from another.
  std::array<int64_t, 3> table = {};
  // For each digit that picks a factor, those of its values that matter.
  struct Dependence {
    int digit = 0;
    Progression values;

    bool operator==(const Dependence&) const = default;
  };
  absl::InlinedVector<Dependence, 4> dependences;
  // What it takes to get them, and the complex numbers that they then are.
  double reads = 1;
  double float_operations = 0;
  double count = 1;
  // Of one read, as a share of an element.
  double read_size = 1;
  // Whether indices that differ by a constant share them.
  bool shift = false;
  // The same thread had them in an earlier step, if a workgroup has at most
  // this many lines.
  int64_t repeated_lines = 0;
};

struct StepCounts {
  // The rounds of all threads together, for each line.
  int64_t rounds = 1;
  int64_t elements = 1;
  double float_operations = 0;
  double other_operations = 0;
  double lds_elements = 0;
  // The registers that a butterfly's sums take.
  int64_t extra_registers = 0;
  // Whether each element has an address of its own.
  bool scattered = false;
  std::vector<Factors> factors;
};

// For each step of `kernel`, which has one line.
std::vector<StepCounts> CountSteps(const Kernel& kernel);

}  // namespace morpho::plan
