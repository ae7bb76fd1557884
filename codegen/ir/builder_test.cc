#include <cstdint>
#include <utility>

#include "gtest/gtest.h"

import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.plan.problem;

namespace morpho::codegen {
namespace {

constexpr plan::Scalar kSingle = plan::Scalar::kSingle;

std::pair<Value, Value> Loaded(Builder& builder) {
  return builder.Load(Type::kFloat, kSingle, 2, {.space = kInput},
                      builder.Boolean(true));
}

TEST(BuilderTest, FoldsConstantsAndSharesExpressions) {
  Builder builder(kSingle);
  const auto [a, b] = Loaded(builder);
  EXPECT_EQ(builder.Add(a, builder.Real(0)), a);
  EXPECT_EQ(builder.Multiply(builder.Real(1), a), a);
  EXPECT_EQ(builder.Negate(builder.Negate(a)), a);
  EXPECT_EQ(builder.Add(a, b), builder.Add(b, a));
}

TEST(BuilderTest, KeepsOnlyWhatAStoreNeeds) {
  Builder builder(kSingle);
  const auto [real, imaginary] = Loaded(builder);
  builder.Add(real, imaginary);
  builder.Load(Type::kFloat, kSingle, 2, {.space = builder.SpaceOf({})},
               builder.Boolean(true));
  builder.Store(kSingle, {.space = kOutput}, builder.Boolean(true), real);
  const Program program = std::move(builder).Finish();
  EXPECT_EQ(program.instructions.size(), 2);
  EXPECT_TRUE(program.tables.empty());
}

TEST(BuilderTest, ABlockSharesWhatPrecedesItButNotTheReverse) {
  Builder builder(kSingle);
  const std::pair<Value, Value> loaded = Loaded(builder);
  const auto sum = [&] { return builder.Add(loaded.first, loaded.second); };
  const Value negated = builder.Negate(loaded.first);
  Value within = kNoValue;
  builder.If(builder.Boolean(true), [&] {
    EXPECT_EQ(builder.Negate(loaded.first), negated);
    within = sum();
  });
  EXPECT_NE(sum(), within);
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
