// Shapes that change must share their kernels.

#include <cstdint>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "gtest/gtest.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"

import morpho.api.cpp.planning;
import morpho.plan;
import morpho.runtime;

namespace morpho::test {
namespace {

constexpr int kExtents = 200;

class SizeClassTest : public testing::TestWithParam<const char*> {
 protected:
  std::string SourceOf(const api::Request& request) const {
    return runtime::SourceOf(api::PlanFor(request, target).value(), target);
  }

  std::string SourceOf(const Problem& problem) const {
    return SourceOf(api::RequestOf(problem, target).value());
  }

  // The sets of kernels that the extents from `first` on compile.
  size_t Count(int64_t first, absl::FunctionRef<Problem(int64_t)> make,
               int step = 1) const {
    std::set<std::string> sources;
    for (int64_t extent = first; extent < first + kExtents; extent += step)
      sources.insert(SourceOf(make(extent)));
    return sources.size();
  }

  const plan::Target target = plan::FindTarget(GetParam()).value();
};

TEST_P(SizeClassTest, ClipsOfAGrowingLength) {
  const auto clips = [](int64_t samples) {
    return Problem{.shape = {16, (samples - 400) / 160 + 1, 400},
                   .axes = {2},
                   .domain = Domain::kReal,
                   .input = {.strides = {samples, 160, 1}},
                   .window = std::vector<double>(400, 0.5),
                   .measure = Measure::kPower};
  };
  for (const int64_t first : {401, 16000, 480000})
    EXPECT_LE(Count(first, clips), 4) << first;
  EXPECT_LE(Count(1, [&](int64_t frames) { return clips(240 + 160 * frames); }),
            4);
}

TEST_P(SizeClassTest, Columns) {
  for (const int64_t first : {1, 1000, 65500}) {
    EXPECT_LE(Count(first,
                    [](int64_t b) {
                      return Problem{.shape = {1024, b}, .axes = {0}};
                    }),
              4)
        << first;
    EXPECT_LE(Count(first,
                    [](int64_t b) {
                      return Problem{.shape = {1024, b},
                                     .axes = {0},
                                     .output = {.strides = {1, 1024}}};
                    }),
              4)
        << first;
  }
}

TEST_P(SizeClassTest, AMiddleAxis) {
  for (const int64_t first : {1, 1000, 8100})
    EXPECT_LE(Count(first,
                    [](int64_t c) {
                      return Problem{.shape = {8, 256, c}, .axes = {1}};
                    }),
              4)
        << first;
}

TEST_P(SizeClassTest, APaddedInput) {
  for (const Domain domain : {Domain::kComplex, Domain::kReal}) {
    for (const int64_t first : {1, 1950}) {
      EXPECT_LE(Count(first,
                      [&](int64_t n) {
                        return Problem{.shape = {32, 4096},
                                       .axes = {1},
                                       .domain = domain,
                                       .input = {.shape = {32, n}}};
                      }),
                4)
          << first;
    }
  }
}

TEST_P(SizeClassTest, CentredModesOfSeveralPasses) {
  EXPECT_LE(Count(
                2100,
                [](int64_t n) {
                  return Problem{.shape = {3, 4096, 4096},
                                 .axes = {1, 2},
                                 .output = {.shape = {3, n, n},
                                            .first = {0, -n / 2, -n / 2}}};
                },
                /*step=*/13),
            2);
}

TEST_P(SizeClassTest, ACausalConvolution) {
  for (const Domain domain : {Domain::kComplex, Domain::kReal}) {
    std::set<std::string> sources;
    for (int64_t n = 1000; n < 1000 + kExtents; ++n) {
      const ConvolutionProblem problem = {.shape = {8, 64, n},
                                          .axes = {2},
                                          .filter_shape = {1, 64, n},
                                          .mode = ConvolutionMode::kCausal,
                                          .domain = domain};
      const api::ConvolutionParts parts =
          api::PartsOf(api::RequestOf(problem, target).value(), target).value();
      sources.insert({SourceOf(parts.signal), SourceOf(parts.filter)});
    }
    EXPECT_LE(sources.size(), 4);
  }
}

TEST_P(SizeClassTest, APackedBatch) {
  for (const std::vector<int64_t>& lengths :
       std::vector<std::vector<int64_t>>{{16},
                                         {1000},
                                         {1009},
                                         {4096},
                                         {65536},
                                         {64, 64},
                                         {256, 256},
                                         {96, 96, 96}}) {
    for (const Domain domain : {Domain::kComplex, Domain::kReal}) {
      Problem problem = {.shape = lengths,
                         .axes = std::vector<int>(lengths.size()),
                         .domain = domain};
      problem.shape.insert(problem.shape.begin(), 1);
      std::iota(problem.axes.begin(), problem.axes.end(), 1);
      std::set<std::string> sources;
      for (int64_t& batch = problem.shape.front(); batch <= 1000000;
           batch += 1 + batch / 2)
        sources.insert(SourceOf(problem));
      EXPECT_LE(sources.size(), 5) << testing::PrintToString(lengths);
    }
  }
}

TEST_P(SizeClassTest, TheCopiesOfBricks) {
  std::set<std::string> sources;
  for (int64_t rows = 100; rows < 100 + kExtents; ++rows) {
    const plan::Problem copy =
        plan::MakeProblem({.shape = {1, rows, 77},
                           .axes = {0},
                           .strides = {.input = {0, 3 * rows, 1}}})
            .value();
    sources.insert(SourceOf(api::Request{copy, {}, {}}));
  }
  EXPECT_LE(sources.size(), 2);
}

INSTANTIATE_TEST_SUITE_P(Targets, SizeClassTest,
                         testing::Values("gfx942", "gfx1100", "sm_90"));

}  // namespace
}  // namespace morpho::test
