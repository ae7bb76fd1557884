#include <complex>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

import morpho.plan.problem;
import morpho.twiddle;
import morpho.twiddle.spectrum;

namespace morpho::twiddle {
namespace {

using Complex = std::complex<long double>;

Complex Polar(long double turns) {
  return std::polar(1.0L, -2 * std::numbers::pi_v<long double> * turns);
}

template <typename Element>
std::vector<Element> Filled(const Table& table) {
  std::vector<Element> elements(table.count);
  EXPECT_EQ(Bytes(table), table.count * sizeof(Element));
  Fill(table, std::as_writable_bytes(std::span(elements)));
  return elements;
}

TEST(RootsTest, AreExactOnTheAxesAndSymmetricToTheLastBit) {
  EXPECT_EQ(Root(250, 1000), Complex(0, -1));
  EXPECT_EQ(Root(500, 1000), Complex(-1, 0));
  for (int exponent = 0; exponent < 1000; ++exponent) {
    EXPECT_EQ(Root(exponent, 1000), std::conj(Root(1000 - exponent, 1000)));
    EXPECT_EQ(Root(exponent, 1000).real(), -Root(1250 - exponent, 1000).imag());
    EXPECT_LT(std::abs(Root(exponent, 1000) - Polar(exponent / 1000.0L)),
              1e-18);
  }
}

TEST(TableTest, RootsAreRoundedOnce) {
  const auto roots =
      Filled<std::complex<float>>({.count = 100, .modulus = 999, .step = 3});
  for (int index = 0; index < 100; ++index) {
    EXPECT_EQ(roots[index], std::complex<float>(Polar(3 * index / 999.0L)));
  }
}

TEST(TableTest, ChirpAnglesAreReducedExactly) {
  constexpr int64_t kLength = 1000003;
  const auto chirp =
      Filled<std::complex<double>>({.content = Content::kChirp,
                                    .precision = plan::Scalar::kDouble,
                                    .count = kLength,
                                    .modulus = kLength});
  for (const int64_t index : {int64_t{1}, int64_t{777777}, kLength - 1}) {
    const Complex exact =
        Polar(static_cast<long double>(index * index % (2 * kLength)) /
              (2 * kLength));
    EXPECT_LT(std::abs(Complex(chirp[index]) - exact), 1e-16);
  }
}

TEST(TableTest, PowersRunBothWays) {
  EXPECT_THAT(
      Filled<uint32_t>({.content = Content::kPowers, .count = 6, .modulus = 7}),
      testing::ElementsAre(1, 3, 2, 6, 4, 5));
  EXPECT_THAT(
      Filled<uint32_t>(
          {.content = Content::kPowers, .count = 6, .modulus = 7, .step = -1}),
      testing::ElementsAre(1, 5, 4, 6, 2, 3));
}

TEST(SpectrumTest, MatchesTheDefinition) {
  // The last is shared among threads.
  for (const int64_t length :
       {1, 2, 3, 13, 4 * 3 * 7, 11 * 11, 256 * 9 * 5 * 7}) {
    std::vector<Complex> values(length);
    for (int64_t index = 0; index < length; ++index)
      values[index] = Complex(index * index % 101 - 50, index * index % 13 - 6);
    const std::vector<Complex> spectrum = Spectrum(values);
    const Roots<long double> roots(length);
    for (int64_t frequency = length - 1; frequency >= 0;
         frequency -= 1 + length / 200) {
      Complex sum;
      for (int64_t index = 0; index < length; ++index)
        sum += values[index] * roots[index * frequency % length];
      EXPECT_LT(std::abs(spectrum[frequency] - sum), 2e-17 * length) << length;
    }
  }
}

}  // namespace
}  // namespace morpho::twiddle
