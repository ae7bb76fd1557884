module;

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"

module morpho.plan.cost.counter;

import morpho.plan.cost.traffic;
import morpho.plan.kernel.lookahead;

namespace morpho::plan {
namespace {

// A compiler overlaps a thread's rounds, and AMD's then spills past this much
// data.
constexpr int kMostRegistersInRounds = 96;
// Padding against bank conflicts needs about a cell in this many.
constexpr int kCellsPerPadding = 24;
// A thread takes this many rounds of the step that sets the workgroup's size.
constexpr int64_t kRoundsTried[] = {1, 2, 4};

Transfer TransferOn(Side side, const Route& route, const Kernel& kernel,
                    const Target& target) {
  Box tile = TileBox(kernel, side);
  Box wave = WaveBox(kernel, side, target.wave_size);
  if (route.batch > 1 || route.batches > 1) {
    for (Box* box : {&tile, &wave}) box->Shift(route.layouts[side].distance);
  }
  const double instructions = tile.useful_bytes() / wave.useful_bytes();
  return {tile.useful_bytes(),
          tile.Granules(target.sector_bytes),
          tile.Granules(target.cache_line_bytes),
          tile.Granules(target.segment_bytes),
          tile.Granules(target.page_bytes),
          instructions * wave.Granules(target.segment_bytes)};
}

}  // namespace

Counter::Counter(Kernel& kernel, const Route& route, const Target& target)
    : kernel_(kernel), route_(route), target_(target) {
  kernel_.digits[kLinesDigit].size = 1;
  kernel_.widens = target.widens;
  steps_ = CountSteps(kernel);
  for (const Step& step : kernel.steps) {
    if (&step != &kernel.steps.back())
      line_elements_ = std::max(line_elements_, kernel.Count(step.stored));
  }
}

void Counter::SetLines(int64_t lines) {
  lines_ = kernel_.digits[kLinesDigit].size = lines;
  shared_ = {
      .precision = kernel_.precision,
      .groups = static_cast<double>(GroupCount(kernel_, route_.batch) *
                                    route_.batches),
      .caching = route_.caching,
      .overwrites = route_.overwrites,
      .looks_ahead = LookaheadOf(kernel_, route_, target_).groups > 0,
      .lds_bytes =
          SideBytes(kernel_) +
          (route_.caching.launching == Launching::kRelay ? kRelayLdsBytes : 0),
      .transfers = {TransferOn(Side::kInput, route_, kernel_, target_),
                    TransferOn(Side::kOutput, route_, kernel_, target_)}};
  for (const Step& step : kernel_.steps) {
    const auto* product = step.Find<FilterProduct>();
    // A spectrum that every tile reads whole stays in the first cache, as
    // tables do.
    if (product == nullptr || absl::c_all_of(kernel_.loops, [&](int loop) {
          return kernel_.digits[loop].spectrum_stride == 0;
        }))
      continue;
    const Box box = SpectrumBox(kernel_, *product);
    shared_.transfers.input.cache_lines +=
        box.Granules(target_.cache_line_bytes);
    shared_.transfers.input.requests += box.Granules(target_.segment_bytes);
  }
}

std::vector<int> Counter::ThreadCounts() const {
  std::vector<int> counts;
  const auto add = [&](int64_t threads) {
    if (threads <= target_.max_threads &&
        !absl::c_linear_search(counts, threads)) {
      counts.push_back(static_cast<int>(threads));
    }
  };
  const int64_t most_held =
      std::ranges::max(steps_, {}, &StepCounts::elements).elements;
  for (const StepCounts& step : steps_) {
    if (step.elements <= 2 && most_held > 2) continue;
    for (const int64_t rounds : kRoundsTried) {
      const int64_t threads =
          RoundUp(DivideUp(step.rounds * lines_, rounds), target_.wave_size);
      add(threads);
      // The passes of one kernel need a size in common.
      if (shared_.joint())
        add(static_cast<int64_t>(std::bit_ceil<uint64_t>(threads)));
    }
  }
  return counts;
}

bool Counter::has_factors_to_keep() const {
  return absl::c_any_of(steps_, [&](const StepCounts& step) {
    return absl::c_any_of(step.factors, [&](const Factors& factors) {
      return lines_ <= factors.repeated_lines && factors.count > 0;
    });
  });
}

Counts Counter::Count() const {
  const int threads = kernel_.threads;
  Counts counts = shared_;
  counts.threads = threads;
  const int element_bytes = kernel_.element_bytes();

  bool swizzled = false;
  if (steps_.size() > 1) {
    const int64_t bytes =
        RoundUp(tile_elements() * kernel_.cell_bytes(), element_bytes);
    counts.lds_bytes += bytes;
    swizzled =
        target_.unit_lds_bytes % (bytes + target_.reserved_lds_bytes) == 0 ||
        bytes == target_.group_lds_bytes;
    // Padding against bank conflicts needs a little room. A power of two can be
    // swizzled instead, and so must be a tile that leaves none.
    if (!std::has_single_bit<uint64_t>(bytes)) {
      counts.lds_bytes +=
          std::clamp<int64_t>(target_.group_lds_bytes - counts.lds_bytes, 0,
                              bytes / kCellsPerPadding);
    }
  }
  counts.barriers = BarriersOf(kernel_);
  const int64_t words = Words(kernel_.precision);
  Pressure& pressure = counts.pressure;
  for (size_t index = 0; index < steps_.size(); ++index) {
    const StepCounts& step = steps_[index];
    const int64_t all_rounds = step.rounds * lines_;
    const int64_t rounds = DivideUp(all_rounds, threads);
    const int64_t held = rounds * step.elements;
    if (rounds > 1 && held * words > kMostRegistersInRounds) {
      counts.registers = target_.thread_registers + 1;
      return counts;
    }
    const auto times = static_cast<double>(rounds);
    Instructions thread = {
        .floats = times * step.float_operations,
        .others = times * (step.other_operations +
                           (kernel_.split_exchange ? step.lds_elements : 0))};
    const bool in_twos = TakesNeighbours(kernel_, kernel_.steps[index]);
    if (in_twos) thread.others -= static_cast<double>(held) / 2;
    double table_elements = 0;
    // A last round that leaves threads idle reads under a condition of its own.
    const int64_t full = all_rounds / threads;
    for (const Factors& factors : step.factors) {
      const auto fetches = static_cast<double>(
          Fetches(kernel_.steps[index], factors, full, in_twos) + rounds -
          full);
      if (kernel_.keeps_factors && lines_ <= factors.repeated_lines) {
        pressure.kept += std::llround(fetches * factors.count) * words;
        continue;
      }
      thread.floats += fetches * factors.float_operations;
      thread.table_reads += fetches * factors.reads;
      table_elements += fetches * factors.reads * factors.read_size;
    }
    // Waves that are idle skip their work, except that in pairs.
    const bool packed = Packs(kernel_.precision, target_);
    // The parts of a pair that are read in turn have to be moved together.
    if (packed && kernel_.split_exchange)
      thread.others += times * step.lds_elements / 2;
    const double lanes =
        static_cast<double>(
            RoundUp(all_rounds, packed ? threads : target_.wave_size)) /
        times;
    counts.float_operations += lanes * thread.floats;
    counts.other_operations += lanes * (thread.others + thread.table_reads);
    counts.exchanged_bytes += lanes * times * step.lds_elements * element_bytes;
    counts.table_bytes += lanes * table_elements * element_bytes;
    counts.serial = {counts.serial.floats + thread.floats,
                     counts.serial.table_reads + thread.table_reads,
                     counts.serial.others + thread.others};
    const int64_t extra =
        step.extra_registers + (step.scattered || swizzled ? held : 0);
    if (held * words + extra > pressure.data + pressure.extra)
      pressure = {held * words, extra, pressure.kept};
    // The addresses of a permutation then stay too.
    if (kernel_.keeps_factors && step.scattered) pressure.kept += held;
  }
  counts.registers = RegistersFor(kernel_.precision, pressure, target_);
  return counts;
}

int64_t Counter::Fetches(const Step& step, const Factors& factors,
                         int64_t rounds, bool in_twos) const {
  if (rounds <= 1 || factors.dependences.empty())
    return std::min<int64_t>(rounds, 1);
  // Two neighbours are as one round of twice the threads, and double the count
  // if their factors differ.
  const int threads = kernel_.threads * (in_twos ? 2 : 1);
  rounds /= in_twos ? 2 : 1;
  int64_t each = 1;
  bool all_differ = false;
  // The factors of two rounds are the same if their keys are.
  absl::InlinedVector<uint64_t, kMostRegistersInRounds / 2> keys(rounds);
  for (auto [digit, values] : factors.dependences) {
    if (!absl::c_linear_search(step.threaded, digit)) {
      // What is not threaded follows from the line's number.
      values.stride *= absl::c_linear_search(kernel_.loops, digit)
                           ? kernel_.StrideIn(kernel_.loops, digit)
                           : 1;
      if (values.stride % lines_ == 0) continue;
      if (lines_ % (values.stride * values.size) != 0) values = {lines_};
      digit = kLinesDigit;
    }
    const int64_t stride =
        values.stride * kernel_.StrideIn(step.threaded, digit);
    const int64_t period = stride * values.size;
    if (factors.shift && period % threads == 0 &&
        (threads % stride == 0 || stride % threads == 0))
      continue;
    if (in_twos && stride % 2 == 1) each = 2;
    if (threads % period == 0) continue;
    all_differ |= period >= rounds * threads && stride <= threads;
    for (int64_t round = 0; round < rounds && !all_differ; ++round) {
      const int64_t place = round * threads % period;
      keys[round] = keys[round] * period +
                    (stride % threads == 0 ? place / stride : place);
    }
  }
  if (all_differ) return each * rounds;
  absl::c_sort(keys);
  return each * (std::unique(keys.begin(), keys.end()) - keys.begin());
}

int BarriersOf(const Kernel& kernel) {
  int barriers = 0;
  for (size_t step = 0; step + 1 < kernel.steps.size(); ++step) {
    const bool in_place = kernel.lds.exchanges.empty()
                              ? !kernel.steps[step].regroups()
                              : kernel.lds.exchanges[step].in_place;
    barriers +=
        BarriersOfExchange(kernel.split_exchange) + (step > 0 && !in_place);
  }
  return barriers;
}

}  // namespace morpho::plan
