// Groups against FFTW, between guards, on the device that MORPHO_DEVICE names
// or else in the simulator. MORPHO_TRIALS says how many random ones.

#include "morpho/group.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho/devices.h"
#include "morpho/fft.h"
#include "tools/status_matchers.h"

import morpho.api.translation;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.sim.scalars;
import morpho.test.random_groups;
import morpho.test.trial;

namespace morpho::test {
namespace {

using plan::Side;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr int64_t kGuardNumbers = 64;
constexpr std::byte kGuard{0xa5};

// The host's copy of one array of a group, with guards in its gaps and round
// it.
class Array {
 public:
  Array(const plan::Group& group, bool misaligned) : group_(group) {
    const auto& [input, output] = group.footprints;
    origin_ =
        plan::RoundUp(
            kGuardNumbers + std::max({-input.first, -output.first, int64_t{0}}),
            2) +
        misaligned;
    bytes.assign((origin_ + std::max({input.last, output.last, int64_t{0}}) +
                  kGuardNumbers) *
                     plan::Bytes(group.scalar),
                 kGuard);
  }

  int64_t origin_bytes() const { return origin_ * plan::Bytes(group_.scalar); }

  // Calls `visit` with the place of each real number of `member`, with its
  // element and whether it is an imaginary part.
  template <typename Visit>
  void ForEach(const plan::PlacedMember& member, Side side, Visit visit) {
    const bool real = plan::IsReal(group_.kind, side);
    const int64_t length = real || group_.kind == plan::Kind::kComplex
                               ? member.length
                               : member.length / 2 + 1;
    for (int64_t element = 0; element < member.count * length; ++element) {
      const int64_t place = origin_ + member.offsets[side] +
                            element / length * member.distances[side] +
                            element % length * member.strides[side];
      for (int part = 0; part < (real ? 1 : 2); ++part)
        visit(&bytes[(place + part) * plan::Bytes(group_.scalar)], element,
              part);
    }
  }

  std::vector<Number> Read(const plan::PlacedMember& member, Side side) {
    std::vector<Number> values;
    ForEach(
        member, side, [&](const std::byte* place, int64_t element, int part) {
          values.resize(element + 1);
          values.back() +=
              Number(part == 0, part == 1) *
              static_cast<long double>(runtime::Decode(group_.scalar, place));
        });
    return values;
  }

  void Erase(Side side) {
    for (const plan::PlacedMember& member : group_.members)
      ForEach(member, side, [&](std::byte* place, int64_t, int) {
        std::fill_n(place, plan::Bytes(group_.scalar), kGuard);
      });
  }

  std::vector<std::byte> bytes;

 private:
  const plan::Group& group_;
  int64_t origin_;
};

// Runs `problem` on `input`, and reads both arrays back.
absl::Status Execute(const GroupProblem& problem, Array& input, Array& output) {
  MORPHO_ASSIGN_OR_RETURN(const Group group, Group::Create(problem));
  const size_t size = input.bytes.size();
  MORPHO_ASSIGN_OR_RETURN(const auto memory, AllocateMemory(2 * size + 16));
  auto* const from = static_cast<std::byte*>(memory.get());
  std::byte* const to = problem.in_place
                            ? from
                            : from + plan::RoundUp(std::ssize(input.bytes), 16);
  MORPHO_RETURN_IF_ERROR(CopyToDevice(to, output.bytes.data(), size));
  MORPHO_RETURN_IF_ERROR(CopyToDevice(from, input.bytes.data(), size));
  MORPHO_RETURN_IF_ERROR(
      group.Execute(from + input.origin_bytes(), to + input.origin_bytes()));
  MORPHO_RETURN_IF_ERROR(CopyToHost(input.bytes.data(), from, size));
  return CopyToHost(output.bytes.data(), to, size);
}

// The largest error of a member, as a share of its bound.
absl::StatusOr<double> ErrorOf(const GroupProblem& problem,
                               bool misaligned = false) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Group group, api::GroupOf(problem));
  Array before(group, misaligned);
  Array output = before;
  std::mt19937 random(problem.members.size());
  for (const plan::PlacedMember& member : group.members) {
    before.ForEach(member, Side::kInput, [&](std::byte* place, int64_t, int) {
      runtime::Encode(group.scalar,
                      std::uniform_real_distribution(-1.0, 1.0)(random), place);
    });
  }
  Array input = before;
  MORPHO_RETURN_IF_ERROR(Execute(problem, input, output));
  double worst = 0;
  for (const plan::PlacedMember& member : group.members) {
    const plan::Description description = {
        .kind = group.kind,
        .scalar = group.scalar,
        .shape = {member.count, member.length},
        .axes = {1}};
    Outcome outcome = {
        output.Read(member, Side::kOutput),
        Reference(description, problem.direction == Direction::kInverse,
                  before.Read(member, Side::kInput))};
    for (Number& value : outcome.expected) value *= member.scale;
    const double share = outcome.error() / ErrorBound(description);
    if (!(share <= 1))
      return absl::InternalError(absl::StrCat(
          "member ", member.number, " has the error ", outcome.error()));
    worst = std::max(worst, share);
  }
  output.Erase(Side::kOutput);
  if (problem.in_place) output.Erase(Side::kInput);
  if (std::ranges::count(output.bytes, kGuard) != std::ssize(output.bytes))
    return absl::InternalError("a guard was overwritten");
  if (!problem.in_place && input.bytes != before.bytes)
    return absl::InternalError("the input was changed");
  return worst;
}

class GroupTest : public testing::Test {
 protected:
  GroupTest() { Simulate("gfx942"); }

  // Unless there is a GPU.
  static void Simulate(std::string_view target) {
    if (Gpu() == nullptr)
      setenv(runtime::kDeviceVariable, absl::StrCat("sim:", target).c_str(),
             /*replace=*/1);
  }
};

TEST_F(GroupTest, RandomGroupsMatchFftw) {
  const char* text = std::getenv("MORPHO_TRIALS");
  const int count = text != nullptr ? std::stoi(text) : 450;
  if (Gpu() != nullptr) {
    std::vector<assign::Plan> plans;
    for (int seed = 0; seed < count; ++seed) {
      for (auto& kernel :
           assign::AssignGroup(api::GroupOf(RandomGroup(seed)).value(),
                               Gpu()->target())
               .kernels)
        plans.push_back(std::move(kernel.plan));
    }
    runtime::CompileAhead(plans, *Gpu());
  }
  std::vector<double> errors(count);
  const std::vector<std::string_view> targets = {"gfx942", "gfx1100", "sm_90"};
  for (int turn = 0; turn < std::ssize(targets); ++turn) {
    Simulate(targets[turn]);
    ParallelFor(count, [&](int64_t seed) {
      if (seed % std::ssize(targets) != turn) return;
      const absl::StatusOr<double> error =
          ErrorOf(RandomGroup(seed), /*misaligned=*/seed % 11 == 0);
      EXPECT_TRUE(error.ok()) << "seed " << seed << ": " << error.status();
      errors[seed] = error.value_or(0);
    });
  }
  absl::PrintF("of %d groups, the largest error is %.2f of its bound\n", count,
               std::ranges::max(errors));
}

TEST_F(GroupTest, EveryLengthAcrossTheFirstPaddedLengths) {
  for (const Domain domain : {Domain::kComplex, Domain::kReal}) {
    for (const Direction direction :
         {Direction::kForward, Direction::kInverse}) {
      for (int64_t length = 1; length <= 132; ++length)
        ABSL_EXPECT_OK(ErrorOf({.members = {{length, 9}},
                                .domain = domain,
                                .direction = direction}))
            << length;
    }
  }
}

TEST_F(GroupTest, SixteenBitNumbers) {
  for (const Precision precision : {Precision::kF16, Precision::kBf16})
    ABSL_EXPECT_OK(ErrorOf({.members = {{50, 3}, {77, 2}},
                            .precision = precision,
                            .domain = Domain::kReal}));
}

TEST_F(GroupTest, SixteenKernelsServeEveryLengthOfATile) {
  const plan::Target target = plan::FindTarget("gfx942").value();
  std::set<int64_t> padded_lengths;
  for (int64_t length = 1; length <= 4096; ++length) {
    const assign::GroupPlan one = assign::AssignGroup(
        api::GroupOf({.members = {{length, 1 << 16}}}).value(), target);
    ASSERT_EQ(one.kernels.size(), 1) << length;
    padded_lengths.insert(one.kernels.front()
                              .plan.passes.front()
                              .route.pass.pieces.front()
                              .padded_length);
  }
  EXPECT_EQ(padded_lengths.size(), 16);
}

TEST_F(GroupTest, HundredsOfRingsTakeAFewLaunches) {
  GroupProblem rings = {.domain = Domain::kReal};
  for (int64_t length = 20; length <= 1296; length += 4)
    rings.members.push_back({length, 274});
  const assign::GroupPlan plan = assign::AssignGroup(
      api::GroupOf(rings).value(), plan::FindTarget("gfx942").value());
  EXPECT_LE(plan.kernels.size(), 8);
  EXPECT_THAT(plan.unshared, testing::IsEmpty());
}

TEST_F(GroupTest, LongAndLargeMembersGetTheirOwnKernels) {
  const std::string text =
      Group::Create(
          {.members = {{100, 3}, {100000, 1}, {1000, 10000}, {999, 100}},
           .compile_on_first_use = true})
          ->Describe();
  EXPECT_THAT(text,
              testing::AllOf(HasSubstr("member 1\n"), HasSubstr("member 2\n"),
                             Not(HasSubstr("member 3\n"))));
}

TEST_F(GroupTest, AnEmptyGroupOrMemberDoesNothing) {
  ABSL_EXPECT_OK(Group::Create({})->Execute(nullptr, nullptr));
  ABSL_EXPECT_OK(
      Group::Create({.members = {{0, 5}, {5, 0}}})->Execute(nullptr, nullptr));
  ABSL_EXPECT_OK(ErrorOf({.members = {{7, 2}, {9, 0, {0}, {0}}, {8, 1}}}));
}

TEST_F(GroupTest, OverlappingOutputsAreRefusedByBothMembers) {
  const auto create = [](MemberLayout second, MemberLayout fourth) {
    return Group::Create({.members = {{0},
                                      {10, 4, {}, second},
                                      {3, 1, {}, {1000}},
                                      {6, 4, {}, fourth}},
                          .compile_on_first_use = true});
  };
  MORPHO_EXPECT_ERROR(create({0}, {39}),
                      "the outputs of members 1 and 3 overlap");
  ABSL_EXPECT_OK(create({0}, {40}));
  ABSL_EXPECT_OK(create({0, 1, 16}, {10, 1, 16}));
  MORPHO_EXPECT_ERROR(create({0, 1, 16}, {11, 1, 16}),
                      "members 1 and 3 overlap");
  ABSL_EXPECT_OK(create({0, 2}, {11, -2, 12}));
  MORPHO_EXPECT_ERROR(create({0, 1, 9}, {40}), "member 1: the output stride");
}

TEST_F(GroupTest, BadMembersAndArgumentsAreNamed) {
  MORPHO_EXPECT_ERROR(Group::Create({.members = {{4}, {-1}}}),
                      "member 1: it has 1 transforms of length -1");
  MORPHO_EXPECT_ERROR(
      Group::Create({.members = {{4, 2, {.stride = INT64_MIN}}}}),
      "the input reaches past");
  MORPHO_EXPECT_ERROR(Group::Create({.members = {{.length = 4, .scale = NAN}}}),
                      "the scale nan");
  MORPHO_EXPECT_ERROR(
      Group::Create({.members = {{4, 1, {1}, {2}}}, .in_place = true}),
      "the same address");
  const Group group = Group::Create({.members = {{4}, {6}}}).value();
  float numbers[40] = {};
  MORPHO_EXPECT_ERROR(group.Execute(nullptr, numbers), "the input is null");
  MORPHO_EXPECT_ERROR(group.Execute(numbers, numbers + 18),
                      "the output overlaps the input");
  MORPHO_EXPECT_ERROR(
      group.Execute(numbers, numbers + 20, {.output_imaginary = numbers}),
      "is not planar");
}

}  // namespace
}  // namespace morpho::test
