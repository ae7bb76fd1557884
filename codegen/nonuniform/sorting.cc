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

// The sums of `own` over the threads before this one, and over all. It uses a
// word of LDS for each, from byte `offset` on.
std::pair<Word, Word> SumsOverThreads(Scaffold& scaffold, Word own, int threads,
                                      int64_t offset) {
  const Word thread = scaffold.Thread();
  Word sum = own;
  for (int distance = 1; distance <= threads; distance *= 2) {
    scaffold.builder.Barrier();
    scaffold.StoreLds(thread * 4, offset, scaffold.always, sum.value);
    scaffold.builder.Barrier();
    if (distance < threads)
      sum = sum.If(
          thread < distance,
          sum + scaffold.LoadWord((thread - distance).AtMost(thread), offset));
  }
  return {sum - own, scaffold.LoadWord(thread.Of(threads - 1), offset)};
}

// A workgroup's run of the keys of a kCount or a kPartition.
class Run {
 public:
  // `counts` is the shape of theirs.
  Run(Scaffold& scaffold, const graph::Shape& counts, int threads)
      : scaffold_(scaffold),
        digits_(counts[1]),
        threads_(threads),
        number_(scaffold.Group(counts[0])),
        at_(scaffold.At(number_, BoundOn(counts[0]), /*uniform=*/true)),
        begin_(number_ * scaffold.node.step),
        count_((scaffold.Given(scaffold.Operand(0).elements()) - begin_)
                   .AtMost(scaffold.node.step)) {}

  Word DigitOf(Word key) const {
    return (key >> scaffold_.node.first).As(kUint32) & (digits_ - 1);
  }

  // Calls `visit` with a thread's digits, and where their counts are.
  void ForEachDigit(
      absl::FunctionRef<void(Word, const Coordinates&, Value exists)> visit) {
    for (int first = 0; first < digits_; first += threads_) {
      const Word digit = scaffold_.Thread() + first;
      visit(digit, {at_, scaffold_.At(digit, digits_)},
            digits_ < threads_ ? digit < digits_ : scaffold_.always);
    }
    scaffold_.builder.Barrier();
  }

  // Calls `visit` with each index within it and what `load` gives for that, for
  // all threads in step.
  void ForEachIndex(absl::FunctionRef<Word(Word, Value exists)> load,
                    absl::FunctionRef<void(Word, Word, Value exists)> visit) {
    const int step = kBatch * threads_;
    scaffold_.builder.Loop(
        ((count_ + (step - 1)) / step).value, [&](Value turn) {
          std::vector<std::pair<Word, Word>> loaded;
          for (int first = 0; first < step; first += threads_) {
            const Word index =
                scaffold_.WordOf(turn) * step + scaffold_.Thread() + first;
            loaded.emplace_back(index, load(index, index < count_));
          }
          for (const auto& [index, key] : loaded)
            visit(index, key, index < count_);
        });
    scaffold_.builder.Barrier();
  }

  void ForEachKey(absl::FunctionRef<void(Word, Value exists)> visit) {
    ForEachIndex(
        [&](Word index, Value exists) {
          return scaffold_.ReadWord(0, begin_ + index, exists);
        },
        [&](Word, Word key, Value exists) { visit(key, exists); });
  }

 private:
  Scaffold& scaffold_;
  const int64_t digits_;
  const int threads_;
  const Word number_;
  const Coordinate at_;
  const Word begin_;
  const Word count_;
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
  const Value carried = builder.Variable(scaffold.Constant(0).value);
  builder.Loop((count / (kBatch * kThreads) + 1).value, [&](Value turn) {
    const Word first = (scaffold.WordOf(turn) * kThreads + thread) * kBatch;
    std::vector<Word> sums = {scaffold.Constant(0)};
    for (int index = 0; index < kBatch; ++index)
      sums.push_back(
          sums.back() +
          scaffold.WordOf(
              scaffold.Read(0, at(first + index), first + index < count).real));
    const auto [before, total] =
        SumsOverThreads(scaffold, sums.back(), kThreads, 0);
    const Word earlier = scaffold.WordOf(builder.Read(carried));
    for (int index = 0; index < kBatch; ++index)
      scaffold.Write(at(first + index), first + index < count + 1,
                     {(earlier + before + sums[index]).value});
    builder.Assign(carried, (earlier + total).value);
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
  run.ForEachKey([&](Word key, Value exists) {
    scaffold.builder.Atomic(Op::kAtomicAdd,
                            {.narrow = (run.DigitOf(key) * 4).value}, exists,
                            scaffold.Constant(1).value);
  });
  run.ForEachDigit([&](Word digit, const Coordinates& at, Value exists) {
    scaffold.Write(at, exists,
                   {scaffold.LoadWord(digit.If(exists, 0), 0).value});
  });
  const int64_t lds_bytes = 4 * scaffold.node.shape[1];
  return std::move(scaffold).Finish(kThreads, lds_bytes, target);
}

// The run is put in order in LDS, so that it is stored in whole sectors. The
// threads that have one digit each set a bit in its mask, and so learn their
// order. The last of them clears that, and moves the digit's place on.
GraphKernel GeneratePartition(Scaffold& scaffold, const plan::Target& target) {
  Builder& builder = scaffold.builder;
  const graph::Shape& counts = scaffold.Operand(1).shape;
  // After the masks: each digit's place in LDS, how far on that is in memory,
  // and the keys.
  const int64_t places = 8 * counts[1];
  const int64_t shifts = 12 * counts[1];
  const int64_t keys = 16 * counts[1];
  const Value zero = scaffold.Constant(0).value;
  Run run(scaffold, counts, kPartitionThreads);
  Word earlier = scaffold.Constant(0);
  run.ForEachDigit([&](Word digit, const Coordinates& at, Value exists) {
    const Word begin =
        scaffold.WordOf(scaffold.Read(2, {at[1], at[0]}, exists).real);
    const auto [before, total] = SumsOverThreads(
        scaffold, scaffold.WordOf(scaffold.Read(1, at, exists).real),
        kPartitionThreads, keys);
    scaffold.StoreLds(digit * 8, 0, exists, zero, zero);
    scaffold.StoreLds(digit * 4, places, exists, (earlier + before).value);
    scaffold.StoreLds(digit * 4, shifts, exists,
                      (begin - earlier - before).value);
    earlier = earlier + total;
  });
  const Word thread = scaffold.Thread();
  const Word bit = scaffold.Constant(1) << (thread & 31);
  const Value is_low = thread < 32;
  run.ForEachKey([&](Word key, Value exists) {
    const Word digit = run.DigitOf(key);
    builder.Atomic(Op::kAtomicAdd,
                   {.narrow = (digit * 8 + (thread >> 5) * 4).value}, exists,
                   bit.value);
    builder.Barrier();
    const Complex mask = scaffold.LoadLds(kUint32, 2, digit * 8, 0);
    const Word low = scaffold.WordOf(mask.real);
    const Word high = scaffold.WordOf(mask.imaginary);
    const Word own = low.If(is_low, high);
    const Word place = scaffold.LoadWord(digit, places) +
                       CountOf(own & (bit - 1)) +
                       CountOf(low.Of(0).If(is_low, low));
    builder.Barrier();
    const Value is_last = builder.And(builder.And(exists, (own >> 1) < bit),
                                      high.If(is_low, 0) < 1);
    scaffold.StoreLds(digit * 8, 0, is_last, zero, zero);
    scaffold.StoreLds(digit * 4, places, is_last, (place + 1).value);
    scaffold.StoreLds(place * 8, keys, exists, key.As(kUint32).value,
                      (key >> 32).As(kUint32).value);
    builder.Barrier();
  });
  run.ForEachIndex(
      [&](Word index, Value exists) {
        const auto [low, high] =
            scaffold.LoadLds(kUint32, 2, index.If(exists, 0) * 8, keys);
        return (scaffold.WordOf(high).As(kUint64) << 32) +
               scaffold.WordOf(low).As(kUint64);
      },
      [&](Word index, Word key, Value exists) {
        const Word place = index + scaffold.LoadWord(run.DigitOf(key), shifts);
        scaffold.Write({scaffold.At(place, BoundOn(scaffold.node.elements()))},
                       exists, {key.value});
      });
  const int64_t lds_bytes = keys + 8 * scaffold.node.step;
  return std::move(scaffold).Finish(kPartitionThreads, lds_bytes, target);
}

}  // namespace morpho::codegen
