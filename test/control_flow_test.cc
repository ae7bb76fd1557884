// The loops and branches of the IR, on whatever device the tests run on.

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.codegen;
import morpho.codegen.ir.builder;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.gpu.compiler;
import morpho.test.trial;

namespace morpho::test {
namespace {

using codegen::Type;
using codegen::Value;

constexpr int kThreads = 64;
constexpr int kGroups = 6;
constexpr plan::Scalar kSingle = plan::Scalar::kSingle;

// Workgroup g takes rows r < g of the input. It adds the even rows, and
// subtracts the odd ones r times, each reversed through LDS.
codegen::Entry Program() {
  codegen::Builder builder(kSingle);
  const auto number = [&](int64_t value) {
    return builder.Integer(Type::kUint32, value);
  };
  const Value always = builder.Boolean(true);
  const Value column =
      builder.Multiply(builder.Thread(), number(sizeof(float)));
  const auto place = [&](int16_t space, Value row) {
    return codegen::Address{
        .space = space,
        .narrow = builder.Add(
            column, builder.Multiply(row, number(kThreads * sizeof(float))))};
  };
  const auto load = [&](const codegen::Address& address) {
    return builder.Load(Type::kFloat, kSingle, 1, address, always).first;
  };
  const Value sum = builder.Variable(builder.Real(0));
  builder.Loop(builder.Group(), [&](Value row) {
    const Value element = load(place(codegen::kInput, row));
    builder.If(
        builder.Less(builder.Remainder(row, number(2)), number(1)),
        [&] { builder.Assign(sum, builder.Add(builder.Read(sum), element)); },
        [&] {
          builder.Store(kSingle, {.narrow = column}, always, element);
          builder.Barrier();
          builder.Loop(row, [&](Value) {
            builder.Assign(sum,
                           builder.Subtract(
                               builder.Read(sum),
                               load({.narrow = builder.Subtract(
                                         number((kThreads - 1) * sizeof(float)),
                                         column)})));
          });
          builder.Barrier();
        });
  });
  builder.Store(kSingle, place(codegen::kOutput, builder.Group()), always,
                builder.Read(sum));
  codegen::Program program = std::move(builder).Finish();
  program.threads = kThreads;
  program.lds_bytes = kThreads * sizeof(float);
  return {{program}};
}

TEST(ControlFlowTest, LoopsAndBranchesGiveWhatTheHostDoes) {
  runtime::Device& device =
      Gpu() != nullptr ? *Gpu() : *runtime::OpenDevice("sim").value();
  std::vector<float> numbers(kGroups * kThreads);
  std::iota(numbers.begin(), numbers.end(), 1);
  std::vector<float> expected(numbers.size());
  for (int group = 0; group < kGroups; ++group) {
    for (int thread = 0; thread < kThreads; ++thread) {
      for (int row = 0; row < group; ++row)
        expected[group * kThreads + thread] +=
            row % 2 == 0 ? numbers[row * kThreads + thread]
                         : -row * numbers[(row + 1) * kThreads - 1 - thread];
    }
  }
  const auto bytes = static_cast<int64_t>(numbers.size() * sizeof(float));
  const runtime::Memory input = device.Allocate(bytes).value();
  const runtime::Memory output = device.Allocate(bytes).value();
  ABSL_ASSERT_OK(device.Upload(input.get(), numbers.data(), bytes));
  runtime::PassArguments arguments;
  arguments.arrays[codegen::kInput] = {input.get(), 0, bytes};
  arguments.arrays[codegen::kOutput] = {output.get(), 0, bytes};
  const auto loaded = device.Load({Program()}).value();
  ABSL_ASSERT_OK(
      loaded->Enqueue({.groups = kGroups, .passes = {&arguments, 1}}, nullptr));
  ABSL_ASSERT_OK(device.Synchronize(nullptr));
  ABSL_ASSERT_OK(device.Download(numbers.data(), output.get(), bytes));
  EXPECT_EQ(numbers, expected);
}

TEST(ControlFlowTest, CompilesForAmd) {
  if (Gpu() != nullptr) GTEST_SKIP() << "a GPU's machine need not have hipRTC";
  const codegen::Entry entry = Program();
  EXPECT_EQ(runtime::Compile(codegen::Print({&entry, 1}), "gfx942").value().log,
            "");
}

}  // namespace
}  // namespace morpho::test
