// Runs one transform between guards, and compares it with FFTW.

module;

#include <functional>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.test.trial;

export import morpho.test.reference;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.sim.interpreter;

export namespace morpho::test {

struct Trial {
  plan::Description description;
  bool backward = false;
  double scale = 1;
  assign::Strategy strategy = assign::Strategy::kBalance;
  bool misaligned = false;
  // What is simulated. If MORPHO_DEVICE names a GPU, the trial runs there, with
  // no more LDS and cache than this has.
  plan::Target target = *plan::FindTarget("gfx942");
  // If set, these change the random input and the chosen plan.
  std::function<void(std::vector<Number>&)> edit_input = {};
  std::function<void(assign::Plan&, const plan::Target&)> edit_plan = {};
  // If set, is shown what the simulator does.
  runtime::Observer observer = {};
  // If set, `description` is that of its signal, and the filter's runs first.
  struct Filtering {
    plan::Convolution convolution;
    plan::ConvolutionTransforms transforms;
  };
  std::optional<Filtering> filtering = {};
};

// `trial` as `convolution`, from plan::Complete(), at `padding`.
Trial Convolving(Trial trial, const plan::Convolution& convolution,
                 const plan::Padding& padding);

struct Outcome {
  std::vector<Number> actual;
  std::vector<Number> expected;
  // The mean square of the whole result, of which `expected` may be a part.
  long double mean_square = 0;

  // The relative L2 error.
  double error() const;
};

// The GPU that MORPHO_DEVICE names; null if it names none.
runtime::Device* Gpu();

// An error if the trial cannot be planned or run, if it touches what is not its
// own, or, in the simulator, if its plan is unsound.
absl::StatusOr<Outcome> Run(const Trial& trial);

// The relative L2 error that is allowed for `description`.
double ErrorBound(const plan::Description& description);

// Runs `trials` on all cores. An error describes those that fail or exceed
// their bound. Prints the largest error in each precision.
absl::Status Check(const std::vector<Trial>& trials);

}  // namespace morpho::test
