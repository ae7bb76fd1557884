module;

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

module morpho.plan.target;

import morpho.plan.integers;

namespace morpho::plan {
namespace {

struct Family {
  // How the names of its chips begin.
  std::string_view prefix;
  // With the fewest registers of any member.
  Target target;
};

// No AMD family relays: the L2 of MI300 is not coherent within a launch, and
// the others have not been tried.
//
// The rates of memory and of the last-level cache of CDNA 3, CDNA 4 and RDNA 2
// follow public measurements of MI300X, MI300A, MI355X and RX 6900 XT, most of
// them by RRZE-HPC's gpu-benches.
std::vector<Family> MakeFamilies() {
  const Target gcn5 = {.family = "GCN5",
                       .callee_registers = 64,
                       .unit_threads = 2560,
                       .first_cache_bytes = 16 << 10,
                       .double_operations_per_cycle = 16};

  const Target cdna1 = {.family = "CDNA1",
                        .callee_registers = 64,
                        .callee_accumulators = 64,
                        .first_cache_bytes = 16 << 10};

  // From here on a callee has 128 registers, of either kind.
  const Target cdna2 = {.family = "CDNA2",
                        .unit_registers = 128 << 10,
                        .callee_registers = 128,
                        .callee_accumulators = 128,
                        .first_cache_bytes = 16 << 10,
                        .cache_line_bytes = 128,
                        .double_operations_per_cycle = 64,
                        .packs_singles = true};

  Target cdna3 = cdna2;
  cdna3.family = "CDNA3";
  cdna3.first_cache_bytes = 32 << 10;
  cdna3.dies = 8;
  cdna3.cache_bytes_per_cycle = 8;

  Target cdna4 = cdna3;
  cdna4.family = "CDNA4";
  cdna4.group_lds_bytes = cdna4.unit_lds_bytes = 160 << 10;
  cdna4.banks = 64;
  cdna4.cache_bytes_per_cycle = 10.7;

  // An RDNA workgroup runs on a WGP, a pair of compute units, which is the unit
  // here.
  const Target rdna2 = {.family = "RDNA2",
                        .wave_size = 32,
                        .unit_lds_bytes = 128 << 10,
                        .unit_registers = 128 << 10,
                        .callee_registers = 128,
                        .cache_line_bytes = 128,
                        .cache_bytes_per_cycle = 22,
                        .single_operations_per_cycle = 128,
                        .double_operations_per_cycle = 8};

  Target rdna1 = rdna2;
  rdna1.family = "RDNA1";
  rdna1.unit_threads = 2560;
  rdna1.cache_bytes_per_cycle = 16;

  Target rdna3 = rdna2;
  rdna3.family = "RDNA3";
  rdna3.callee_registers = 192;
  rdna3.cache_bytes_per_cycle = 18;
  rdna3.double_operations_per_cycle = 4;

  Target rdna4 = rdna3;
  rdna4.family = "RDNA4";

  // Its numbers are provisional, and nothing bounds what a callee uses. It has
  // packed f32, on which Clang 21 crashes.
  Target gfx1250 = rdna2;
  gfx1250.family = "gfx1250";
  gfx1250.group_lds_bytes = gfx1250.unit_lds_bytes = 320 << 10;
  gfx1250.callee_registers = 0;
  gfx1250.dies = 8;

  // Its numbers are provisional too.
  Target gfx13 = rdna4;
  gfx13.family = "gfx13";
  gfx13.callee_registers = 0;

  const Target nvidia = {.family = "NVIDIA",
                         .wave_size = 32,
                         .max_launch_threads = int64_t{1} << 41,
                         .group_lds_bytes = 227 << 10,
                         .unit_lds_bytes = 228 << 10,
                         .reserved_lds_bytes = 1 << 10,
                         .thread_registers = 255,
                         .register_margin = 1,
                         .shuns_scratch = false,
                         .first_cache_bytes = 28 << 10,
                         .spare_lds_caches = true,
                         .cache_line_bytes = 32,
                         .relays = true,
                         .lookahead_bytes = 4 << 20,
                         .memory_bytes_per_cycle = 11.5,
                         .cache_bytes_per_cycle = 20,
                         .single_operations_per_cycle = 128,
                         .double_operations_per_cycle = 64,
                         .widens = false,
                         .weights = kNvidiaWeights};

  // The first prefix that fits counts.
  return {{"gfx908", cdna1},   {"gfx90a", cdna2}, {"gfx90", gcn5},
          {"gfx94", cdna3},    {"gfx95", cdna4},  {"gfx101", rdna1},
          {"gfx103", rdna2},   {"gfx11", rdna3},  {"gfx120", rdna4},
          {"gfx125", gfx1250}, {"gfx131", gfx13}, {"sm_", nvidia}};
}

// The numbers of a chip's largest card; or, if none is sold yet, of its nearest
// kin's. A card that is present reports its own units and cache.
struct Chip {
  std::string_view name;
  int units;
  double cache_mebibytes;
  // Unless it was measured, at 85% of the rated bandwidth.
  double memory_bytes_per_cycle;
  // Whether it has half as many registers again as its family.
  bool more_registers = false;
};

constexpr Chip kChips[] = {
    {"gfx900", 64, 4, 4.3},         {"gfx902", 11, 1, 2.4},
    {"gfx904", 20, 1, 6.2},         {"gfx906", 60, 4, 8.3},
    {"gfx909", 3, 1, 9.0},          {"gfx90c", 8, 1, 2.7},
    {"gfx908", 120, 8, 5.8},        {"gfx90a", 110, 8, 7.4},
    {"gfx940", 228, 256, 5.5},      {"gfx941", 304, 256, 6.1},
    {"gfx942", 304, 256, 6.1},      {"gfx950", 256, 256, 9.9},
    {"gfx1010", 20, 4, 10.0},       {"gfx1011", 20, 4, 11.0},
    {"gfx1012", 12, 2, 8.6},        {"gfx1013", 12, 2, 15.9},
    {"gfx1030", 40, 128, 5.1},      {"gfx1031", 20, 96, 6.8},
    {"gfx1032", 16, 32, 5.7},       {"gfx1033", 4, 1, 11.7},
    {"gfx1034", 8, 16, 5.9},        {"gfx1035", 6, 2, 5.0},
    {"gfx1036", 1, 0.25, 16.0},     {"gfx1100", 48, 96, 6.8, true},
    {"gfx1101", 30, 64, 7.4, true}, {"gfx1102", 16, 32, 5.9},
    {"gfx1103", 6, 2, 4.7},         {"gfx1150", 8, 2, 4.4},
    {"gfx1151", 20, 32, 3.8, true}, {"gfx1152", 4, 1, 8.5},
    {"gfx1153", 2, 1, 16.0},        {"gfx1154", 4, 1, 8.5},
    {"gfx1170", 8, 2, 4.4},         {"gfx1171", 8, 2, 4.4},
    {"gfx1172", 8, 2, 4.4},         {"gfx1200", 16, 32, 5.5, true},
    {"gfx1201", 32, 64, 5.7, true}, {"gfx1250", 256, 192, 16.0},
    {"gfx1251", 256, 192, 16.0},    {"gfx1310", 32, 64, 5.7, true},
    {"sm_90", 132, 50, 11.5}};

std::vector<Target> MakeTargets() {
  std::vector<Target> targets;
  for (const Chip& chip : kChips) {
    Target& target = targets.emplace_back(FamilyOf(chip.name).value());
    target.units = chip.units;
    target.cache_bytes = static_cast<int64_t>(chip.cache_mebibytes * (1 << 20));
    target.memory_bytes_per_cycle = chip.memory_bytes_per_cycle;
    if (chip.more_registers) target.unit_registers += target.unit_registers / 2;
  }
  return targets;
}

}  // namespace

std::optional<Target> FamilyOf(std::string_view name) {
  static const absl::NoDestructor<std::vector<Family>> families(MakeFamilies());
  for (const Family& family : *families) {
    if (!name.starts_with(family.prefix)) continue;
    Target target = family.target;
    target.name = name;
    return target;
  }
  return std::nullopt;
}

std::vector<std::pair<std::string_view, double*>> CalibratedNumbers(
    Target& target) {
  std::vector<std::pair<std::string_view, double*>> numbers = {
      {"memory_bytes_per_cycle", &target.memory_bytes_per_cycle},
      {"cache_bytes_per_cycle", &target.cache_bytes_per_cycle},
      {"double_operations_per_cycle", &target.double_operations_per_cycle}};
  for (const auto& [name, weight] : kWeights)
    numbers.emplace_back(name, &(target.weights.*weight));
  return numbers;
}

std::span<const Target> KnownTargets() {
  static const absl::NoDestructor<std::vector<Target>> targets(MakeTargets());
  return *targets;
}

absl::StatusOr<Target> FindTarget(std::string_view name) {
  std::string names;
  for (const Target& target : KnownTargets()) {
    if (target.name == name.substr(0, name.find(':'))) return target;
    absl::StrAppend(&names, names.empty() ? "" : ", ", target.name);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("unknown target '", name, "'; the targets are ", names));
}

int SimdWaves(int threads, int occupancy, const Target& target) {
  return static_cast<int>(
      DivideUp(occupancy * DivideUp(threads, target.wave_size), target.simds));
}

Target ForCalls(Target target) {
  const int registers = target.callee_registers + target.callee_accumulators;
  while (target.max_threads * registers > target.unit_registers)
    target.max_threads /= 2;

  return target;
}

}  // namespace morpho::plan
