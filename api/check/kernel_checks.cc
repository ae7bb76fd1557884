module;

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"
#include "morpho/group.h"

module morpho.check.kernel_checks;

import morpho.api.translation;
import morpho.check.nufft_checks;
import morpho.check.reference;
import morpho.check.separable;
import morpho.plan;

namespace morpho::check {
namespace {

using Lengths = std::vector<int64_t>;

// Enough elements to fill a large GPU several times over, or just a few
// workgroups.
constexpr int64_t kElements = 1 << 22;
constexpr int64_t kQuickElements = 1 << 13;

absl::StatusOr<Finding> TryTransform(runtime::Device& device,
                                     const Problem& problem) {
  MORPHO_ASSIGN_OR_RETURN(const Plan plan, Plan::Create(problem));
  MORPHO_ASSIGN_OR_RETURN(
      const Trial trial,
      Trial::Create(device, ArraysOf(problem), problem.in_place));
  MORPHO_RETURN_IF_ERROR(trial.Execute(plan));
  MORPHO_ASSIGN_OR_RETURN(Finding finding, trial.Judge());
  if (!finding.passes()) finding.remark = plan.Describe();
  return finding;
}

absl::StatusOr<Finding> TryConvolution(runtime::Device& device,
                                       const ConvolutionProblem& problem) {
  MORPHO_ASSIGN_OR_RETURN(const Convolution convolution,
                          Convolution::Create(problem));
  const plan::Scalar scalar = api::ConvolutionOf(problem).value().signal.scalar;
  const bool complex = problem.domain == Domain::kComplex;
  const Separable signal = RandomSeparable(problem.shape, scalar, complex, 1);
  const Separable filter =
      RandomSeparable(problem.filter_shape, scalar, complex, 2);
  Separable result = signal;
  const Lengths shape = convolution.output_shape();
  for (size_t axis = 0; axis < shape.size(); ++axis)
    result.factors[axis] =
        Convolved(signal.factors[axis], filter.factors[axis], shape[axis]);
  MORPHO_ASSIGN_OR_RETURN(const Trial trial,
                          Trial::Create(device, {signal, result}));
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory taps, Upload(device, filter));
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory spectrum,
                          device.Allocate(convolution.spectrum_bytes()));
  MORPHO_RETURN_IF_ERROR(convolution.PrepareFilter(taps.get(), spectrum.get()));
  MORPHO_RETURN_IF_ERROR(
      convolution.Execute(trial.input(), spectrum.get(), trial.output()));
  return trial.Judge();
}

// Runs a packed batch of rows as a group of two members.
absl::StatusOr<Finding> TryGroup(runtime::Device& device, const Problem& rows) {
  const int64_t first = rows.shape[0] / 3;
  MORPHO_ASSIGN_OR_RETURN(
      const Group group,
      Group::Create(
          {{{rows.shape[1], first}, {rows.shape[1], rows.shape[0] - first}},
           rows.precision,
           rows.domain,
           rows.direction}));
  MORPHO_ASSIGN_OR_RETURN(const Trial trial,
                          Trial::Create(device, ArraysOf(rows)));
  MORPHO_RETURN_IF_ERROR(group.Execute(trial.input(), trial.output()));
  return trial.Judge();
}

// Plans as if the device had so little LDS and cache that a small array is
// swept through it, in `sweeps` sweeps.
absl::StatusOr<Finding> TrySweep(runtime::Device& device,
                                 const Problem& problem, size_t sweeps,
                                 plan::Launching launching) {
  constexpr double kAnyCost = 9;
  plan::Target small = device.target();
  small.group_lds_bytes = 4 << 10;
  small.cache_bytes = 1 << 20;
  small.relays = launching == plan::Launching::kRelay;
  for (assign::Plan& plan :
       assign::Plans(api::Canonical(problem).value(), small,
                     assign::Strategy::kBalance, kAnyCost)) {
    if (plan.sweeps.size() != sweeps ||
        !plan.passes.front().route.caching.cached.output ||
        plan.sweeps.front().launching != launching)
      continue;
    const runtime::Executable executable(device,
                                         graph::ScheduleOf(std::move(plan)));
    MORPHO_ASSIGN_OR_RETURN(
        const Trial trial,
        Trial::Create(device, ArraysOf(problem), problem.in_place));
    MORPHO_RETURN_IF_ERROR(executable.Execute(
        {.input = {trial.input()}, .output = {trial.output()}}));
    return trial.Judge();
  }
  return absl::InternalError("the planner has no such sweep");
}

class Catalogue {
 public:
  Catalogue(runtime::Device& device, bool quick)
      : device_(device), quick_(quick) {}

  std::vector<Check> All() && {
    for (const Precision precision : {Precision::kF32, Precision::kF64}) {
      precision_ = precision;
      AddComplex();
      AddReal();
      AddFused();
      AddGroups();
    }
    for (const Precision precision : {Precision::kF16, Precision::kBf16}) {
      precision_ = precision;
      Add("one pass", Batch({360}));
      Add("real, several passes", Batch({40000}, Domain::kReal));
    }
    precision_ = Precision::kF32;
    AddSweeps();
    return std::move(checks_);
  }

 private:
  // The batch is odd, so that the last workgroup is not full.
  Problem Batch(Lengths lengths, Domain domain = Domain::kComplex,
                Direction direction = Direction::kForward) const {
    const int64_t batch =
        (quick_ ? kQuickElements : kElements) / plan::Product(lengths) | 1;
    lengths.insert(lengths.begin(), batch);
    std::vector<int> axes(lengths.size() - 1);
    std::iota(axes.begin(), axes.end(), 1);
    return {.shape = lengths,
            .axes = axes,
            .precision = precision_,
            .domain = domain,
            .direction = direction};
  }

  std::string Name(std::string_view family, const Lengths& shape) const {
    constexpr std::string_view kPrecisions[] = {"f32", "f64", "f16", "bf16"};
    return absl::StrCat(family, ": ", kPrecisions[static_cast<int>(precision_)],
                        " ", absl::StrJoin(shape, "x"));
  }

  void Add(std::string_view family, const Problem& problem) {
    checks_.push_back(
        {Name(family, problem.shape), [problem, device = &device_] {
           return TryTransform(*device, problem);
         }});
  }

  void AddConvolution(std::string_view family, const Problem& signal,
                      Lengths filter, ConvolutionMode mode) {
    filter.insert(filter.begin(), 1);
    const ConvolutionProblem problem = {.shape = signal.shape,
                                        .axes = signal.axes,
                                        .filter_shape = filter,
                                        .mode = mode,
                                        .precision = precision_,
                                        .domain = signal.domain};
    checks_.push_back(
        {Name(family, problem.shape), [problem, device = &device_] {
           return TryConvolution(*device, problem);
         }});
  }

  void AddComplex() {
    for (const int64_t length : {8, 1024, 3000, 29 * 31, 16384})
      Add("butterflies", Batch({length}));
    for (const int64_t length : {127, 1009, 1234, 2039})
      Add("Rader or Bluestein", Batch({length}));
    Add("several passes", Batch({quick_ ? 1 << 16 : 1 << 20}, Domain::kComplex,
                                Direction::kInverse));
    Add("Bluestein in passes", Batch({quick_ ? 16411 : 100003}));
    if (!quick_) Add("spectrum made on the device", Batch({262147}));
    Add("2D", Batch({96, 100}));
    Problem volume = Batch({36, 40, 42});
    volume.in_place = true;
    volume.scale = -0.25;
    Add("3D, in place", volume);
    Problem columns = Batch({210});
    columns.input = {.strides = {1, columns.shape[0] + 3}, .planar = true};
    columns.output.planar = true;
    Add("planar columns", columns);
  }

  void AddReal() {
    for (const Lengths& lengths : {Lengths{400}, {105}, {1 << 16}, {60, 75}}) {
      Add("real", Batch(lengths, Domain::kReal));
      Add("real inverse", Batch(lengths, Domain::kReal, Direction::kInverse));
    }
    Problem padded = Batch({48, 64}, Domain::kReal);
    padded.in_place = true;
    padded.input.strides = {48 * 66, 66, 1};
    Add("real, in place", padded);
  }

  void AddFused() {
    Problem cropped = Batch({64, 96});
    cropped.input.shape = {cropped.shape[0], 50, 60};
    cropped.output.shape = {cropped.shape[0], 20, 96};
    cropped.measure = Measure::kMagnitude;
    Add("padding, cropping and magnitude", cropped);
    Problem frames = Batch({400}, Domain::kReal);
    frames.input_type = InputType::kInt16;
    frames.measure = Measure::kPower;
    for (int index = 0; index < 400; ++index)
      frames.window.push_back(1 + index % 7);
    Add("integers, window and power", frames);
    for (int basis = 0; basis <= static_cast<int>(Basis::kDst4); ++basis) {
      Problem problem = Batch({60 + basis}, Domain::kReal);
      problem.bases = {static_cast<Basis>(basis)};
      Add(absl::StrCat(basis < 4 ? "DCT " : "DST ", 1 + basis % 4), problem);
    }
    AddConvolution("circular convolution", Batch({512}), {512},
                   ConvolutionMode::kCircular);
    AddConvolution("long real convolution", Batch({50000}, Domain::kReal), {33},
                   ConvolutionMode::kFull);
    AddConvolution("2D convolution", Batch({70, 90}, Domain::kReal), {9, 11},
                   ConvolutionMode::kFull);
  }

  void AddGroups() {
    for (Problem rows : {Batch({1234}), Batch({300}, Domain::kReal),
                         Batch({300}, Domain::kReal, Direction::kInverse),
                         Batch({77}, Domain::kReal)}) {
      // A larger member would get kernels of its own.
      rows.shape[0] = rows.shape[0] / 4 | 1;
      checks_.push_back(
          {Name(rows.direction == Direction::kForward ? "group"
                                                      : "group, inverse",
                rows.shape),
           [rows, device = &device_] { return TryGroup(*device, rows); }});
    }
  }

  void AddSweeps() {
    const Problem items = {.shape = {23, 6000}, .axes = {1}, .in_place = true};
    const Problem planes = {.shape = {2, 7, 128, 120}, .axes = {1, 2, 3}};
    using enum plan::Launching;
    for (const auto& [launching, name] : {std::pair(kSeparate, "slabs"),
                                          {kPipeline, "pipeline"},
                                          {kRelay, "relay"}}) {
      if (launching == kRelay && !device_.target().relays) continue;
      for (const size_t sweeps : {1, 2}) {
        const Problem& problem = sweeps == 1 ? items : planes;
        checks_.push_back(
            {Name(absl::StrCat(name, sweeps == 1 ? " by items" : " by planes"),
                  problem.shape),
             [=, device = &device_] {
               return TrySweep(*device, problem, sweeps, launching);
             }});
      }
    }
    if (quick_ || device_.is_simulated()) return;
    constexpr int64_t kItemBytes = 8 << 16;
    const auto count = static_cast<int64_t>(
        std::bit_ceil<uint64_t>(2 * device_.target().cache_bytes / kItemBytes));
    Add("twice the cache", {.shape = {count, 1 << 16}, .axes = {1}});
    Add("twice the cache, 3D", {.shape = {count, 256, 256}, .axes = {0, 1, 2}});
  }

  runtime::Device& device_;
  const bool quick_;
  Precision precision_ = Precision::kF32;
  std::vector<Check> checks_;
};

}  // namespace

std::vector<Check> KernelChecks(runtime::Device& device, bool quick) {
  std::vector<Check> checks = Catalogue(device, quick).All();
  absl::c_move(NufftChecks(device, quick), std::back_inserter(checks));
  return checks;
}

}  // namespace morpho::check
