module;

#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.ir.prefetching;

namespace morpho::codegen {
namespace {

class Prefetcher {
 public:
  explicit Prefetcher(const std::vector<Instruction>& code)
      : code_(code), renamed_(code.size(), kNoValue), ready_(code.size()) {}

  std::vector<Instruction> Run(int registers) && {
    for (Value value = 0; value < std::ssize(code_); ++value) {
      if (code_[value].op == Op::kBarrier) Prefetch(value, registers);
      Place(value);
    }
    return std::move(placed_);
  }

 private:
  void Prefetch(Value barrier, int registers) {
    for (Value value = barrier + 1; value < std::ssize(code_); ++value) {
      const Instruction& instruction = code_[value];
      const Op op = instruction.op;
      if (op == Op::kBarrier || OpensBlock(op) || ClosesBlock(op)) return;
      ready_[value] = IsPure(instruction) &&
                      absl::c_all_of(instruction.operands, [&](Value operand) {
                        return operand < barrier || ready_[operand];
                      });
      if (op != Op::kLoad || !ready_[value]) continue;
      registers -=
          instruction.width * (instruction.type == Type::kDouble ? 2 : 1);
      if (registers < 0) return;
      Place(value);
    }
  }

  // Appends `value`, after what it needs, unless it is there already.
  Value Place(Value value) {
    if (value == kNoValue) return kNoValue;
    if (renamed_[value] != kNoValue) return renamed_[value];
    Instruction instruction = code_[value];
    for (Value& operand : instruction.operands) operand = Place(operand);
    placed_.push_back(instruction);
    return renamed_[value] = static_cast<Value>(placed_.size()) - 1;
  }

  const std::vector<Instruction>& code_;
  std::vector<Instruction> placed_;
  std::vector<Value> renamed_;
  // Whether it could run before the barrier that precedes it.
  std::vector<bool> ready_;
};

}  // namespace

Program Prefetched(Program program, int registers) {
  program.instructions = Prefetcher(program.instructions).Run(registers);
  return program;
}

}  // namespace morpho::codegen
