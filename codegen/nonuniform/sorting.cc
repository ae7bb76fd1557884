module;

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"

module morpho.codegen.nonuniform.sorting;

namespace morpho::codegen {
namespace {

using enum Type;

constexpr int kThreads = 256;
// Those of a partition have a bit each in two words.
constexpr int kPartitionThreads = 64;
// A thread loads so many elements before it needs one.
constexpr int kBatch = 8;

// The set bits of `bits`.
Word CountOf(Word bits) {
  bits = bits - ((bits >> 1) & 0x55555555);
  bits = (bits & 0x33333333) + ((bits >> 2) & 0x33333333);
  return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

// A workgroup's run of the keys of a kCount or a kPartition.
class Run {
 public:
  // `table` is the shape of their counts.
  Run(Scaffold& scaffold, const graph::Shape& table, int threads)
      : scaffold_(scaffold),
        table_(table),
        threads_(threads),
        number_(scaffold.Group(table[1])) {}

  // Calls `visit` with a thread's digits, and where the table has each.
  void ForEachDigit(
      absl::FunctionRef<void(Word, const Coordinates&, Value exists)> visit) {
    for (int first = 0; first < table_[0]; first += threads_) {
      const Word digit = scaffold_.Thread() + first;
      visit(digit,
            {scaffold_.At(digit, table_[0]),
             scaffold_.At(number_, BoundOn(table_[1]), true)},
            table_[0] < threads_ ? digit < table_[0] : scaffold_.always);
    }
    scaffold_.builder.Barrier();
  }

  // Calls `visit` with each key and its digit, for all threads in step.
  void ForEachKey(absl::FunctionRef<void(Word, Word, Value exists)> visit) {
    const graph::Node& node = scaffold_.node;
    const Word run = scaffold_.Given(node.step);
    const Word begin = number_ * run;
    const Word count =
        (scaffold_.Given(scaffold_.Operand(0).elements()) - begin).AtMost(run);
    const int step = kBatch * threads_;
    scaffold_.builder.Loop(
        ((count + (step - 1)) / step).value, [&](Value turn) {
          std::vector<std::pair<Word, Value>> keys;
          for (int first = 0; first < step; first += threads_) {
            const Word index =
                scaffold_.WordOf(turn) * step + scaffold_.Thread() + first;
            keys.emplace_back(
                scaffold_.ReadWord(0, begin + index, index < count),
                index < count);
          }
          for (const auto& [key, exists] : keys)
            visit(key, (key >> node.first).As(kUint32) & (table_[0] - 1),
                  exists);
        });
  }

 private:
  Scaffold& scaffold_;
  const graph::Shape& table_;
  const int threads_;
  const Word number_;
};

}  // namespace

// A workgroup takes a line in runs, of which each thread has some neighbours.
GraphKernel GenerateScan(Scaffold& scaffold, const plan::Target& target) {
  Builder& builder = scaffold.builder;
  const int64_t extent = scaffold.node.shape.back();
  const Word count = scaffold.Given(extent - 1);
  const Word thread = scaffold.Thread();
  const Coordinates line =
      scaffold.BatchAt(scaffold.Group(scaffold.BatchSize()));
  const auto at = [&](Word index) {
    Coordinates all = line;
    all.push_back(scaffold.At(index, BoundOn(extent)));
    return all;
  };
  const auto of_thread = [&](Word other) {
    return scaffold.WordOf(scaffold.LoadLds(kUint32, 1, other * 4, 0).real);
  };
  const Value carried = builder.Variable(scaffold.Constant(0).value);
  builder.Loop((count / (kBatch * kThreads) + 1).value, [&](Value turn) {
    const Word first = (scaffold.WordOf(turn) * kThreads + thread) * kBatch;
    std::vector<Word> sums = {scaffold.Constant(0)};
    for (int index = 0; index < kBatch; ++index)
      sums.push_back(
          sums.back() +
          scaffold.WordOf(
              scaffold.Read(0, at(first + index), first + index < count).real));
    // After the last round it has the sum of the threads up to this one.
    Word sum = sums.back();
    for (int distance = 1; distance <= kThreads; distance *= 2) {
      builder.Barrier();
      scaffold.StoreLds(thread * 4, 0, scaffold.always, sum.value);
      builder.Barrier();
      if (distance < kThreads)
        sum = sum.If(thread < distance,
                     sum + of_thread((thread - distance).AtMost(thread)));
    }
    const Word before = scaffold.WordOf(builder.Read(carried));
    for (int index = 0; index < kBatch; ++index)
      scaffold.Write(at(first + index), first + index < count + 1,
                     {(before + sum - sums.back() + sums[index]).value});
    builder.Assign(carried,
                   (before + of_thread(scaffold.Constant(kThreads - 1))).value);
  });
  return std::move(scaffold).Finish(kThreads, 4 * kThreads, target);
}

GraphKernel GenerateSearch(Scaffold& scaffold, const plan::Target& target) {
  Builder& builder = scaffold.builder;
  const int64_t targets = scaffold.node.elements();
  const int64_t elements = scaffold.Operand(0).elements();
  const Word index =
      scaffold.Group(plan::DivideUp(targets, kThreads)) * kThreads +
      scaffold.Thread();
  const Value exists = index < scaffold.Given(targets);
  const Word wanted = scaffold.ReadWord(1, index, exists);
  const Word count = scaffold.Given(elements);
  const Word bits = scaffold.Given(std::bit_width<uint64_t>(elements));
  const Value found = builder.Variable(scaffold.Constant(0).value);
  builder.Loop(bits.value, [&](Value turn) {
    const Word less = scaffold.WordOf(builder.Read(found));
    const Word more =
        (less + (scaffold.Constant(1) << (bits - scaffold.WordOf(turn) - 1)))
            .AtMost(count);
    builder.Assign(
        found, more.If(scaffold.ReadWord(0, more - 1) < wanted, less).value);
  });
  scaffold.Write({scaffold.At(index, BoundOn(targets))}, exists,
                 {builder.Read(found)});
  return std::move(scaffold).Finish(kThreads, 0, target);
}

GraphKernel GenerateCount(Scaffold& scaffold, const plan::Target& target) {
  Run run(scaffold, scaffold.node.shape, kThreads);
  run.ForEachDigit([&](Word digit, const Coordinates&, Value exists) {
    scaffold.StoreLds(digit * 4, 0, exists, digit.Of(0).value);
  });
  run.ForEachKey([&](Word, Word digit, Value exists) {
    scaffold.builder.Atomic(Op::kAtomicAdd, {.narrow = (digit * 4).value},
                            exists, digit.Of(1).value);
  });
  scaffold.builder.Barrier();
  run.ForEachDigit([&](Word digit, const Coordinates& at, Value exists) {
    scaffold.Write(at, exists,
                   scaffold.LoadLds(kUint32, 1, digit.If(exists, 0) * 4, 0));
  });
  return std::move(scaffold).Finish(kThreads, 4 * scaffold.node.shape[0],
                                    target);
}

// The threads that have one digit each set a bit in its mask, and so learn
// their order. The last of them clears that, and moves the digit's place on.
GraphKernel GeneratePartition(Scaffold& scaffold, const plan::Target& target) {
  Builder& builder = scaffold.builder;
  const graph::Shape& table = scaffold.Operand(1).shape;
  const int64_t places = 8 * table[0];
  const Value zero = scaffold.Constant(0).value;
  Run run(scaffold, table, kPartitionThreads);
  run.ForEachDigit([&](Word digit, const Coordinates& at, Value exists) {
    scaffold.StoreLds(digit * 8, 0, exists, zero, zero);
    scaffold.StoreLds(digit * 4, places, exists,
                      scaffold.Read(1, at, exists).real);
  });
  const Word thread = scaffold.Thread();
  const Word bit = scaffold.Constant(1) << (thread & 31);
  const Value is_low = thread < 32;
  run.ForEachKey([&](Word key, Word digit, Value exists) {
    builder.Atomic(Op::kAtomicAdd,
                   {.narrow = (digit * 8 + (thread >> 5) * 4).value}, exists,
                   bit.value);
    builder.Barrier();
    const Complex mask = scaffold.LoadLds(kUint32, 2, digit * 8, 0);
    const Word low = scaffold.WordOf(mask.real);
    const Word high = scaffold.WordOf(mask.imaginary);
    const Word own = low.If(is_low, high);
    const Word place =
        scaffold.WordOf(scaffold.LoadLds(kUint32, 1, digit * 4, places).real) +
        CountOf(own & (bit - 1)) + CountOf(low.Of(0).If(is_low, low));
    builder.Barrier();
    const Value is_last = builder.And(builder.And(exists, (own >> 1) < bit),
                                      high.If(is_low, 0) < 1);
    scaffold.StoreLds(digit * 8, 0, is_last, zero, zero);
    scaffold.StoreLds(digit * 4, places, is_last, (place + 1).value);
    builder.Barrier();
    scaffold.Write({scaffold.At(place, BoundOn(scaffold.node.elements()))},
                   exists, {key.value});
  });
  return std::move(scaffold).Finish(kPartitionThreads, 12 * table[0], target);
}

}  // namespace morpho::codegen
