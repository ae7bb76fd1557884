// The cost model's counts against the simulator's, over seeded random plans.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.codegen;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.sim.interpreter;
import morpho.test.fused_trials;
import morpho.test.random_trials;
import morpho.test.trial;

namespace morpho::test {
namespace {

constexpr int kTrials = 200;
constexpr double kArithmeticTolerance = 0.15;

// One pass, as the model counted it and as the simulator ran it.
struct Sample {
  std::string name;
  plan::Kernel kernel;
  plan::Counts counts;
  // Of its whole launch.
  int lds_bytes = 0;
  runtime::Tally tally = {};
  // The end of the LDS that it touched.
  int64_t lds_reach = 0;

  bool reads_agree() const {
    return std::llround(counts.serial.table_reads) == tally.table_reads;
  }
  bool arithmetic_agrees() const {
    const auto simulated = static_cast<double>(tally.float_operations);
    return std::abs(counts.serial.floats - simulated) <=
           kArithmeticTolerance * simulated;
  }
};

std::vector<Sample> SamplesOf(Trial trial) {
  std::vector<Sample> samples;
  // A convolution runs two plans.
  size_t first = 0;
  trial.edit_plan = [&, edit = trial.edit_plan](assign::Plan& plan,
                                                const plan::Target& target) {
    if (edit) edit(plan, target);
    first = samples.size();
    for (const codegen::Entry& entry : runtime::GenerateEntries(plan, target)) {
      for (size_t count = entry.passes.size(); count > 0; --count) {
        const assign::PlannedPass& pass = plan.passes[samples.size() - first];
        samples.push_back({plan::ShapeWord(pass.kernel) + " for " + target.name,
                           pass.kernel, pass.shape.counts, entry.lds_bytes()});
      }
    }
  };
  trial.observer = [&](const runtime::Access& access) {
    Sample& sample = samples[first + access.arguments.pass];
    sample.tally = access.tally;
    if (access.instruction.space == codegen::kLds)
      sample.lds_reach = std::max(
          sample.lds_reach, std::ranges::max(access.offsets) + access.bytes);
  };
  ABSL_EXPECT_OK(Run(trial));
  return samples;
}

// Whether `kernel` is butterflies and twiddles on complex numbers, so that the
// generator has no zero to fold and no result to drop.
bool FoldsNothing(const plan::Kernel& kernel) {
  for (const plan::Side side : plan::kSides) {
    const plan::Access& access = kernel.accesses[side];
    if (access.encoding.format == plan::Format::kReal ||
        !access.guards.empty() || !access.edge_axes.empty() ||
        !access.products.empty())
      return false;
  }
  return absl::c_none_of(kernel.steps, [&](const plan::Step& step) {
    // In a last round that only some threads take, a digit can be constant.
    const int64_t count = kernel.Count(step.threaded);
    return step.regroups() || step.Find<plan::FilterProduct>() != nullptr ||
           (count > kernel.threads && count % kernel.threads != 0 &&
            !kernel.loops.empty());
  });
}

// The generator folds whatever its ranges prove to be zero or unused, which the
// model only estimates. So where it can, only most passes and the sums must
// agree.
void ExpectAgreement(absl::FunctionRef<Trial(uint64_t)> make) {
  if (Gpu() != nullptr) GTEST_SKIP() << "only the simulator counts";
  std::vector<std::vector<Sample>> trials(kTrials);
  ParallelFor(kTrials,
              [&](int64_t seed) { trials[seed] = SamplesOf(make(seed)); });
  double passes = 0;
  double plain = 0;
  double reads_agree = 0;
  double arithmetic_agrees = 0;
  plan::Instructions modelled;
  plan::Instructions simulated;
  for (const std::vector<Sample>& samples : trials) {
    for (const Sample& sample : samples) {
      SCOPED_TRACE(sample.name);
      EXPECT_EQ(sample.counts.barriers, sample.tally.barriers);
      EXPECT_EQ(sample.counts.lds_bytes, sample.lds_bytes);
      EXPECT_LE(sample.lds_reach, sample.kernel.lds.bytes);
      if (FoldsNothing(sample.kernel)) {
        ++plain;
        EXPECT_EQ(sample.counts.serial.table_reads, sample.tally.table_reads);
        EXPECT_TRUE(sample.arithmetic_agrees())
            << sample.counts.serial.floats << " for "
            << sample.tally.float_operations;
      }
      ++passes;
      reads_agree += sample.reads_agree();
      arithmetic_agrees += sample.arithmetic_agrees();
      modelled.floats += sample.counts.serial.floats;
      modelled.table_reads += sample.counts.serial.table_reads;
      simulated.floats += static_cast<double>(sample.tally.float_operations);
      simulated.table_reads += static_cast<double>(sample.tally.table_reads);
    }
  }
  absl::PrintF(
      "%g passes, %g with nothing to fold; reads equal in %g, arithmetic near "
      "in %g; model / simulator: reads %.3f, arithmetic %.3f\n",
      passes, plain, reads_agree, arithmetic_agrees,
      modelled.table_reads / simulated.table_reads,
      modelled.floats / simulated.floats);
  EXPECT_GE(reads_agree / passes, 0.85);
  EXPECT_NEAR(modelled.table_reads / simulated.table_reads, 1, 0.05);
  EXPECT_NEAR(modelled.floats / simulated.floats, 1, kArithmeticTolerance);
}

TEST(CostModelTest, CountsPlainTransformsAsTheSimulatorDoes) {
  ExpectAgreement([](uint64_t seed) { return RandomTrial(seed); });
}

TEST(CostModelTest, CountsFusedOperationsAsTheSimulatorDoes) {
  for (const Family family : {Family::kPadded, Family::kTyped,
                              Family::kTrigonometric, Family::kConvolution})
    ExpectAgreement([&](uint64_t seed) { return RandomTrial(family, seed); });
}

}  // namespace
}  // namespace morpho::test
