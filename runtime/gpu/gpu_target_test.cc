// The planner's numbers, from what each family of AMD's cards reports.

#include <cstdlib>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/gpu/stand_in_hip.h"
#include "tools/status_matchers.h"

import morpho.plan;
import morpho.runtime;
import morpho.runtime.gpu.stand_in_fixture;

namespace morpho::runtime {
namespace {

constexpr int kKibi = 1 << 10;
constexpr int kMebi = 1 << 20;

class GpuTargetTest : public StandInTest {
 protected:
  plan::Target TargetWith(const stand_in::Card& card) {
    record.card = card;
    Reopen();
    return device->target();
  }
};

stand_in::Card Radeon(const char* name, int units, unsigned third_mebibytes) {
  return {name, 32, units, 64 * kKibi, 2 * kMebi, third_mebibytes * kMebi, 1};
}

TEST_F(GpuTargetTest, EachFamilyGetsItsOwnNumbersAndTheCards) {
  const struct {
    stand_in::Card card;
    const char* family;
    int lds_kibibytes;
    int kibiregisters;
    int cache_mebibytes;
  } rows[] = {
      {{"gfx906:sramecc+:xnack-", 64, 60, 64 * kKibi, 4 * kMebi, 0, 1},
       "GCN5",
       64,
       64,
       4},
      {{"gfx908", 64, 120, 64 * kKibi, 8 * kMebi, 0, 1}, "CDNA1", 64, 64, 8},
      {{"gfx90a", 64, 104, 64 * kKibi, 8 * kMebi, 0, 1}, "CDNA2", 64, 128, 8},
      {{}, "CDNA3", 64, 128, 256},
      // An eighth of an MI300X, with all of its memory and with a quarter.
      {{.units = 38, .dies = 1}, "CDNA3", 64, 128, 32},
      {{.units = 38, .third_cache_bytes = 64 * kMebi, .dies = 1},
       "CDNA3",
       64,
       128,
       32},
      {{"gfx950", 64, 256, 160 * kKibi, 4 * kMebi, 256 * kMebi, 8},
       "CDNA4",
       160,
       128,
       256},
      {Radeon("gfx1010:xnack-", 18, 0), "RDNA1", 128, 128, 2},
      {Radeon("gfx1031", 20, 96), "RDNA2", 128, 128, 96},
      {Radeon("gfx1100", 42, 80), "RDNA3", 128, 192, 80},
      {Radeon("gfx1102", 16, 32), "RDNA3", 128, 128, 32},
      {Radeon("gfx1200", 14, 32), "RDNA4", 128, 192, 32},
      {{"gfx1250", 32, 256, 320 * kKibi, 192 * kMebi, 0, 8},
       "gfx1250",
       320,
       128,
       192},
      {Radeon("gfx1171", 8, 0), "RDNA3", 128, 128, 2},
      {Radeon("gfx1310", 32, 64), "gfx13", 128, 192, 64},
      // Chips yet to come.
      {Radeon("gfx1199", 8, 16), "RDNA3", 128, 128, 16},
      {Radeon("gfx1300", 64, 64), "unknown", 128, 128, 64}};
  for (const auto& [card, family, lds, registers, cache] : rows) {
    SCOPED_TRACE(card.architecture);
    const plan::Target target = TargetWith(card);
    EXPECT_EQ(target.name,
              card.architecture.substr(0, card.architecture.find(':')));
    EXPECT_EQ(target.family, family);
    EXPECT_EQ(target.wave_size, card.wave_size);
    EXPECT_EQ(target.units, card.units);
    EXPECT_EQ(target.group_lds_bytes, card.lds_bytes);
    EXPECT_EQ(target.unit_lds_bytes, lds * kKibi);
    EXPECT_EQ(target.unit_registers, registers * kKibi);
    EXPECT_EQ(target.cache_bytes, cache * kMebi);
  }
}

TEST_F(GpuTargetTest, EachDeviceGetsItsOwnAgentsCache) {
  EXPECT_EQ(TargetWith(Radeon("gfx1101", 30, 48)).cache_bytes, 48 * kMebi);
  EXPECT_EQ(OpenDevice("hip", 1).value()->target().cache_bytes, 96 * kMebi);
}

TEST_F(GpuTargetTest, UnderABorrowedNameWorkgroupsFitTheSmallerChips) {
  setenv("HSA_OVERRIDE_GFX_VERSION", "11.0.0", /*replace=*/1);
  const plan::Target target = TargetWith(Radeon("gfx1100", 6, 0));
  unsetenv("HSA_OVERRIDE_GFX_VERSION");
  EXPECT_EQ(target.unit_registers, 128 * kKibi);
  EXPECT_LE(target.max_threads * target.thread_registers, 128 * kKibi);
  EXPECT_EQ(target.cache_bytes, 2 * kMebi);
}

TEST_F(GpuTargetTest, PortableIsAmdsFormOnAnyCard) {
  const plan::Target native = NamedTarget("sm_90").value();
  EXPECT_TRUE(native.relays && native.lookahead_bytes > 0);
  setenv("MORPHO_PORTABLE", "1", /*replace=*/1);
  const plan::Target portable = NamedTarget("sm_90").value();
  EXPECT_FALSE(portable.relays || portable.lookahead_bytes > 0);
  EXPECT_EQ(portable.group_lds_bytes, 64 * kKibi);
  EXPECT_EQ(TargetWith({"gfx950", 64, 256, 160 * kKibi}).group_lds_bytes,
            64 * kKibi);
  setenv("MORPHO_PORTABLE", "yes", /*replace=*/1);
  MORPHO_EXPECT_ERROR(NamedTarget("sm_90"), "is 'yes', but takes 0 or 1");
  unsetenv("MORPHO_PORTABLE");
}

TEST_F(GpuTargetTest, AVariableOverridesTheCache) {
  setenv("MORPHO_LAST_LEVEL_CACHE", "50331648", /*replace=*/1);
  EXPECT_EQ(TargetWith({}).cache_bytes, 48 * kMebi);
  EXPECT_EQ(NamedTarget("gfx1101").value().cache_bytes, 48 * kMebi);
  setenv("MORPHO_LAST_LEVEL_CACHE", "48", /*replace=*/1);
  MORPHO_EXPECT_ERROR(NamedTarget("gfx1101"), "is '48', not a number of bytes");
  unsetenv("MORPHO_LAST_LEVEL_CACHE");
}

}  // namespace
}  // namespace morpho::runtime
