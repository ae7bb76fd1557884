module;

#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.generate.table_kernels;

import morpho.codegen.generate.butterfly;
import morpho.codegen.generate.tables;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.plan.kernel;

namespace morpho::codegen {
namespace {

using plan::Scalar;

constexpr int kThreads = 256;

// The radices of `length`, in the order in which they are transformed.
std::vector<int64_t> RadicesOf(int64_t length) {
  std::vector<int64_t> radices;
  for (; length % 4 == 0; length /= 4) radices.push_back(4);
  absl::c_copy(plan::PrimeFactors(length), std::back_inserter(radices));
  return radices;
}

// Writes one program, each of whose `count` threads has an index.
class Writer {
 public:
  Writer(const twiddle::Table& table, int64_t count) : table_(table) {
    const Value group =
        builder_.Add(builder_.Convert(Type::kUint64, builder_.Group()),
                     builder_.ArgumentValue(kFirstGroup));
    const Index index =
        indexer_.Unknown(group, (count - 1) / kThreads, /*uniform=*/true) *
            kThreads +
        indexer_.Unknown(builder_.Thread(), kThreads - 1);
    exists_ = indexer_.Less(index, count);
    index_ = indexer_.Unknown(
        indexer_.Compute(indexer_.Select(exists_, index, 0)), count - 1);
  }

  Program Chirp() && {
    Store(table_.precision, index_, ChirpAt(index_));
    return Finish();
  }

  // What the filter is the spectrum of.
  Program Sequence() && {
    const Index distance =
        indexer_.Select(indexer_.Less(index_ * 2, table_.count), index_,
                        Index(table_.count) - index_);
    Store(Scalar::kDouble, index_, Conjugate(builder_, ChirpAt(distance)));
    return Finish();
  }

  // Butterflies over elements that lie number 0 apart, and their twiddles,
  // whose exponents are multiples of number 1.
  Program Butterflies(int64_t radix) && {
    const Value apart = builder_.Number(0);
    const Value index = Wide(index_);
    const Value low = builder_.Remainder(index, apart);
    const Value first = builder_.Add(
        builder_.Multiply(builder_.Subtract(index, low), Constant(radix)), low);
    const auto place = [&](int64_t which) {
      return indexer_.Unknown(
          builder_.Add(first, builder_.Multiply(apart, Constant(which))),
          table_.count - 1);
    };
    std::vector<Complex> values(radix);
    for (int64_t which = 0; which < radix; ++which)
      values[which] = Load(place(which));
    values = Butterfly(builder_, std::move(values), /*backward=*/false);
    const Index exponent = indexer_.Unknown(
        builder_.Multiply(low, builder_.Number(1)), table_.count / radix - 1);
    for (int64_t which = 0; which < radix; ++which) {
      const Complex root = tables_.RootPower(table_.count, radix, exponent,
                                             which, builder_.Boolean(true));
      Store(Scalar::kDouble, place(which),
            Multiply(builder_, values[which], root));
    }
    return Finish();
  }

  // From the digit-reversed spectrum to the table.
  Program Reordering() && {
    Index place;
    Index frequency;
    Index rest = index_;
    for (const auto& [size, stride] : table_.order) {
      const auto [quotient, digit] = indexer_.Divide(rest, size);
      frequency = frequency + digit * stride;
      rest = quotient;
    }
    rest = indexer_.Unknown(indexer_.Compute(frequency), table_.count - 1);
    for (const int64_t radix : RadicesOf(table_.count)) {
      const auto [quotient, digit] = indexer_.Divide(rest, radix);
      place = indexer_.Unknown(indexer_.Compute(place * radix + digit),
                               table_.count - 1);
      rest = quotient;
    }
    Store(table_.precision, index_,
          Scale(builder_, Load(place), builder_.Real(1.0L / table_.count)));
    return Finish();
  }

 private:
  Value Constant(int64_t number) {
    return builder_.Integer(Type::kUint64, number);
  }
  Value Wide(const Index& index) {
    return builder_.Convert(Type::kUint64, indexer_.Compute(index));
  }

  // Zero past the chirp's end. With j = 2^20 a + b, the exponent j^2 is
  // 2^20 ja + jb, whose terms fit 64 bits.
  Complex ChirpAt(const Index& index) {
    const int64_t modulus = 2 * table_.modulus;
    const Value whole = Wide(index);
    const Value split = Constant(1 << 20);
    const Value high = builder_.Remainder(
        builder_.Multiply(whole, builder_.Divide(whole, split)),
        Constant(modulus));
    const Value square = builder_.Add(
        builder_.Multiply(high, split),
        builder_.Multiply(whole, builder_.Remainder(whole, split)));
    return tables_.Root(
        modulus, 1,
        indexer_.Unknown(builder_.Remainder(square, Constant(modulus)),
                         modulus - 1),
        modulus, indexer_.Less(index, table_.modulus));
  }

  Complex Load(const Index& element) {
    const auto [real, imaginary] = builder_.Load(
        builder_.real(), Scalar::kDouble, 2,
        indexer_.AddressOf(kInput, element * 2 * plan::Bytes(Scalar::kDouble)),
        exists_);
    return {real, imaginary};
  }

  void Store(Scalar storage, const Index& element, Complex value) {
    builder_.Store(
        storage,
        indexer_.AddressOf(kOutput, element * 2 * plan::Bytes(storage)),
        exists_, value.real, value.imaginary);
  }

  Program Finish() {
    Program program = std::move(builder_).Finish();
    program.threads = kThreads;
    return program;
  }

  const twiddle::Table& table_;
  Builder builder_{Scalar::kDouble};
  Indexer indexer_{builder_};
  TableReader tables_{builder_, indexer_, {}};
  Index index_;
  Value exists_;
};

}  // namespace

TableKernels GenerateTableKernels(const twiddle::Table& table) {
  const int64_t count = table.count;
  if (table.content == twiddle::Content::kChirp)
    return {{{{Writer(table, count).Chirp()}}}, {{0, count}}};
  TableKernels kernels = {{{{Writer(table, count).Sequence()}}},
                          {{0, count}},
                          count * 2 * plan::Bytes(Scalar::kDouble)};
  int64_t apart = count;
  int64_t last = 0;
  for (const int64_t radix : RadicesOf(count)) {
    if (std::exchange(last, radix) != radix)
      kernels.entries.push_back(
          {{Writer(table, count / radix).Butterflies(radix)}});
    kernels.steps.push_back({static_cast<int>(kernels.entries.size()) - 1,
                             count / radix,
                             {apart / radix, count / apart}});
    apart /= radix;
  }
  kernels.steps.push_back({static_cast<int>(kernels.entries.size()), count});
  kernels.entries.push_back({{Writer(table, count).Reordering()}});
  return kernels;
}

}  // namespace morpho::codegen
