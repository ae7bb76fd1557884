module;

#include <bit>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <optional>
#include <span>
#include <utility>

module morpho.codegen.generate.tables;

namespace morpho::codegen {

TableReader::TableReader(Builder& builder, Indexer& indexer,
                         std::span<const double> window, int first_alias)
    : builder_(builder),
      indexer_(indexer),
      window_space_(
          builder.SpaceOf({.content = twiddle::Content::kWindow,
                           .precision = builder.precision(),
                           .count = std::ssize(window),
                           .weights = {window.begin(), window.end()}})),
      alias_(first_alias) {}

Complex TableReader::Element(twiddle::Table table, const Index& index,
                             Value condition) {
  return ElementAt(std::move(table),
                   index * 2 * plan::Bytes(builder_.precision()), condition);
}

Complex TableReader::ElementAt(twiddle::Table table, const Index& byte,
                               Value condition) {
  table.precision = builder_.precision();
  table.alias = alias_;
  const auto [real, imaginary] = builder_.Load(
      builder_.real(), table.precision, 2,
      indexer_.AddressOf(builder_.SpaceOf(table),
                         table.multiple != 0 ? byte + member_offset_ : byte),
      condition);
  return {real, imaginary};
}

Complex TableReader::Root(int64_t modulus, int64_t step, const Index& index,
                          int64_t count, Value condition, int multiple) {
  const int64_t low_count = plan::FineRoots(count);
  if (low_count == count) {
    return Element({.count = count,
                    .modulus = modulus,
                    .step = step,
                    .multiple = multiple},
                   index, condition);
  }
  const auto [high, low] = indexer_.Divide(index, low_count);
  const Complex coarse =
      Root(modulus, step * low_count, high, plan::DivideUp(count, low_count),
           condition, multiple);
  const Complex fine = Element({.content = twiddle::Content::kRootsLessOne,
                                .count = low_count,
                                .modulus = modulus,
                                .step = step,
                                .multiple = multiple},
                               low, condition);
  return MultiplyAdd(builder_, coarse, fine, coarse);
}

Complex TableReader::RootPower(int64_t modulus, int64_t radix,
                               const Index& index, int64_t power,
                               Value condition, std::optional<Complex> factor) {
  if (power == 0)
    return factor.value_or(Complex{builder_.Real(1), builder_.Real(0)});
  // Reading the powers of two and multiplying for the rest keeps both the reads
  // and the roundings to a logarithm of the radix.
  const auto top = static_cast<int64_t>(std::bit_floor<uint64_t>(power));
  return Multiply(
      builder_, Root(modulus, top, index, modulus / radix, condition),
      RootPower(modulus, radix, index, power - top, condition, factor));
}

std::pair<Complex, Complex> TableReader::Turn(int64_t modulus, int64_t step,
                                              const Index& index, int64_t phase,
                                              int factor) {
  const auto [least, most] = indexer_.RangeOf(index);
  const bool descends = most == index.constant();
  const int64_t origin = descends ? most : least;
  const std::complex<long double> fixed =
      static_cast<long double>(factor) *
      twiddle::Root(((step * origin + phase) % modulus + modulus) % modulus,
                    modulus);
  const Complex constant = {builder_.Real(fixed.real()),
                            builder_.Real(fixed.imag())};
  if (least == most || step == 0)
    return {{builder_.Real(1), builder_.Real(0)}, constant};
  const Complex root =
      Root(modulus, std::abs(step), (index - origin) * (descends ? -1 : 1),
           most - least + 1, builder_.Boolean(true));
  return {descends == (step < 0) ? root : Conjugate(builder_, root), constant};
}

std::pair<Value, Value> TableReader::Weights(const Index& index, int width,
                                             Value condition) {
  const plan::Scalar precision = builder_.precision();
  return builder_.Load(
      builder_.real(), precision, width,
      indexer_.AddressOf(window_space_, index * plan::Bytes(precision)),
      condition);
}

Index TableReader::Power(int64_t prime, int sign,
                         std::span<const plan::Progression> order,
                         const Index& index) {
  const twiddle::Table table = {.content = twiddle::Content::kPowers,
                                .count = prime - 1,
                                .modulus = prime,
                                .step = sign,
                                .order = {order.begin(), order.end()}};
  const Address address = indexer_.AddressOf(
      builder_.SpaceOf(table), index * twiddle::ElementBytes(table));
  return indexer_.Unknown(builder_
                              .Load(Type::kUint32, table.precision, 1, address,
                                    builder_.Boolean(true))
                              .first,
                          prime - 1);
}

}  // namespace morpho::codegen
