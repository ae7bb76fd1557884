module;

#include <iterator>
#include <span>
#include <vector>

module morpho.runtime.sim.rows;

namespace morpho::runtime {

using codegen::kNoValue;
using codegen::Op;
using codegen::Value;

Rows::Rows(const codegen::Program& program)
    : row_(program.instructions.size()),
      partner_(row_.size(), kNoValue),
      threads_(program.threads) {
  const std::vector<codegen::Instruction>& code = program.instructions;
  std::vector<Value> last_use(code.size(), kNoValue);
  for (Value value = 0; value < std::ssize(code); ++value) {
    const Op op = code[value].op;
    const Value first = code[value].operands[0];
    if (op == Op::kNext || codegen::ClosesBlock(op)) partner_[first] = value;
    for (const Value operand : code[value].operands) {
      if (operand != kNoValue) last_use[operand] = value;
    }
    if (op != Op::kEnd || code[first].op != Op::kLoop) continue;
    // What a loop uses from before it is needed in every turn.
    for (Value& use : std::span(last_use).first(first))
      use = use >= first ? value : use;
  }
  std::vector<std::vector<Value>> dying(code.size());
  std::vector<int> unused;
  int count = 0;
  const auto take = [&](Value value) {
    if (unused.empty()) unused.push_back(count++);
    row_[value] = unused.back();
    unused.pop_back();
    if (last_use[value] != kNoValue) dying[last_use[value]].push_back(value);
  };
  for (Value value = 0; value < std::ssize(code); ++value) {
    const Op op = code[value].op;
    if (op != Op::kNext && code[value].type != codegen::Type::kNone)
      take(value);
    for (Value next = partner_[value]; op == Op::kLoad && next != kNoValue;
         next = partner_[next])
      take(next);
    for (const Value dead : dying[value]) unused.push_back(row_[dead]);
  }
  cells_.resize(count * threads_);
}

}  // namespace morpho::runtime
