module;

#include <cstdint>
#include <iterator>
#include <map>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.ir.forwarding;

import morpho.codegen.ir.pruning;
import morpho.plan.problem;

namespace morpho::codegen {
namespace {

bool TouchesLds(const Instruction& instruction) {
  return IsAccess(instruction) && instruction.space == kLds;
}

bool IsFixed(const Instruction& access) {
  return access.operands[kCondition] == kNoValue &&
         access.operands[kWideOffset] == kNoValue &&
         access.operands[kNarrowOffset] == kNoValue;
}

}  // namespace

Program Forwarded(Program program) {
  const std::vector<Instruction> code = program.instructions;
  if (absl::c_any_of(code, [](const Instruction& each) {
        return TouchesLds(each) && !IsFixed(each);
      }))
    return program;
  std::vector<Value> renamed(code.size());
  absl::c_iota(renamed, 0);
  std::map<int64_t, Value> stored;
  const auto at = [&](const Instruction& access, int part) -> Value& {
    return stored[access.immediate + part * plan::Bytes(access.storage)];
  };
  for (Value value = 0; value < std::ssize(code); ++value) {
    Instruction& instruction = program.instructions[value];
    for (Value& operand : instruction.operands) {
      if (operand != kNoValue) operand = renamed[operand];
    }
    if (instruction.op == Op::kNext) {
      const Instruction& load = code[code[value].operands[0]];
      if (TouchesLds(load)) renamed[value] = at(load, 1);
    } else if (TouchesLds(instruction) && instruction.op == Op::kLoad) {
      renamed[value] = at(instruction, 0);
    } else if (TouchesLds(instruction) || instruction.op == Op::kBarrier) {
      for (int part = 0; part < instruction.width; ++part)
        at(instruction, part) = instruction.operands[kFirstStored + part];
      instruction = {.op = Op::kConstant, .type = Type::kBool};
    }
  }
  program.lds_bytes = 0;
  return Pruned(std::move(program));
}

}  // namespace morpho::codegen
