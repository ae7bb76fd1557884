// `morpho convolve`: SciPy's fftconvolve, from files to a file.
module;

#include <string>

#include "absl/status/status.h"
#include "morpho/convolution.h"

export module morpho.command.array_convolution;

export namespace morpho::command {

// Convolves the .npy files `signal` and `filter` into `output`, which a failure
// leaves as it was. `problem` has what the arrays do not tell.
absl::Status ConvolveFiles(const std::string& signal, const std::string& filter,
                           const std::string& output,
                           ConvolutionProblem problem);

}  // namespace morpho::command
