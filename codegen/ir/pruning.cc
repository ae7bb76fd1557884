module;

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

module morpho.codegen.ir.pruning;

import morpho.twiddle;

namespace morpho::codegen {

Program Pruned(Program program) {
  const std::vector<Instruction> code = std::exchange(program.instructions, {});
  std::vector<twiddle::Table> tables = std::exchange(program.tables, {});
  std::vector<bool> live(code.size());
  for (size_t index = code.size(); index-- > 0;) {
    const Instruction& instruction = code[index];
    // What has no result is there for its effect.
    if (instruction.type == Type::kNone || instruction.op == Op::kFetchAdd) {
      live[index] = true;
    }
    for (const Value operand : instruction.operands) {
      if (live[index] && operand != kNoValue) live[operand] = true;
    }
  }

  std::vector<Value> renamed(code.size(), kNoValue);
  std::vector<int16_t> table_spaces(tables.size(), 0);
  for (size_t index = 0; index < code.size(); ++index) {
    if (!live[index]) continue;
    Instruction instruction = code[index];
    for (Value& operand : instruction.operands) {
      if (operand != kNoValue) operand = renamed[operand];
    }
    if (instruction.space >= kFirstTable) {
      const int table = instruction.space - kFirstTable;
      if (table_spaces[table] == 0) {
        table_spaces[table] =
            static_cast<int16_t>(kFirstTable + program.tables.size());
        program.tables.push_back(std::move(tables[table]));
      }
      instruction.space = table_spaces[table];
    }
    renamed[index] = static_cast<Value>(program.instructions.size());
    program.instructions.push_back(instruction);
  }
  return program;
}

}  // namespace morpho::codegen
