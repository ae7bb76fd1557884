// Pairing, widening and prefetching, on programs small enough to check by hand.

#include <cstdint>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.pairing;
import morpho.codegen.ir.prefetching;
import morpho.codegen.ir.verifier;
import morpho.codegen.ir.widening;
import morpho.plan.problem;

namespace morpho::codegen {
namespace {

using ::testing::ElementsAre;

constexpr plan::Scalar kSingle = plan::Scalar::kSingle;

class RewriteTest : public testing::Test {
 protected:
  using Complex = std::pair<Value, Value>;

  // Byte `constant` of a thread's `stride` bytes.
  Address At(int16_t space, int stride, int constant) {
    return {.space = space,
            .narrow = builder.Multiply(builder.Thread(),
                                       builder.Integer(Type::kUint32, stride)),
            .constant = constant};
  }
  Complex Load(const Address& address) {
    return builder.Load(Type::kFloat, kSingle, 2, address,
                        builder.Boolean(true));
  }
  void Store(const Address& address, Complex value) {
    builder.Store(kSingle, address, builder.Boolean(true), value.first,
                  value.second);
  }
  Program Finish() { return std::move(builder).Finish(); }

  Builder builder{kSingle};
};

// The type of each instruction of floating arithmetic.
std::vector<Type> Arithmetic(const Program& program) {
  std::vector<Type> types;
  for (const Instruction& each : program.instructions) {
    if (each.op >= Op::kAdd && each.op <= Op::kMultiplyAdd &&
        each.type >= Type::kFloat)
      types.push_back(each.type);
  }
  return types;
}

// The width of each load and store, and 0 for a barrier.
std::vector<int> Widths(const Program& program) {
  std::vector<int> widths;
  for (const Instruction& each : program.instructions) {
    if (IsAccess(each) || each.op == Op::kBarrier) widths.push_back(each.width);
  }
  return widths;
}

TEST_F(RewriteTest, ASumWithAQuarterTurnIsOnePairedInstruction) {
  const auto [a, b] = Load(At(kInput, 16, 0));
  const auto [c, d] = Load(At(kInput, 16, 8));
  Store(At(kOutput, 8, 0), {builder.Add(a, d), builder.Subtract(b, c)});
  EXPECT_THAT(Arithmetic(Paired(Finish())), ElementsAre(Type::kPair));
}

TEST_F(RewriteTest, AComplexProductIsTwo) {
  const auto [a, b] = Load(At(kInput, 16, 0));
  const auto [c, d] = Load(At(kInput, 16, 8));
  const Value bd = builder.Multiply(b, d);
  const Value bc = builder.Multiply(b, c);
  Store(At(kOutput, 8, 0), {builder.MultiplyAdd(a, c, builder.Negate(bd)),
                            builder.MultiplyAdd(a, d, bc)});
  EXPECT_THAT(Arithmetic(Paired(Finish())),
              ElementsAre(Type::kPair, Type::kPair));
}

TEST_F(RewriteTest, AnOperationIsNotPairedWithOneThatNeedsIt) {
  const auto [a, b] = Load(At(kInput, 8, 0));
  const Value sum = builder.Add(a, b);
  Store(At(kOutput, 8, 0), {sum, builder.Add(sum, b)});
  EXPECT_THAT(Arithmetic(Paired(Finish())),
              ElementsAre(Type::kFloat, Type::kFloat));
}

TEST_F(RewriteTest, APairThatABlockMakesIsNotUsedAfterIt) {
  const Complex z = Load(At(kInput, 8, 0));
  const auto store_times = [&](int factor) {
    const Value number = builder.Real(factor);
    Store(At(kOutput, 8, 0), {builder.Multiply(z.first, number),
                              builder.Multiply(z.second, number)});
  };
  builder.Loop(builder.Group(), [&](Value) { store_times(2); });
  store_times(3);
  const Program program = Paired(Finish());
  EXPECT_THAT(Arithmetic(program), ElementsAre(Type::kPair, Type::kPair));
  EXPECT_TRUE(Verify(program).ok()) << Verify(program);
}

TEST_F(RewriteTest, NeighboursBecomeOneAccessOnlyWhereAligned) {
  const Complex first = Load(At(kInput, 16, 8));
  const Complex second = Load(At(kInput, 16, 0));
  Store(At(kLds, 24, 0), first);
  Store(At(kLds, 24, 8), second);
  Store(At(kOutput, 32, 8), first);
  Store(At(kOutput, 32, 16), second);
  EXPECT_THAT(Widths(Widened(Finish())), ElementsAre(4, 2, 2, 2, 2));
}

TEST_F(RewriteTest, NoAccessIsWidenedAcrossABarrier) {
  const Complex value = Load(At(kInput, 8, 0));
  Store(At(kLds, 16, 0), value);
  builder.Barrier();
  Store(At(kLds, 16, 8), value);
  EXPECT_THAT(Widths(Widened(Finish())), ElementsAre(2, 2, 0, 2));
}

TEST_F(RewriteTest, OnlyTablesAreReadBeforeTheBarrierAndOnlyAsManyAsFit) {
  builder.Barrier();
  const int16_t table = builder.SpaceOf({});
  for (const int16_t space : {int16_t{kLds}, table}) {
    for (const int constant : {0, 8})
      Store(At(kOutput, 16, constant), Load(At(space, 16, constant)));
  }
  const Program program = Prefetched(Finish(), /*registers=*/2);
  std::vector<int16_t> early;
  for (const Instruction& each : program.instructions) {
    if (each.op == Op::kBarrier) break;
    if (IsAccess(each)) early.push_back(each.space);
  }
  EXPECT_THAT(early, ElementsAre(table));
}

}  // namespace
}  // namespace morpho::codegen
