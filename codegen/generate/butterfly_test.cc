#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "gtest/gtest.h"

import morpho.codegen.generate.butterfly;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.plan.problem;

namespace morpho::codegen {
namespace {

constexpr plan::Scalar kSingle = plan::Scalar::kSingle;

Complex Loaded(Builder& builder, int index) {
  const auto [real, imaginary] = builder.Load(
      Type::kFloat, kSingle, 2, {.space = kInput, .constant = 8 * index},
      builder.Boolean(true));
  return {real, imaginary};
}

// The arithmetic that `builder` needs to store `values`.
int64_t ArithmeticFor(Builder& builder, const std::vector<Complex>& values) {
  for (const Complex& value : values) {
    builder.Store(kSingle, {.space = kOutput}, builder.Boolean(true),
                  value.real, value.imaginary);
  }
  return std::ranges::count_if(std::move(builder).Finish().instructions,
                               [](const Instruction& instruction) {
                                 return instruction.op >= Op::kAdd &&
                                        instruction.op <= Op::kMultiplyAdd;
                               });
}

// That of a butterfly of which only the first `nonzero` inputs are.
int64_t ButterflyArithmetic(int radix, int nonzero) {
  Builder builder(kSingle);
  std::vector<Complex> values(radix, {builder.Real(0), builder.Real(0)});
  for (int index = 0; index < nonzero; ++index)
    values[index] = Loaded(builder, index);
  return ArithmeticFor(builder, Butterfly(builder, values, false));
}

TEST(ButterflyTest, FusesItsProductsAndSkipsZeros) {
  EXPECT_EQ(ButterflyArithmetic(8, 8), 52);
  EXPECT_EQ(ButterflyArithmetic(16, 16), 148);
  EXPECT_EQ(ButterflyArithmetic(16, 8), 116);
}

TEST(ButterflyTest, WithItsTwiddlesTakesSixInstructionsForEachTwoPoints) {
  Builder builder(kSingle);
  std::vector<Complex> values(8);
  std::vector<Complex> powers(3);
  int index = 0;
  for (auto* each : {&values, &powers})
    std::ranges::generate(*each, [&] { return Loaded(builder, index++); });
  // One more root is a product.
  EXPECT_EQ(ArithmeticFor(builder, TwiddledButterfly(builder, values, powers)),
            3 * 4 * 6 + 4);
}

}  // namespace
}  // namespace morpho::codegen
