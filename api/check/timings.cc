module;

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.check.timings;

import morpho.api.translation;
import morpho.check.vendor;
import morpho.plan;

namespace morpho::check {
namespace {

constexpr int kSamples = 5;

absl::StatusOr<Finding> Time(runtime::Device& device, const Problem& problem) {
  MORPHO_ASSIGN_OR_RETURN(const Plan plan, Plan::Create(problem));
  Finding finding;
  {
    MORPHO_ASSIGN_OR_RETURN(const Trial trial,
                            Trial::Create(device, ArraysOf(problem)));
    MORPHO_RETURN_IF_ERROR(trial.Execute(plan));
    MORPHO_ASSIGN_OR_RETURN(finding, trial.Judge());
  }
  if (!finding.passes()) return finding;
  MORPHO_ASSIGN_OR_RETURN(
      runtime::Testbed bed,
      runtime::Testbed::Create(device, api::Canonical(problem).value(), 0));
  const void* const input = bed.arguments().input[0];
  void* const output = bed.arguments().output[0];
  const int64_t bytes = plan::Product(problem.shape) *
                        api::ElementBytes(problem, plan::Side::kInput);
  MORPHO_ASSIGN_OR_RETURN(const double own, bed.Seconds(kSamples, [&] {
    return plan.Execute(input, output);
  }));
  MORPHO_ASSIGN_OR_RETURN(const double copy, bed.Seconds(kSamples, [&] {
    return device.Copy(output, input, bytes, nullptr);
  }));
  const auto theirs = PlanWithVendor(problem, device, bed.arguments());
  const absl::StatusOr<double> vendor =
      theirs.ok() ? bed.Seconds(kSamples, std::bind_front(*theirs, nullptr))
                  : theirs.status();
  finding.remark = absl::StrFormat(
      "Morpho %.0f us, a copy %.0f us, %s %s", 1e6 * own, 1e6 * copy,
      VendorName(device),
      vendor.ok() ? absl::StrFormat("%.0f us", 1e6 * *vendor)
                  : absl::StrCat("not timed: ", vendor.status().message()));
  return finding;
}

}  // namespace

std::vector<Check> Timings(runtime::Device& device, bool quick) {
  // 512 MiB outgrows every cache, but a small card has no room for it.
  const int64_t elements =
      quick ? 1 << 21
            : std::clamp<int64_t>(2 * device.target().cache_bytes, 1 << 24,
                                  1 << 26);
  std::vector<Check> checks;
  for (std::vector<int64_t> shape : {std::vector<int64_t>{1024},
                                     {1009},
                                     {1 << 16},
                                     {512, 512},
                                     {128, 128, 128}}) {
    shape.insert(shape.begin(), elements / plan::Product(shape));
    Problem problem = {.shape = shape,
                       .axes = std::vector<int>(shape.size() - 1)};
    std::iota(problem.axes.begin(), problem.axes.end(), 1);
    checks.push_back(
        {absl::StrCat("timing: f32 ", absl::StrJoin(shape, "x")),
         [problem, &device] { return Time(device, problem); },
         device.is_simulated() ? "the simulator's times mean nothing" : ""});
  }
  return checks;
}

}  // namespace morpho::check
