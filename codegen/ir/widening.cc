module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

module morpho.codegen.ir.widening;

import morpho.plan.problem;
import morpho.twiddle;

namespace morpho::codegen {
namespace {

constexpr int kLeastBytes = 8;
constexpr int kMostBytes = 16;

// For each value, the largest divisor of kMostBytes that is known to divide it.
std::vector<int> Alignments(const std::vector<Instruction>& code) {
  std::vector<int> alignments(code.size(), 1);
  for (Value value = 0; value < std::ssize(code); ++value) {
    const Instruction& instruction = code[value];
    const auto of = [&](int operand) {
      return alignments[instruction.operands[operand]];
    };
    const Op op = instruction.op;
    if (op == Op::kConstant) {
      alignments[value] = static_cast<int>(
          std::gcd(instruction.immediate % kMostBytes, kMostBytes));
    } else if (op == Op::kArgument || op == Op::kNumber) {
      // Each line of an array is counted from its own start.
      alignments[value] = kMostBytes;
    } else if (op == Op::kConvert) {
      alignments[value] = of(0);
    } else if (op == Op::kAdd || op == Op::kSubtract || op == Op::kXor) {
      alignments[value] = std::min(of(0), of(1));
    } else if (op == Op::kMultiply) {
      alignments[value] = std::min(of(0) * of(1), kMostBytes);
    }
  }
  return alignments;
}

int BytesOf(const Instruction& access) {
  return access.width * plan::Bytes(access.storage);
}

// For each access that can be joined with another, that other.
std::vector<Value> Partners(const Program& program) {
  const std::vector<Instruction>& code = program.instructions;
  const std::vector<int> alignments = Alignments(code);
  std::vector<Value> partners(code.size(), kNoValue);
  // Accesses that may change places, by the wide access that each is half of.
  std::map<std::tuple<int16_t, int, Operands, int64_t>, Value> halves;
  Op last = Op::kBarrier;
  for (Value value = 0; value < std::ssize(code); ++value) {
    const Instruction& access = code[value];
    const bool moves = access.op == Op::kLoad || access.op == Op::kStore;
    if ((!moves && access.op != Op::kBarrier) ||
        (access.space >= kFirstTable &&
         program.tables[access.space - kFirstTable].content <
             twiddle::Content::kArray))
      continue;
    if (std::exchange(last, access.op) != access.op) halves.clear();
    const int bytes = 2 * BytesOf(access);
    const Value offset = access.operands[kNarrowOffset];
    if (bytes < kLeastBytes || bytes > kMostBytes ||
        CallbackOf(program, access) != plan::Callback::kNone ||
        (offset != kNoValue && alignments[offset] < bytes) ||
        (access.space == kLds && access.operands[kWideOffset] != kNoValue))
      continue;
    Operands shared = access.operands;
    if (access.op == Op::kStore)
      std::fill(shared.begin() + kFirstStored, shared.end(), kNoValue);
    const auto [half, is_first] = halves.try_emplace(
        {access.space, bytes, shared, access.immediate & -bytes}, value);
    const Value other = half->second;
    if (is_first || (code[other].immediate ^ access.immediate) != bytes / 2)
      continue;
    partners[value] = other;
    partners[other] = value;
    halves.erase(half);
  }
  return partners;
}

}  // namespace

Program Widened(Program program) {
  const std::vector<Value> partners = Partners(program);
  const std::vector<Instruction> code = std::exchange(program.instructions, {});
  std::vector<Instruction>& wide = program.instructions;
  std::vector<Value> renamed(code.size(), kNoValue);
  const auto append = [&](Instruction instruction) {
    for (Value& operand : instruction.operands) {
      if (operand != kNoValue) operand = renamed[operand];
    }
    wide.push_back(instruction);
    return static_cast<Value>(wide.size()) - 1;
  };
  for (Value value = 0; value < std::ssize(code); ++value) {
    const Instruction& instruction = code[value];
    const Value partner = partners[value];
    if (partner == kNoValue) {
      const Value first = instruction.operands[0];
      // A wide load is followed by all of its numbers.
      renamed[value] =
          instruction.op == Op::kNext && partners[first] != kNoValue
              ? renamed[first] + 1
              : append(instruction);
      continue;
    }
    // A load stands where the earlier one did, and a store where the later did.
    const bool loads = instruction.op == Op::kLoad;
    if (loads != (value < partner)) continue;
    const auto [low, high] = std::ranges::minmax(
        {value, partner}, {}, [&](Value each) { return code[each].immediate; });
    const int width = instruction.width;
    Instruction both = code[low];
    both.width *= 2;
    both.widened = true;
    if (!loads)
      std::copy_n(code[high].operands.begin() + kFirstStored, width,
                  both.operands.begin() + kFirstStored + width);
    renamed[low] = append(both);
    renamed[high] = renamed[low] + width;
    for (int part = 0; loads && part + 1 < both.width; ++part)
      wide.push_back({.op = Op::kNext,
                      .type = both.type,
                      .operands = OperandsOf({renamed[low] + part})});
  }
  return program;
}

}  // namespace morpho::codegen
