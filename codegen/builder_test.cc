#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

import morpho.codegen.builder;
import morpho.codegen.butterfly;
import morpho.codegen.index;
import morpho.codegen.ir;
import morpho.plan;

namespace morpho::codegen {
namespace {

constexpr plan::Scalar kSingle = plan::Scalar::kSingle;

Complex Loaded(Builder& builder, int index) {
  const auto [real, imaginary] = builder.Load(
      Type::kFloat, kSingle, 2, {.space = kInput, .constant = 8 * index},
      builder.Boolean(true));
  return {real, imaginary};
}

// The arithmetic of a butterfly of which only the first `nonzero` inputs are.
int64_t ButterflyArithmetic(int radix, int nonzero) {
  Builder builder(kSingle);
  std::vector<Complex> values(radix, {builder.Real(0), builder.Real(0)});
  for (int index = 0; index < nonzero; ++index)
    values[index] = Loaded(builder, index);
  for (const Complex& value : Butterfly(builder, values, false)) {
    builder.Store(kSingle, {.space = kOutput}, builder.Boolean(true),
                  value.real, value.imaginary);
  }
  return std::ranges::count_if(std::move(builder).Finish().instructions,
                               [](const Instruction& instruction) {
                                 return instruction.op >= Op::kAdd &&
                                        instruction.op <= Op::kMultiplyAdd;
                               });
}

TEST(BuilderTest, FoldsConstantsAndSharesExpressions) {
  Builder builder(kSingle);
  const auto [a, b] = Loaded(builder, 0);
  EXPECT_EQ(builder.Add(a, builder.Real(0)), a);
  EXPECT_EQ(builder.Multiply(builder.Real(1), a), a);
  EXPECT_EQ(builder.Negate(builder.Negate(a)), a);
  EXPECT_EQ(builder.Add(a, b), builder.Add(b, a));
}

TEST(BuilderTest, KeepsOnlyWhatAStoreNeeds) {
  Builder builder(kSingle);
  const Complex value = Loaded(builder, 0);
  builder.Add(value.real, value.imaginary);
  builder.Load(Type::kFloat, kSingle, 2, {.space = builder.SpaceOf({})},
               builder.Boolean(true));
  builder.Store(kSingle, {.space = kOutput}, builder.Boolean(true), value.real);
  const Program program = std::move(builder).Finish();
  EXPECT_EQ(program.instructions.size(), 2);
  EXPECT_TRUE(program.tables.empty());
}

TEST(ButterflyTest, FusesItsProductsAndSkipsZeros) {
  EXPECT_EQ(ButterflyArithmetic(8, 8), 52);
  EXPECT_EQ(ButterflyArithmetic(16, 16), 148);
  EXPECT_EQ(ButterflyArithmetic(16, 8), 116);
}

TEST(IndexerTest, DigitsAddUpToTheirNumberAgain) {
  Builder builder(kSingle);
  Indexer indexer(builder);
  const Index thread = indexer.Unknown(builder.Thread(), 255);
  const auto [high, low] = indexer.Divide(thread, 10);
  EXPECT_EQ(indexer.Compute(high * 10 + low), builder.Thread());
  EXPECT_EQ(builder.IntegerOf(indexer.Less(low, 10)), 1);
  EXPECT_FALSE(builder.IntegerOf(indexer.Less(low, 9)).has_value());
}

TEST(IndexerTest, OffsetsAreNarrowOnlyIfTheyFit) {
  Builder builder(kSingle);
  Indexer indexer(builder);
  const Index thread = indexer.Unknown(builder.Thread(), 255);
  const Address near = indexer.AddressOf(kInput, thread * 8 + 4096);
  EXPECT_EQ(builder.IntegerOf(near.wide), 0);
  EXPECT_EQ(near.constant, 4096);
  const Address far = indexer.AddressOf(kInput, thread * (int64_t{1} << 25));
  EXPECT_EQ(builder.IntegerOf(far.narrow), 0);
  EXPECT_EQ(builder.TypeOf(far.wide), Type::kUint64);
}

}  // namespace
}  // namespace morpho::codegen
