module;

#include <iterator>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.ir.prefetching;

import morpho.twiddle;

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

  // `next` has, for a space, those whose loads are to follow its own.
  std::vector<Instruction> RunAhead(
      const std::map<int, std::set<int>>& next) && {
    const std::set<int>* due = nullptr;
    for (Value value = 0; value < std::ssize(code_); ++value) {
      const Instruction& instruction = code_[value];
      if (instruction.op == Op::kLoad && next.contains(instruction.space))
        due = &next.at(instruction.space);
      if (instruction.op == Op::kBarrier && due != nullptr)
        LoadAhead(value, *std::exchange(due, nullptr));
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
      if (!MarkIfReady(value, barrier) || op != Op::kLoad) continue;
      registers -=
          instruction.width * (instruction.type == Type::kDouble ? 2 : 1);
      if (registers < 0) return;
      Place(value);
    }
  }

  void LoadAhead(Value barrier, const std::set<int>& spaces) {
    for (Value value = barrier + 1; value < std::ssize(code_); ++value) {
      const Instruction& instruction = code_[value];
      if (OpensBlock(instruction.op) || ClosesBlock(instruction.op)) return;
      if (MarkIfReady(value, barrier) && instruction.op == Op::kLoad &&
          spaces.contains(instruction.space))
        Place(value);
    }
  }

  bool MarkIfReady(Value value, Value barrier) {
    return ready_[value] =
               IsPure(code_[value]) &&
               absl::c_all_of(code_[value].operands, [&](Value operand) {
                 return operand < barrier || ready_[operand];
               });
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
  // Whether it could run before the barrier in question.
  std::vector<bool> ready_;
};

}  // namespace

Program LoadedAhead(Program program, const std::map<int, int>& aliases) {
  std::map<int, std::set<int>> spaces;
  for (int table = 0; table < std::ssize(program.tables); ++table) {
    if (program.tables[table].content == twiddle::Content::kArray)
      spaces[program.tables[table].alias].insert(kFirstTable + table);
  }
  std::map<int, std::set<int>> next;
  for (const auto& [earlier, later] : aliases) {
    for (const int space : spaces[earlier]) next[space] = spaces[later];
  }
  program.instructions = Prefetcher(program.instructions).RunAhead(next);
  return program;
}

Program Prefetched(Program program, int registers) {
  program.instructions = Prefetcher(program.instructions).Run(registers);
  return program;
}

}  // namespace morpho::codegen
