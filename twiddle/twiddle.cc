module;

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

module morpho.twiddle;

import morpho.base.parallel;
import morpho.twiddle.spectrum;

namespace morpho::twiddle {
namespace {

// Enough work to repay handing it to a thread.
constexpr int64_t kElementsOfATask = 1 << 15;

std::vector<int32_t> Powers(int64_t prime, int64_t step) {
  const int64_t root = plan::PrimitiveRoot(prime);
  const int64_t count = prime - 1;
  std::vector<int32_t> powers(count);
  int64_t power = 1;
  for (int64_t exponent = 0; exponent < count; ++exponent) {
    powers[(count + step * exponent) % count] = static_cast<int32_t>(power);
    power = power * root % prime;
  }
  return powers;
}

// The j that lies at `index` of `table`.
int64_t ElementAt(const Table& table, int64_t index) {
  int64_t element = 0;
  for (const auto& [size, stride] : table.order) {
    element += index % size * stride;
    index /= size;
  }
  return (element + index) % table.count;
}

// A function that gives each element of the chirp for `length`. The angle is
// reduced in integers, since j^2 outgrows any mantissa.
template <typename Wide>
auto Chirp(int64_t length) {
  return [length, roots = Roots<Wide>(2 * length)](int64_t index) {
    return roots[plan::MultiplyModulo(index, index, 2 * length)];
  };
}

template <typename Wide>
std::vector<std::complex<Wide>> FilterSequence(const Table& table) {
  std::vector<std::complex<Wide>> sequence(table.count);
  if (table.content == Content::kRaderFilter) {
    const Roots<Wide> roots(table.modulus);
    const std::vector<int32_t> powers = Powers(table.modulus, -1);
    for (int64_t index = 0; index < table.count; ++index) {
      sequence[index] = roots[powers[index]];
    }
  } else {
    const auto chirp = Chirp<Wide>(table.modulus);
    ParallelFor(table.count, kElementsOfATask, [&](int64_t index) {
      const int64_t distance = std::min(index, table.count - index);
      if (distance < table.modulus)
        sequence[index] = std::conj(chirp(distance));
    });
  }
  return sequence;
}

template <typename Stored, typename Wide>
void FillNumbers(const Table& table, std::span<std::byte> bytes) {
  const auto write = [&](auto element) {
    ParallelFor(table.count, kElementsOfATask, [&](int64_t index) {
      const auto value = static_cast<std::complex<Stored>>(element(index));
      std::memcpy(&bytes[index * sizeof(value)], &value, sizeof(value));
    });
  };
  if (table.content == Content::kWindow) {
    const std::vector<Stored> weights(table.weights.begin(),
                                      table.weights.end());
    std::memcpy(bytes.data(), weights.data(), bytes.size());
  } else if (table.content == Content::kChirp) {
    write(Chirp<Wide>(table.modulus));
  } else if (table.order.empty()) {
    const long double less = table.content == Content::kRootsLessOne ? 1 : 0;
    write([&](int64_t index) {
      return Root(plan::MultiplyModulo(index, table.step, table.modulus),
                  table.modulus) -
             less;
    });
  } else {
    const std::vector<std::complex<Wide>> spectrum =
        Spectrum(FilterSequence<Wide>(table));
    write([&](int64_t index) {
      return spectrum[ElementAt(table, index)] / static_cast<Wide>(table.count);
    });
  }
}

}  // namespace

int ElementBytes(const Table& table) {
  if (table.content == Content::kPowers) return sizeof(int32_t);
  return (table.content == Content::kWindow ? 1 : 2) *
         plan::Bytes(table.precision);
}

int64_t Bytes(const Table& table) { return table.count * ElementBytes(table); }

void Fill(const Table& table, std::span<std::byte> bytes) {
  if (table.content == Content::kPowers) {
    const std::vector<int32_t> powers = Powers(table.modulus, table.step);
    for (int64_t index = 0; index < table.count; ++index)
      std::memcpy(&bytes[index * sizeof(int32_t)],
                  &powers[ElementAt(table, index)], sizeof(int32_t));
  } else if (table.precision == plan::Scalar::kDouble) {
    FillNumbers<double, long double>(table, bytes);
  } else {
    FillNumbers<float, double>(table, bytes);
  }
}

}  // namespace morpho::twiddle
