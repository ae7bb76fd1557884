module;

#include <algorithm>
#include <bit>
#include <cstdint>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/overload.h"

module morpho.plan.workload;

import morpho.plan.factoring;
import morpho.plan.integers;
import morpho.plan.problem;
import morpho.plan.traffic;

namespace morpho::plan {
namespace {

constexpr double kProductOperations = 4;
// A permutation sends a wave's lanes to random banks, which takes about three
// times as long as an orderly access.
constexpr double kScatterConflicts = 2;

Transfer TransferOn(Side side, const Kernel& kernel, const Target& target) {
  const Box tile = TileBox(kernel, side);
  const Box wave = WaveBox(kernel, side, target.wave_size);
  const double instructions = tile.useful_bytes() / wave.useful_bytes();
  return {tile.useful_bytes(), tile.Granules(target.line_bytes),
          tile.Granules(kSegmentBytes),
          instructions * wave.Granules(target.line_bytes),
          instructions * wave.Granules(kSegmentBytes)};
}

}  // namespace

Workload::Workload(Kernel& kernel, int64_t batch, const Target& target)
    : kernel_(kernel), batch_(batch), target_(target) {
  kernel_.digits[kLinesDigit].size = 1;
  for (const Step& step : kernel.steps) {
    rounds_.push_back(Count(step));
    if (&step != &kernel.steps.back()) {
      line_elements_ = std::max(line_elements_, kernel.Count(step.stored));
    }
  }
}

Workload::Round Workload::Count(const Step& step) const {
  Round round = {.count = kernel_.Count(step.lanes),
                 .elements = kernel_.Count(step.held)};
  const auto held = static_cast<double>(round.elements);
  const auto multiply = [&](double products, double table_elements) {
    round.float_operations += kProductOperations * products;
    round.table_elements += table_elements;
  };
  const auto permute = [&](bool rader) {
    if (!rader) return;
    round.other_operations += 2 * held + 8;
    round.table_elements += held / 2;
    round.lds_elements += kScatterConflicts * held;
  };
  const auto count = absl::Overload(
      [&](const Butterfly& butterfly) {
        round.float_operations +=
            held * ButterflyOperations(kernel_.digits[butterfly.digit].size);
      },
      [&](const Twiddle& twiddle) {
        const int64_t radix = kernel_.digits[twiddle.digit].size;
        const double levels = twiddle.modulus / radix > 1024 ? 2 : 1;
        if (!absl::c_linear_search(step.held, twiddle.digit)) {
          multiply(2 * held, 2 * held);
          round.other_operations += 6 * held;
          return;
        }
        const double loads = std::bit_width<uint64_t>(radix - 1);
        const double sets = held / static_cast<double>(radix);
        multiply(2 * (held - sets) + sets * loads * (levels - 2),
                 sets * loads * levels);
      },
      [&](const Chirp&) { multiply(held / 2, held / 2); },
      [&](const Filter&) { multiply(held, held); },
      [&](const Expand& expand) { permute(expand.rader); },
      [&](const Collapse& collapse) { permute(collapse.rader); },
      [&](const Untangle&) {
        round.elements = 2;
        multiply(3.5, kernel_.mirror ? 2 : 1);
        round.other_operations += 8;
      },
      [&](const Fold&) { multiply(held, 0); });
  for (const Stage& stage : step.stages) std::visit(count, stage);

  for (const Access* access : {&kernel_.input, &kernel_.output}) {
    const bool global =
        &step == (access == &kernel_.input ? &kernel_.steps.front()
                                           : &kernel_.steps.back());
    const auto elements = static_cast<double>(round.elements);
    round.other_operations += elements;
    if (!global) {
      round.lds_elements += elements;
      continue;
    }
    round.other_operations += 6;
    round.float_operations += access->scaled ? 1.5 * elements : 0;
    for (const Stage& stage : access->stages) std::visit(count, stage);
  }
  round.other_operations += round.table_elements;
  // Finding a thread's digits takes a division for each.
  for (const int digit : step.lanes) {
    round.other_operations +=
        std::has_single_bit<uint64_t>(kernel_.digits[digit].size) ? 1 : 3;
  }
  return round;
}

void Workload::SetLines(int64_t lines) {
  lines_ = kernel_.digits[kLinesDigit].size = lines;
  shared_ = {.precision = kernel_.precision,
             .groups = static_cast<double>(GroupCount(kernel_, batch_)),
             .load = TransferOn(Side::kInput, kernel_, target_),
             .store = TransferOn(Side::kOutput, kernel_, target_)};
  if (rounds_.size() > 1) {
    shared_.lds_bytes = 2 * Bytes(kernel_.precision) * SideElements(kernel_);
  }
}

std::vector<int> Workload::ThreadCounts() const {
  std::vector<int> counts;
  const int64_t most_held =
      std::ranges::max(rounds_, {}, &Round::elements).elements;
  for (const Round& round : rounds_) {
    if (round.elements <= 2 && most_held > 2) continue;
    for (const int64_t rounds : {1, 2, 4}) {
      const int64_t threads =
          RoundUp(DivideUp(round.count * lines_, rounds), target_.wave_size);
      if (threads <= target_.max_threads &&
          !absl::c_linear_search(counts, threads)) {
        counts.push_back(static_cast<int>(threads));
      }
    }
  }
  return counts;
}

Work Workload::WorkWith(int threads, bool split_exchange) const {
  Work work = shared_;
  work.threads = threads;
  const int element_bytes = 2 * Bytes(kernel_.precision);
  const int exchanges = static_cast<int>(rounds_.size()) - 1;
  if (exchanges > 0) {
    const int64_t bytes =
        tile_elements() * element_bytes / (split_exchange ? 2 : 1);
    // Padding against bank conflicts needs a little room.
    work.lds_bytes += bytes + bytes / 24;
  }
  work.barriers = exchanges * (split_exchange ? 3 : 1);
  int64_t most_held = 1;
  for (const Round& round : rounds_) {
    const int64_t count = round.count * lines_;
    const int64_t turns = DivideUp(count, threads);
    const auto lanes = static_cast<double>(RoundUp(count, target_.wave_size));
    const double other =
        round.other_operations + (split_exchange ? round.lds_elements : 0);
    most_held = std::max(most_held, turns * round.elements);
    work.float_operations += lanes * round.float_operations;
    work.other_operations += lanes * other;
    work.exchanged_bytes += lanes * round.lds_elements * element_bytes;
    work.table_bytes += lanes * round.table_elements * element_bytes;
    work.serial_operations +=
        static_cast<double>(turns) * (round.float_operations + other);
  }
  work.registers = RegistersFor(kernel_.precision, most_held);
  return work;
}

}  // namespace morpho::plan
