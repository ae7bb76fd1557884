module;

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.cost.counter;

import morpho.plan.cost.rough;
import morpho.plan.cost.traffic;
import morpho.plan.integers;
import morpho.plan.problem;
import morpho.plan.tree.edge;

namespace morpho::plan {
namespace {

constexpr double kProductOperations = 4;
// A compiler overlaps a thread's rounds, and AMD's then spills past this much
// data.
constexpr int kMostRegistersInRounds = 96;
// A permutation sends a wave's lanes to random banks, which takes about three
// times as long as an orderly access.
constexpr double kScatterConflicts = 2;

Transfer TransferOn(Side side, const Route& route, const Kernel& kernel,
                    const Target& target) {
  Box tile = TileBox(kernel, side);
  Box wave = WaveBox(kernel, side, target.wave_size);
  if (route.batch > 1 || route.relayed_batches > 1) {
    for (Box* box : {&tile, &wave}) box->Shift(route.layouts[side].distance);
  }
  const double instructions = tile.useful_bytes() / wave.useful_bytes();
  return {tile.useful_bytes(),
          tile.Granules(kSectorBytes),
          tile.Granules(target.cache_line_bytes),
          tile.Granules(kSegmentBytes),
          tile.Granules(kPageBytes),
          instructions * wave.Granules(kSegmentBytes),
          route.cached[side]};
}

}  // namespace

class Counter::StepCounter {
 public:
  StepCounter(const Kernel& kernel, const Step& step)
      : kernel_(kernel),
        step_(step),
        round_{.count = kernel.Count(step.threaded),
               .elements = kernel.Count(step.held)},
        held_(static_cast<double>(round_.elements)) {}

  StepCounts Run() && {
    AddStages(step_.stages);
    AddSide(kernel_.accesses.input, &step_ == &kernel_.steps.front());
    AddSide(kernel_.accesses.output, &step_ == &kernel_.steps.back());
    round_.lds_elements = std::max(0.0, round_.lds_elements);
    // Finding a thread's digits takes a division for each.
    for (const int digit : step_.threaded) {
      round_.other_operations +=
          std::has_single_bit<uint64_t>(SizeOf(digit)) ? 1 : 3;
    }
    return round_;
  }

 private:
  int64_t SizeOf(int digit) const { return kernel_.digits[digit].size; }

  template <typename Stages>
  void AddStages(const Stages& stages) {
    for (const auto& stage : stages) Visit(stage);
  }
  template <typename... Kinds>
  void Visit(const std::variant<Kinds...>& stage) {
    std::visit([&](const auto& each) { Visit(each); }, stage);
  }
  template <typename Kind>
  void Visit(const Kind& stage) {
    Add(stage);
  }

  void AddSide(const Access& access, bool global) {
    const auto elements = static_cast<double>(round_.elements);
    round_.other_operations += elements;
    if (!global) {
      round_.lds_elements += elements;
      return;
    }
    round_.other_operations += access.distance != 0 ? 2 : 6;
    round_.float_operations += access.scaled ? 1.5 * elements : 0;
    AddStages(access.products);
    for (const EdgeAxis& axis : access.edge_axes) {
      const Edge& edge = axis.edge;
      round_.other_operations +=
          (edge.pairs && !access.paired ? 2 : 1) * elements;
      if (edge.twist.step != 0)
        round_.float_operations += 2 * kProductOperations * elements;
      if (edge.windowed) Multiply({elements / 2, 0, elements}, axis.index);
    }
  }

  // Products with `factors`, which depend on the digits of `form`.
  void Multiply(const Factors& factors, const Form& form,
                bool repeated = false) {
    round_.float_operations += kProductOperations * factors.count;
    Factors& sum = repeated ? round_.repeated : round_.factors;
    sum.count += factors.count;
    sum.float_operations += factors.float_operations;
    sum.table_elements += factors.table_elements;
    for (const Term& term : form) {
      if (absl::c_linear_search(step_.held, term.digit)) continue;
      // What is not a lane is a loop, which the lines count.
      const int last = absl::c_linear_search(step_.threaded, term.digit)
                           ? term.digit
                           : kLinesDigit;
      int64_t period = 1;
      for (const int lane : step_.threaded) {
        period *= SizeOf(lane);
        round_.period_has_lines |= lane == kLinesDigit;
        if (lane == last) break;
      }
      round_.period = std::max(round_.period, period);
    }
  }

  void Add(const Butterfly& butterfly) {
    const int64_t radix = SizeOf(butterfly.digit);
    round_.float_operations += held_ * ButterflyOperations(radix);
    // The outputs of a prime's butterfly arise while all its inputs are live.
    round_.extra_registers =
        std::max(round_.extra_registers, (LargestPrimeFactor(radix) - 1) *
                                             Bytes(kernel_.precision) / 4);
  }

  void Add(const Twiddle& twiddle) {
    const int64_t radix = SizeOf(twiddle.digit);
    const double levels = twiddle.modulus / radix > 1024 ? 2 : 1;
    if (!absl::c_linear_search(step_.held, twiddle.digit)) {
      Multiply({held_, kProductOperations * held_, 2 * held_},
               {{step_.threaded.back()}});
      round_.other_operations += 6 * held_;
      return;
    }
    const double sets = held_ / static_cast<double>(radix);
    const double loads = sets * std::bit_width<uint64_t>(radix - 1);
    Multiply({held_ - sets,
              kProductOperations * (held_ - sets + loads * (levels - 2)),
              loads * levels},
             twiddle.rest,
             twiddle.backward
                 ? follows<ChirpSpectrum>() || follows<RaderSpectrum>()
                 : follows<FilterProduct>());
  }

  void Add(const Chirp& chirp) {
    Multiply({held_ / 2, 0, held_ / 2}, chirp.index,
             follows<ChirpSpectrum>() || follows<RaderSpectrum>());
  }

  void Add(const RaderSpectrum& filter) {
    Multiply({held_, 0, held_}, filter.frequency);
  }
  void Add(const ChirpSpectrum& filter) {
    Multiply({held_, 0, held_}, filter.frequency);
  }
  void Add(const FilterProduct&) {
    const auto elements = static_cast<double>(round_.elements);
    Multiply({elements, 0, elements}, {{step_.threaded.back()}});
    round_.extra_registers = std::max(
        round_.extra_registers, round_.elements * Bytes(kernel_.precision) / 4);
  }

  void Add(const HermitianWeight&) { round_.float_operations += 2 * held_; }

  void Add(const Untangle& untangle) {
    round_.elements = 2;
    round_.float_operations += 10;
    round_.other_operations += 8;
    Multiply({1, 0, kernel_.pairing ? 2.0 : 1.0},
             {{kernel_.pairing ? step_.threaded.back() : untangle.pair}});
  }

  // An Expand or a Collapse.
  template <typename Kind>
  void Add(const Kind& stage) {
    if (std::is_same_v<Kind, RaderGather> ||
        std::is_same_v<Kind, RaderScatter>) {
      round_.other_operations += 2 * held_ + 8;
      round_.factors.table_elements += held_ / 2;
      round_.lds_elements += kScatterConflicts * held_;
      round_.scattered = true;
      Multiply({}, stage.parts);
      return;
    }
    // The values past the digit's size are not exchanged.
    double kept = static_cast<double>(SizeOf(stage.digit));
    for (const Term& part : stage.parts)
      kept /= static_cast<double>(SizeOf(part.digit));
    round_.lds_elements -= (1 - kept) * held_;
  }

  // Whether an earlier step has a stage of this type.
  template <typename Earlier>
  bool follows() const {
    return std::any_of(kernel_.steps.data(), &step_, [](const Step& step) {
      return step.Find<Earlier>() != nullptr;
    });
  }

  const Kernel& kernel_;
  const Step& step_;
  StepCounts round_;
  double held_;
};

Counter::Counter(Kernel& kernel, const Route& route, const Target& target)
    : kernel_(kernel), route_(route), target_(target) {
  kernel_.digits[kLinesDigit].size = 1;
  for (const Step& step : kernel.steps) {
    rounds_.push_back(StepCounter(kernel, step).Run());
    if (&step != &kernel.steps.back()) {
      line_elements_ = std::max(line_elements_, kernel.Count(step.stored));
    }
  }
}

void Counter::SetLines(int64_t lines) {
  lines_ = kernel_.digits[kLinesDigit].size = lines;
  shared_ = {
      .precision = kernel_.precision,
      .groups =
          static_cast<double>(GroupCount(kernel_, route_.batch) *
                              std::max<int64_t>(route_.relayed_batches, 1)),
      .relayed = route_.relayed_batches > 0,
      .overwrites = route_.overwrites,
      .cache_share = route_.cache_share,
      .transfers = {TransferOn(Side::kInput, route_, kernel_, target_),
                    TransferOn(Side::kOutput, route_, kernel_, target_)}};
  for (const Step& step : kernel_.steps) {
    for (const Stage& stage : step.stages) {
      const auto* product = As<FilterProduct>(stage);
      // A spectrum that every tile reads whole stays in the first cache, as
      // tables do.
      if (product == nullptr || absl::c_all_of(kernel_.loops, [&](int loop) {
            return kernel_.digits[loop].spectrum_stride == 0;
          }))
        continue;
      const Box box = SpectrumBox(kernel_, *product);
      shared_.transfers.input.cache_lines +=
          box.Granules(target_.cache_line_bytes);
      shared_.transfers.input.requests += box.Granules(kSegmentBytes);
    }
  }
  if (rounds_.size() > 1) {
    shared_.lds_bytes = SideBytes(kernel_);
  }
  if (shared_.relayed) shared_.lds_bytes += kRelayLdsBytes;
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
      std::ranges::max(rounds_, {}, &StepCounts::elements).elements;
  for (const StepCounts& round : rounds_) {
    if (round.elements <= 2 && most_held > 2) continue;
    for (const int64_t rounds : {1, 2, 4}) {
      const int64_t threads =
          RoundUp(DivideUp(round.count * lines_, rounds), target_.wave_size);
      add(threads);
      // The passes of a relay need a size in common.
      if (shared_.relayed)
        add(static_cast<int64_t>(std::bit_ceil<uint64_t>(threads)));
    }
  }
  return counts;
}

bool Counter::has_factors_to_keep() const {
  return absl::c_any_of(rounds_, [](const StepCounts& round) {
    return round.repeated.count > 0;
  });
}

Counts Counter::CountsWith(int threads, bool split_exchange,
                           bool keeps_factors) const {
  Counts counts = shared_;
  counts.threads = threads;
  const int element_bytes = 2 * Bytes(kernel_.precision);
  const int exchanges = static_cast<int>(rounds_.size()) - 1;
  bool swizzled = false;
  if (exchanges > 0) {
    const int64_t bytes =
        tile_elements() * element_bytes / (split_exchange ? 2 : 1);
    counts.lds_bytes += bytes;
    swizzled =
        target_.unit_lds_bytes % (bytes + target_.reserved_lds_bytes) == 0 ||
        bytes == target_.group_lds_bytes;
    // Padding against bank conflicts needs a little room. A power of two can be
    // swizzled instead, and so must be a tile that leaves none.
    if (!std::has_single_bit<uint64_t>(bytes)) {
      counts.lds_bytes += std::clamp<int64_t>(
          target_.group_lds_bytes - counts.lds_bytes, 0, bytes / 24);
    }
  }
  counts.barriers = exchanges * (split_exchange ? 3 : 1);
  const int64_t words = element_bytes / 4;
  for (const StepCounts& round : rounds_) {
    const int64_t count = round.count * lines_;
    const int64_t turns = DivideUp(count, threads);
    const auto lanes = static_cast<double>(RoundUp(count, target_.wave_size));
    // A thread whose rounds need the same factors gets them once.
    const bool once =
        threads % (round.period * (round.period_has_lines ? lines_ : 1)) == 0;
    const double share = once ? 1 / static_cast<double>(turns) : 1;
    const Factors again = keeps_factors ? Factors() : round.repeated;
    const double table_elements =
        share * (round.factors.table_elements + again.table_elements);
    const double floats =
        round.float_operations +
        share * (round.factors.float_operations + again.float_operations);
    const double other = round.other_operations + table_elements +
                         (split_exchange ? round.lds_elements : 0);
    counts.float_operations += lanes * floats;
    counts.other_operations += lanes * other;
    counts.exchanged_bytes += lanes * round.lds_elements * element_bytes;
    counts.table_bytes += lanes * table_elements * element_bytes;
    counts.serial_operations += static_cast<double>(turns) * (floats + other);
    if (turns > 1 && turns * round.elements * words > kMostRegistersInRounds) {
      counts.registers = target_.thread_registers + 1;
      return counts;
    }
    Pressure& pressure = counts.pressure;
    const int64_t held = turns * round.elements;
    const int64_t extra =
        round.extra_registers + (round.scattered || swizzled ? held : 0);
    if (held * words + extra > pressure.data + pressure.extra) {
      pressure.data = held * words;
      pressure.extra = extra;
    }
    if (keeps_factors) {
      // The addresses of a permutation then stay too.
      pressure.kept += round.scattered ? held : 0;
      pressure.kept += static_cast<int64_t>(round.repeated.count) * words *
                       (once ? 1 : turns);
    }
  }
  counts.registers = RegistersFor(kernel_.precision, counts.pressure);
  return counts;
}

}  // namespace morpho::plan
