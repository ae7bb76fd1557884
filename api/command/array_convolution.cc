module;

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

module morpho.command.array_convolution;

import morpho.api.text.array_problems;
import morpho.api.translation;
import morpho.command.array_files;
import morpho.command.npy;
import morpho.plan;
import morpho.runtime;

namespace morpho::command {

absl::Status ConvolveFiles(const std::string& signal, const std::string& filter,
                           const std::string& output,
                           ConvolutionProblem problem) {
  MORPHO_ASSIGN_OR_RETURN(const LoadedArray first, LoadArray(signal));
  MORPHO_ASSIGN_OR_RETURN(const LoadedArray second, LoadArray(filter));
  if (first.shape.size() != second.shape.size()) {
    return Invalid(signal, " has ", first.shape.size(), " axes and ", filter,
                   " has ", second.shape.size(), "; they must have as many");
  }
  const bool single = first.is_single() && second.is_single();
  const bool complex = first.kind == 'c' || second.kind == 'c';
  MORPHO_ASSIGN_OR_RETURN(problem.axes,
                          api::AxesOf(first.shape, std::move(problem.axes)));
  problem.shape = first.shape;
  problem.filter_shape = second.shape;
  problem.precision = single ? Precision::kF32 : Precision::kF64;
  problem.domain = complex ? Domain::kComplex : Domain::kReal;
  problem.input_strides = StridesOf(first);
  problem.filter_strides = StridesOf(second);
  const int element_bytes = (single ? 4 : 8) * (complex ? 2 : 1);
  const int64_t first_tap = api::KeepMiddleFilters(problem);
  MORPHO_ASSIGN_OR_RETURN(const std::vector<int64_t> shape,
                          api::OutputShapeOf(problem));
  if (std::ranges::count(shape, 0) > 0)
    return runtime::ReplaceFile(output, {NpyHeader(shape, single, complex)});

  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, DeviceOrSimulator());
  // Planning refuses a shape whose size would overflow.
  problem.compile_on_first_use = true;
  MORPHO_ASSIGN_OR_RETURN(const Convolution convolution,
                          Convolution::Create(problem));
  const int64_t bytes = plan::Product(shape) * element_bytes;
  MORPHO_RETURN_IF_ERROR(CheckResultSize(bytes));
  MORPHO_ASSIGN_OR_RETURN(
      const runtime::Memory input,
      ToDevice(*device, ToFloatingPoint(first, single, complex)));
  MORPHO_ASSIGN_OR_RETURN(
      const runtime::Memory taps,
      ToDevice(*device, ToFloatingPoint(second, single, complex)));
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory spectrum,
                          device->Allocate(convolution.spectrum_bytes()));
  MORPHO_RETURN_IF_ERROR(convolution.PrepareFilter(
      taps.get() + first_tap * element_bytes, spectrum.get()));
  MORPHO_ASSIGN_OR_RETURN(
      const std::string numbers, ResultOf(*device, bytes, [&](void* result) {
        return convolution.Execute(input.get(), spectrum.get(), result);
      }));
  return runtime::ReplaceFile(output,
                              {NpyHeader(shape, single, complex), numbers});
}

}  // namespace morpho::command
