// Real numbers in each of their stored formats, on the host.

module;

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

export module morpho.runtime.sim.scalars;

import morpho.plan;

namespace morpho::runtime {

template <typename Stored>
Stored Read(const std::byte* bytes) {
  Stored stored;
  std::memcpy(&stored, bytes, sizeof(stored));
  return stored;
}

template <typename Stored>
void Write(Stored stored, std::byte* bytes) {
  std::memcpy(bytes, &stored, sizeof(stored));
}

// The number that is stored as `scalar` at `bytes`.
export inline double Decode(plan::Scalar scalar, const std::byte* bytes) {
  switch (scalar) {
    case plan::Scalar::kHalf:
      return static_cast<float>(Read<_Float16>(bytes));
    case plan::Scalar::kBFloat16:
      return std::bit_cast<float>(uint32_t{Read<uint16_t>(bytes)} << 16);
    case plan::Scalar::kSingle:
      return Read<float>(bytes);
    case plan::Scalar::kInt8:
      return Read<int8_t>(bytes);
    case plan::Scalar::kInt16:
      return Read<int16_t>(bytes);
    default:
      return Read<double>(bytes);
  }
}

// Stores `number` as `scalar` at `bytes`, rounded to nearest and even.
export inline void Encode(plan::Scalar scalar, double number,
                          std::byte* bytes) {
  const auto single = static_cast<float>(number);
  const auto bits = std::bit_cast<uint32_t>(single);
  switch (scalar) {
    case plan::Scalar::kHalf:
      return Write(static_cast<_Float16>(single), bytes);
    case plan::Scalar::kBFloat16:
      return Write<uint16_t>(std::isnan(single)
                                 ? 0x7fc0
                                 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16,
                             bytes);
    case plan::Scalar::kSingle:
      return Write(single, bytes);
    case plan::Scalar::kInt8:
      return Write(static_cast<int8_t>(std::rint(number)), bytes);
    case plan::Scalar::kInt16:
      return Write(static_cast<int16_t>(std::rint(number)), bytes);
    default:
      return Write(number, bytes);
  }
}

}  // namespace morpho::runtime
