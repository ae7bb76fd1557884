// Emitted headers against FFTW: their programs in the simulator, or their text
// on a GPU if MORPHO_DEVICE names one.

#include "morpho/header.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <iterator>
#include <limits>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho.h"
#include "morpho/fft.h"
#include "tools/status_matchers.h"

import morpho.bench.support.header_kernel;
import morpho.codegen;
import morpho.codegen.header.choice;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.kernels.table_memory;
import morpho.test.dice;
import morpho.test.trial;

namespace morpho::test {
namespace {

using codegen::HeaderFunctions;
using codegen::HeaderRequest;
using codegen::Op;
using codegen::Program;
using plan::Side;
using Numbers = std::vector<Number>;

// `program`, with each thread's slots of `bytes` in all after those of the one
// before. Its body runs twice, as two calls in a row would.
Program InMemory(Program program, int64_t bytes) {
  using codegen::OperandsOf;
  constexpr codegen::Type kType = codegen::Type::kUint32;
  const std::vector<codegen::Instruction> body = std::exchange(
      program.instructions,
      {{.op = Op::kThread, .type = kType},
       {.op = Op::kConstant, .type = kType, .immediate = bytes},
       {.op = Op::kMultiply, .type = kType, .operands = OperandsOf({0, 1})}});
  for (int call = 0; call < 2; ++call) {
    const auto first = static_cast<codegen::Value>(program.instructions.size());
    for (codegen::Instruction instruction : body) {
      for (codegen::Value& operand : instruction.operands)
        operand += operand != codegen::kNoValue ? first : 0;
      if (IsAccess(instruction) && instruction.space < codegen::kLds)
        instruction.operands[codegen::kNarrowOffset] = 2;
      program.instructions.push_back(instruction);
    }
  }
  return program;
}

// What `program` leaves in the slots of all its threads.
template <typename Slot>
absl::StatusOr<std::vector<Slot>> Simulate(const Program& program,
                                           const plan::Target& target,
                                           std::vector<Slot> slots) {
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device,
                          runtime::OpenDevice("sim:" + target.name));
  const auto bytes = static_cast<int64_t>(slots.size() * sizeof(Slot));
  const codegen::Entry entry = {{InMemory(program, bytes / program.threads)}};
  MORPHO_RETURN_IF_ERROR(codegen::Verify(entry));
  MORPHO_ASSIGN_OR_RETURN(const runtime::TableMemory tables,
                          runtime::UploadTables(*device, {&entry, 1}));
  std::vector<Slot> results(slots.size());
  runtime::PassArguments arguments = {.tables = tables.regions.front()};
  arguments.arrays[codegen::kInput] = {
      reinterpret_cast<std::byte*>(slots.data()), 0, bytes};
  arguments.arrays[codegen::kOutput] = {
      reinterpret_cast<std::byte*>(results.data()), 0, bytes};
  MORPHO_ASSIGN_OR_RETURN(const auto loaded, device->Load({entry}));
  MORPHO_RETURN_IF_ERROR(loaded->Enqueue({.passes = {&arguments, 1}}, nullptr));
  MORPHO_RETURN_IF_ERROR(device->Synchronize(nullptr));
  return results;
}

absl::StatusOr<std::vector<int>> IndicesOf(const HeaderFunctions& functions,
                                           Side side,
                                           const plan::Target& target) {
  return Simulate(functions.indices[side], target,
                  std::vector<int>(functions.threads() * functions.elements));
}

// Slots that hold nothing, and the y of reals, are given what would spread.
template <typename Real>
absl::StatusOr<Numbers> InSimulator(const HeaderRequest& request,
                                    const HeaderFunctions& functions,
                                    const plan::Target& target, Side from,
                                    const Numbers& given) {
  constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();
  const bool forward = from == Side::kInput;
  const Side to = forward ? Side::kOutput : Side::kInput;
  MORPHO_ASSIGN_OR_RETURN(const auto before,
                          IndicesOf(functions, from, target));
  MORPHO_ASSIGN_OR_RETURN(const auto after, IndicesOf(functions, to, target));
  std::vector<std::complex<Real>> slots(before.size(), {kNan, kNan});
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    if (before[slot] != -1) slots[slot] = given.at(before[slot]);
    if (forward && request.real) slots[slot].imag(kNan);
  }
  MORPHO_ASSIGN_OR_RETURN(
      slots,
      Simulate(forward ? functions.forward : functions.inverse, target, slots));
  Numbers results(plan::Product(request.ShapeOf(to)), kNan);
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    if (after[slot] != -1) results.at(after[slot]) = slots[slot];
  }
  if (after.size() - std::ranges::count(after, -1) != results.size())
    return absl::InternalError("some element has no slot, or two");
  return results;
}

// The last of three transforms side by side.
template <typename Real>
absl::StatusOr<Numbers> OnGpu(const HeaderRequest& request,
                              const plan::Target& target, Side from,
                              const Numbers& given) {
  constexpr int kBatch = 3;
  const bool forward = from == Side::kInput;
  std::vector<std::complex<Real>> numbers;
  for (int item = 0; item < kBatch; ++item)
    numbers.insert(numbers.end(), given.begin(), given.end());
  const auto bytes = [&] { return std::ssize(numbers) * 2 * sizeof(Real); };
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory in, Gpu()->Allocate(bytes()));
  MORPHO_RETURN_IF_ERROR(Gpu()->Upload(in.get(), numbers.data(), bytes()));
  const int64_t count =
      plan::Product(request.ShapeOf(forward ? Side::kOutput : Side::kInput));
  numbers.resize(kBatch * count);
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory out, Gpu()->Allocate(bytes()));
  MORPHO_ASSIGN_OR_RETURN(
      const auto run,
      bench::HeaderKernel(
          *Gpu(),
          {request.lengths,
           sizeof(Real) == 4 ? Precision::kF32 : Precision::kF64,
           request.real ? Domain::kReal : Domain::kComplex, target.name, "Fft",
           request.natural, request.threads, request.elements},
          forward ? bench::HeaderUse::kForward : bench::HeaderUse::kInverse,
          kBatch, in.get(), out.get()));
  MORPHO_RETURN_IF_ERROR(run());
  MORPHO_RETURN_IF_ERROR(Gpu()->Synchronize(nullptr));
  MORPHO_RETURN_IF_ERROR(Gpu()->Download(numbers.data(), out.get(), bytes()));
  return Numbers(numbers.end() - count, numbers.end());
}

template <typename Real>
absl::Status CheckAs(const HeaderRequest& request, const plan::Target& target) {
  MORPHO_ASSIGN_OR_RETURN(const HeaderFunctions functions,
                          codegen::ChooseFunctions(request, target));
  Dice dice(1);
  const auto draw = [&] { return (dice.Below(2049) - 1024) / 1024.0L; };
  for (const Side from : plan::kSides) {
    const bool forward = from == Side::kInput;
    const plan::Description description = {
        .kind = !request.real ? plan::Kind::kComplex
                : forward     ? plan::Kind::kRealToComplex
                              : plan::Kind::kComplexToReal,
        .scalar = request.precision,
        .shape = request.lengths};
    Numbers given(plan::Product(request.ShapeOf(from)));
    for (Number& number : given)
      number = {draw(), request.real && forward ? 0 : draw()};
    Outcome outcome = {.expected = Reference(description, !forward, given)};
    MORPHO_ASSIGN_OR_RETURN(
        outcome.actual,
        Gpu() != nullptr
            ? OnGpu<Real>(request, target, from, given)
            : InSimulator<Real>(request, functions, target, from, given));
    for (const Number& number : outcome.expected)
      outcome.mean_square += std::norm(number) / outcome.expected.size();
    if (!(outcome.error() < ErrorBound(description)))
      return absl::InternalError(absl::StrCat(
          forward ? "Forward" : "Inverse", " has the error ", outcome.error()));
  }
  return absl::OkStatus();
}

absl::Status CheckHeader(const HeaderRequest& request,
                         const plan::Target& target) {
  return request.precision == plan::Scalar::kSingle
             ? CheckAs<float>(request, target)
             : CheckAs<double>(request, target);
}

const plan::Target& Gfx942() {
  static const auto* const target =
      new plan::Target(plan::FindTarget("gfx942").value());
  return *target;
}

TEST(HeaderTest, SeededHeadersMatchFftw) {
  constexpr const char* kTargets[] = {"gfx942", "gfx1100", "gfx906", "sm_90"};
  const char* const asked = std::getenv("HEADERS");
  const int64_t count =
      asked != nullptr ? std::strtol(asked, nullptr, 10) : 100;
  for (int64_t seed = 0; seed < count; ++seed) {
    Dice dice(seed);
    HeaderRequest request = {.precision = dice.OneIn(3) ? plan::Scalar::kDouble
                                                        : plan::Scalar::kSingle,
                             .real = dice.OneIn(2),
                             .natural = dice.OneIn(4)};
    const int64_t rank = dice.Pick({1, 1, 1, 2, 2, 3});
    const int64_t most =
        rank == 1 ? dice.Pick({32, 300, 2048}) : 80 / (rank * rank - 2);
    for (int axis = 0; axis < rank; ++axis)
      request.lengths.push_back(std::max<int64_t>(2, dice.Length(most)));
    const int64_t points = plan::Product(request.lengths);
    if (dice.OneIn(4))
      request.threads = static_cast<int>(
          points <= 32 && dice.OneIn(2) ? 1
                                        : points / dice.Pick({5, 8, 12}) + 1);
    const plan::Target target = plan::FindTarget(kTargets[seed % 4]).value();
    // A convolution for a prime may need more registers than so few have.
    if (request.threads != 0 && !codegen::ChooseFunctions(request, target).ok())
      request.threads = 0;
    ABSL_EXPECT_OK(CheckHeader(request, target))
        << "seed " << seed << ": " << absl::StrJoin(request.lengths, "x")
        << (request.real ? " real" : "") << (request.natural ? " natural" : "")
        << " by " << request.threads;
  }
}

TEST(HeaderTest, AConvolutionTakesNoDetour) {
  for (const auto& lengths : std::vector<std::vector<int64_t>>{
           {256}, {1000}, {1024}, {4096}, {64, 64}, {12, 10, 16}}) {
    for (const bool real : {false, true})
      EXPECT_EQ(
          codegen::ChooseFunctions({.lengths = lengths, .real = real}, Gfx942())
              ->detours,
          0)
          << lengths.back() << " " << real;
  }
}

TEST(HeaderTest, TheNaturalOrderIsTheSignals) {
  for (const auto& lengths :
       std::vector<std::vector<int64_t>>{{360}, {101}, {24, 20}}) {
    const HeaderFunctions functions =
        codegen::ChooseFunctions({.lengths = lengths, .natural = true},
                                 Gfx942())
            .value();
    EXPECT_EQ(IndicesOf(functions, Side::kInput, Gfx942()).value(),
              IndicesOf(functions, Side::kOutput, Gfx942()).value());
  }
}

TEST(HeaderTest, OneThreadNeedsNoLds) {
  for (const int64_t length : {2, 7, 16, 30, 48}) {
    for (const bool real : {false, true}) {
      const HeaderRequest request = {
          .lengths = {length}, .real = real, .threads = 1};
      const HeaderFunctions functions =
          codegen::ChooseFunctions(request, Gfx942()).value();
      EXPECT_EQ(functions.forward.lds_bytes + functions.inverse.lds_bytes, 0)
          << length << " " << real;
      ABSL_EXPECT_OK(CheckHeader(request, Gfx942()));
    }
  }
}

TEST(HeaderTest, ThreadsHoldTheElementsThatAreAskedFor) {
  for (const int elements : {2, 4, 8, 32}) {
    const HeaderRequest request = {.lengths = {1024}, .elements = elements};
    const HeaderFunctions functions =
        codegen::ChooseFunctions(request, Gfx942()).value();
    EXPECT_EQ(functions.elements, elements);
    EXPECT_EQ(functions.threads(), 1024 / elements);
    ABSL_EXPECT_OK(CheckHeader(request, Gfx942()));
  }
}

TEST(HeaderTest, TooLargeIsRefusedWithASizeThatWorks) {
  const auto emit = [](std::vector<int64_t> shape) {
    return EmitHeader({.shape = std::move(shape), .target = "gfx942"});
  };
  MORPHO_EXPECT_ERROR(emit({1 << 20}), "that does is 16384");
  MORPHO_EXPECT_ERROR(emit({4096, 4096}), "that does is 128x128");
  ABSL_EXPECT_OK(CheckHeader({.lengths = {16384}}, Gfx942()));
  ABSL_EXPECT_OK(
      CheckHeader({.lengths = {128, 128}, .natural = true}, Gfx942()));
}

TEST(HeaderTest, BadProblemsAreRefusedByTheirCause) {
  const auto with = [](auto edit) {
    HeaderProblem problem = {.shape = {64}, .target = "gfx942"};
    edit(problem);
    return EmitHeader(problem);
  };
  for (const char* name : {"", "2d", "a b", "a;", "a::b", "\xc3\xa9"})
    MORPHO_EXPECT_ERROR(with([&](auto& each) { each.name = name; }),
                        "must be an identifier");
  for (const char* name : {"int", "Forward"})
    MORPHO_EXPECT_ERROR(with([&](auto& each) { each.name = name; }), "keyword");
  MORPHO_EXPECT_ERROR(with([](auto& each) { each.shape = {}; }),
                      "one to three");
  MORPHO_EXPECT_ERROR(with([](auto& each) { each.shape = {0}; }), "length 0");
  MORPHO_EXPECT_ERROR(with([](auto& each) { each.shape = {1, 8}; }),
                      "length 1");
  MORPHO_EXPECT_ERROR(with([](auto& each) { each.target = "z80"; }), "z80");
  MORPHO_EXPECT_ERROR(with([](auto& each) { each.threads = 2000; }), "to 1024");
  MORPHO_EXPECT_ERROR(
      with([](auto& each) { each.precision = Precision::kF16; }), "f32 or f64");
  MORPHO_EXPECT_ERROR(
      with([](auto& each) { each.threads = each.elements = 4; }),
      "no steps suit");
}

TEST(HeaderTest, TheCApiGivesTheSameText) {
  const int64_t shape[] = {6, 10};
  morpho_header_problem problem = {.size = sizeof(problem),
                                   .rank = 2,
                                   .shape = shape,
                                   .domain = MORPHO_REAL,
                                   .natural = 1};
  char* text = nullptr;
  EXPECT_EQ(morpho_emit_header(&problem, &text), MORPHO_INVALID_ARGUMENT);
  problem.target = "gfx1100";
  ASSERT_EQ(morpho_emit_header(&problem, &text), MORPHO_OK);
  EXPECT_EQ(text, EmitHeader({.shape = {6, 10},
                              .domain = Domain::kReal,
                              .target = "gfx1100",
                              .natural = true})
                      .value());
  morpho_free(text);
}

}  // namespace
}  // namespace morpho::test
