#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.listing;
import morpho.codegen.ir.verifier;
import morpho.plan.problem;

namespace morpho::codegen {
namespace {

// A program that is verified after a fault is planted in it.
class IrVerifierTest : public testing::Test {
 protected:
  IrVerifierTest() {
    Builder builder(plan::Scalar::kSingle);
    const Value always = builder.Boolean(true);
    const Value offset =
        builder.Multiply(builder.Thread(), builder.Integer(Type::kUint32, 4));
    const Value sum = builder.Variable(builder.Real(0));
    builder.Loop(builder.Group(), [&](Value) {
      const Value number =
          builder
              .Load(Type::kFloat, plan::Scalar::kSingle, 1,
                    {.space = kInput, .narrow = offset}, always)
              .first;
      builder.Assign(sum, builder.Add(builder.Read(sum), number));
    });
    builder.Store(plan::Scalar::kSingle,
                  {.space = kOutput, .narrow = offset, .constant = 8}, always,
                  builder.Read(sum));
    program = std::move(builder).Finish();
  }

  Value ValueOf(Op op) const {
    return static_cast<Value>(
        std::ranges::find(program.instructions, op, &Instruction::op) -
        program.instructions.begin());
  }
  Instruction& First(Op op) { return program.instructions.at(ValueOf(op)); }

  Program program;
};

TEST_F(IrVerifierTest, FindsNoFaultWhereThereIsNone) {
  ABSL_EXPECT_OK(Verify(program));
}

TEST_F(IrVerifierTest, TheListingShowsBlocksAndConstants) {
  EXPECT_EQ(ToString(program), R"(  v0: u32 = thread
  v2: u32 = multiply v0, 4
  v4: f32 = variable 0
  v5: u32 = group
  v6: u32 = loop v5
    v7: f32 = load input[0 + v2]
    v8: f32 = read v4
    v9: f32 = add v7, v8
    assign v4, v9
  end
  v12: f32 = read v4
  store output[8 + v2], v12
)");
}

TEST_F(IrVerifierTest, AnUnknownOperation) {
  First(Op::kAdd).op = std::bit_cast<Op>(uint8_t{200});
  MORPHO_EXPECT_ERROR(Verify(program), "is no operation");
}

TEST_F(IrVerifierTest, AUseBeforeItsValue) {
  First(Op::kMultiply).operands[0] = ValueOf(Op::kGroup);
  MORPHO_EXPECT_ERROR(Verify(program), "not in scope");
}

TEST_F(IrVerifierTest, AValueFromAClosedBlock) {
  First(Op::kStore).operands[kFirstStored] = ValueOf(Op::kAdd);
  MORPHO_EXPECT_ERROR(Verify(program), "not in scope");
}

TEST_F(IrVerifierTest, ASumOfTwoTypes) {
  First(Op::kAdd).operands[0] = ValueOf(Op::kThread);
  MORPHO_EXPECT_ERROR(Verify(program), "(add) has the wrong types");
}

TEST_F(IrVerifierTest, AMissingOperand) {
  First(Op::kAdd).operands[1] = kNoValue;
  MORPHO_EXPECT_ERROR(Verify(program), "(add) has the wrong types");
}

TEST_F(IrVerifierTest, AVariableAsAValue) {
  First(Op::kAdd).operands[0] = ValueOf(Op::kVariable);
  MORPHO_EXPECT_ERROR(Verify(program), "confuses a variable");
}

TEST_F(IrVerifierTest, ALoopThatThreadsCountApart) {
  First(Op::kLoop).operands[0] = ValueOf(Op::kMultiply);
  MORPHO_EXPECT_ERROR(Verify(program), "may differ between threads");
}

TEST_F(IrVerifierTest, ABlockLeftOpen) {
  First(Op::kEnd) = {.op = Op::kBarrier};
  MORPHO_EXPECT_ERROR(Verify(program), "nothing closes");
}

TEST_F(IrVerifierTest, AnElseOfALoop) {
  First(Op::kEnd).op = Op::kElse;
  MORPHO_EXPECT_ERROR(Verify(program), "does not close the innermost");
}

TEST_F(IrVerifierTest, AStoreToTheInput) {
  First(Op::kStore).space = kInput;
  MORPHO_EXPECT_ERROR(Verify(program), "only to be read");
}

TEST_F(IrVerifierTest, ATableThatIsNotThere) {
  First(Op::kLoad).space = kFirstTable;
  MORPHO_EXPECT_ERROR(Verify(program), "addresses no space");
}

TEST_F(IrVerifierTest, APlainLoadOfACounter) {
  First(Op::kLoad).space = kCounters;
  MORPHO_EXPECT_ERROR(Verify(program), "counters take atomics");
}

TEST_F(IrVerifierTest, AWideOffsetOfThirtyTwoBits) {
  First(Op::kLoad).operands[kWideOffset] = ValueOf(Op::kGroup);
  MORPHO_EXPECT_ERROR(Verify(program), "(load) has the wrong types");
}

TEST_F(IrVerifierTest, ACallOutsideARelay) {
  First(Op::kStore) = {.op = Op::kCall};
  MORPHO_EXPECT_ERROR(Verify(program), "a pass that is not there");
}

TEST_F(IrVerifierTest, PassesThatDoNotFitTogether) {
  Entry entry = {{program, program}};
  MORPHO_EXPECT_ERROR(Verify(entry), "or a dispatcher of several");
  entry.dispatcher = Program{.threads = 2};
  MORPHO_EXPECT_ERROR(Verify(entry), "differ in their threads");
}

}  // namespace
}  // namespace morpho::codegen
