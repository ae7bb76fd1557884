module;

#include <cstdint>
#include <utility>

module morpho.codegen.generate.table_kernels;

import morpho.codegen.generate.butterfly;
import morpho.codegen.generate.tables;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.plan.kernel;

namespace morpho::codegen {
namespace {

constexpr int kThreads = 256;

class Writer {
 public:
  explicit Writer(const twiddle::Table& table)
      : table_(table), builder_(table.precision) {
    const Value group =
        builder_.Add(builder_.Convert(Type::kUint64, builder_.Group()),
                     builder_.ArgumentValue(kFirstGroup));
    index_ = indexer_.Unknown(group, (table.count - 1) / kThreads,
                              /*uniform=*/true) *
                 kThreads +
             indexer_.Unknown(builder_.Thread(), kThreads - 1);
    exists_ = indexer_.Less(index_, table.count);
  }

  Program Chirp() && {
    const bool filter = table_.content == twiddle::Content::kBluesteinFilter;
    const Index inside = indexer_.Select(exists_, index_, 0);
    const Index distance =
        filter ? indexer_.Select(indexer_.Less(inside * 2, table_.count),
                                 inside, Index(table_.count) - inside)
               : inside;
    const int64_t modulus = 2 * table_.modulus;
    const Complex root =
        TableReader(builder_, indexer_, {})
            .Root(modulus, 1, SquareModulo(distance, modulus), modulus,
                  indexer_.Less(distance, table_.modulus));
    return Finish(filter ? Conjugate(builder_, root) : root);
  }

  Program Reordering() && {
    Index rest = index_;
    Index element;
    for (const auto& [size, stride] : table_.order) {
      const auto [quotient, digit] = indexer_.Divide(rest, size);
      element = element + digit * stride;
      rest = quotient;
    }
    const auto [real, imaginary] = builder_.Load(
        builder_.real(), table_.precision, 2,
        AddressOf(kInput, indexer_.Remainder(element, table_.count)), exists_);
    // One rounded factor would put the same error into every result.
    const long double factor = 1.0L / static_cast<long double>(table_.count);
    const long double rounded = table_.precision == plan::Scalar::kDouble
                                    ? static_cast<double>(factor)
                                    : static_cast<float>(factor);
    const auto scaled = [&](Value part) {
      return builder_.MultiplyAdd(
          part, builder_.Real(rounded),
          builder_.Multiply(part, builder_.Real(factor - rounded)));
    };
    return Finish({scaled(real), scaled(imaginary)});
  }

 private:
  // With j = 2^20 a + b, as (ja 2^20 + jb), whose terms fit 64 bits.
  Index SquareModulo(const Index& index, int64_t modulus) {
    const auto number = [&](int64_t value) {
      return builder_.Integer(Type::kUint64, value);
    };
    const Value whole =
        builder_.Convert(Type::kUint64, indexer_.Compute(index));
    const Value split = number(1 << 20);
    const Value high = builder_.Remainder(
        builder_.Multiply(whole, builder_.Divide(whole, split)),
        number(modulus));
    const Value sum = builder_.Add(
        builder_.Multiply(high, split),
        builder_.Multiply(whole, builder_.Remainder(whole, split)));
    return indexer_.Unknown(builder_.Remainder(sum, number(modulus)),
                            modulus - 1);
  }

  Address AddressOf(Space space, const Index& element) {
    return indexer_.AddressOf(space, element * twiddle::ElementBytes(table_));
  }

  Program Finish(Complex value) {
    builder_.Store(table_.precision, AddressOf(kOutput, index_), exists_,
                   value.real, value.imaginary);
    Program program = std::move(builder_).Finish();
    program.threads = kThreads;
    return program;
  }

  const twiddle::Table& table_;
  Builder builder_;
  Indexer indexer_{builder_};
  Index index_;
  Value exists_;
};

}  // namespace

Program GenerateChirp(const twiddle::Table& table) {
  return Writer(table).Chirp();
}

Program GenerateReordering(const twiddle::Table& table) {
  return Writer(table).Reordering();
}

}  // namespace morpho::codegen
