module;

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <optional>
#include <ranges>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.cost.step_counts;

import morpho.plan.cost;
import morpho.plan.cost.rough;

namespace morpho::plan {
namespace {

// Instructions: of a complex product; of untangling a pair, besides its
// product; and of a scale and a sign.
constexpr double kProductOperations = 4;
constexpr double kUntangleOperations = 10;
// Integer instructions: for the address of a line, with its distance built in
// and without; for the places of an untangled pair; for the exponent of a
// twiddle that has a place of its own; for a Rader permutation, and each
// element of it; and for a digit whose size is no power of two.
constexpr double kPackedLineOperations = 2;
constexpr double kLineOperations = 6;
constexpr double kPairOperations = 8;
constexpr double kExponentOperations = 6;
constexpr double kPermutationOperations = 8;
constexpr double kPermutedOperations = 2;
constexpr double kDivisionOperations = 3;
// A permutation sends a wave's lanes to random banks, which takes about three
// times as long as an orderly access.
constexpr double kScatterConflicts = 2;

// A butterfly of which a share s of the inputs or outputs is live takes about s
// to this power of its instructions.
constexpr double kPruningExponent = 0.5;

enum Table : int64_t { kRoots, kChirp, kSpectrum, kFilter, kPowers, kWindow };

class StepCounter {
 public:
  StepCounter(const Kernel& kernel, const Step& step)
      : kernel_(kernel),
        step_(step),
        counts_{.rounds = kernel.Count(step.threaded),
                .elements = kernel.Count(step.held)} {}

  StepCounts Run() && {
    if (step_.Find<Untangle>() != nullptr) counts_.elements = 2;
    AddSide(Side::kInput);
    for (const Stage& stage : step_.stages)
      std::visit([&](const auto& each) { Add(each); }, stage);
    AddSide(Side::kOutput);
    counts_.lds_elements = std::max(0.0, counts_.lds_elements);
    for (const int digit : step_.threaded)
      counts_.other_operations += std::has_single_bit<uint64_t>(SizeOf(digit))
                                      ? 1
                                      : kDivisionOperations;
    return std::move(counts_);
  }

 private:
  int64_t SizeOf(int digit) const { return kernel_.digits[digit].size; }
  double held() const { return static_cast<double>(counts_.elements); }
  bool Holds(int digit) const {
    return absl::c_linear_search(step_.held, digit);
  }

  // `index` in the digits that the step's threads count and hold.
  Form Resolved(Form index) const {
    for (const Stage& stage : step_.stages) {
      if (const auto* untangle = As<Untangle>(stage)) {
        for (Term& term : index)
          term.digit =
              term.digit == untangle->spectrum || term.digit == untangle->half
                  ? untangle->pair
                  : term.digit;
      }
      for (const Side side : kSides) {
        const Regrouping* regrouping = RegroupingOf(stage, side);
        const auto term =
            regrouping == nullptr
                ? index.end()
                : std::ranges::find(index, regrouping->digit, &Term::digit);
        if (term == index.end()) continue;
        const Form parts = Scaled(regrouping->parts, term->weight);
        index.erase(term);
        index = index + parts;
      }
    }
    return index;
  }

  // Reads `factors` for each value of `index` / `low` % `range` that a thread
  // has.
  void Read(Factors factors, const Form& index, int64_t low = 1,
            int64_t range = 0) {
    double values = 1;
    for (const Term& term : Resolved(index)) {
      Progression part = {SizeOf(term.digit)};
      const int64_t period = low * range / std::gcd(low * range, term.weight);
      if (period != 0 && (Holds(term.digit) || part.size % period == 0))
        part.size = std::min(part.size, period);
      const int64_t below = std::min(part.size, low / term.weight);
      if (below > 1 && low % (below * term.weight) == 0 &&
          part.size % below == 0)
        part = {part.size / below, below};
      if (Holds(term.digit)) {
        values *= static_cast<double>(part.size);
      } else if (part.size > 1) {
        factors.dependences.push_back({term.digit, part});
      }
    }
    factors.reads = std::round(factors.reads * values);
    factors.float_operations *= values;
    factors.count *= values;
    counts_.factors.push_back(std::move(factors));
  }

  // The same for `factors`, each of whose reads is of one of `count` roots.
  void ReadRoots(Factors factors, const Form& index, int64_t count) {
    Factors level = {.table = factors.table,
                     .reads = factors.reads,
                     .count = 0,
                     .shift = factors.shift};
    int64_t low = 1;
    for (int64_t fine = FineRoots(count); fine < count;
         fine = FineRoots(count)) {
      Read(level, index, low, fine);
      low *= fine;
      count = DivideUp(count, fine);
      factors.float_operations += kProductOperations * factors.reads;
    }
    if (low > 1) {
      Read(level, index, low);
      factors.reads = 0;
    }
    Read(factors, index);
  }

  void Multiply(double elements) {
    counts_.float_operations += kProductOperations * elements;
  }

  // The share of a thread's elements that may have `index` below `extent`. If
  // there is a `digit`, only its values are counted.
  double Below(const Form& index, int64_t extent,
               std::optional<int> digit = {}) const {
    double share = 1;
    for (const Term& term : Resolved(index)) {
      if (Holds(term.digit) && digit.value_or(term.digit) == term.digit)
        share =
            std::min(share, static_cast<double>(DivideUp(extent, term.weight)) /
                                static_cast<double>(SizeOf(term.digit)));
    }
    return share;
  }

  // The share of the values of `digit` that are not known to be zero on the way
  // in, or to be dropped on the way out. The generator does nothing for the
  // others.
  double Live(Side side, int digit) const {
    double share = 1;
    for (const Stage& stage : step_.stages) {
      const Regrouping* regrouping = RegroupingOf(stage, side);
      if (regrouping != nullptr && regrouping->period == 0)
        share = std::min(
            share, Below(regrouping->parts, SizeOf(regrouping->digit), digit));
    }
    if (&step_ != &kernel_.StepOn(side)) return share;
    const Access& access = kernel_.accesses[side];
    for (const Guard& guard : access.guards)
      share = std::min(share, Below(guard.index, guard.extent, digit));
    for (const EdgeAxis& axis : access.edge_axes) {
      const Edge& edge = axis.edge;
      if (edge.arrangement == Arrangement::kInOrder && edge.hop == 0 &&
          !edge.wraps)
        share = std::min(
            share,
            Below(axis.index, DivideUp(edge.range.count, edge.pairs ? 2 : 1),
                  digit));
    }
    return share;
  }

  // Whether only real parts come in, or go out, and no product stands between
  // them and the butterflies.
  bool IsReal(Side side) const {
    const Access& access = kernel_.accesses[side];
    return &step_ == &kernel_.StepOn(side) &&
           access.encoding.format == Format::kReal &&
           access.measure == Measure::kNone && access.products.empty() &&
           step_.Find<Chirp>() == nullptr &&
           absl::c_all_of(access.edge_axes, [](const EdgeAxis& axis) {
             return axis.edge.twist.step == 0;
           });
  }

  // The elements on `side` that the generator does anything for.
  double Moved(Side side) const {
    double elements = held();
    for (const int digit : step_.held) elements *= Live(side, digit);
    return elements;
  }

  void AddSide(Side side) {
    const Access& access = kernel_.accesses[side];
    counts_.other_operations += held();
    if (&step_ != &kernel_.StepOn(side)) {
      counts_.lds_elements += held();
      return;
    }
    counts_.other_operations +=
        access.packed ? kPackedLineOperations : kLineOperations;
    const double moved = Moved(side);
    const bool real = access.encoding.format == Format::kReal &&
                      access.measure == Measure::kNone;
    if (access.scaled)
      counts_.float_operations += ((side == Side::kOutput) + !real) * moved;
    if (access.measure != Measure::kNone)
      counts_.float_operations +=
          (access.measure == Measure::kPower ? 2 : 1) * moved;
    for (const ProductStage& product : access.products) Add(product);
    for (const EdgeAxis& axis : access.edge_axes)
      AddEdge(axis, access, moved, real);
  }

  void AddEdge(const EdgeAxis& axis, const Access& access, double moved,
               bool real) {
    const Edge& edge = axis.edge;
    counts_.other_operations += (edge.pairs && !access.paired ? 2 : 1) * moved;
    if (edge.twist.step != 0) {
      // A twist is a constant for each element, times a root for the thread.
      Form varying;
      int64_t count = 1;
      for (const Term& term : Resolved(axis.index)) {
        if (Holds(term.digit)) continue;
        varying.push_back(term);
        count += (SizeOf(term.digit) - 1) * term.weight;
      }
      Multiply(moved * ((count > 1) + (real ? 0.5 : 1)));
      if (count > 1)
        ReadRoots({.table = {kRoots, edge.twist.modulus}, .shift = true},
                  varying, count);
    }
    if (!edge.windowed) return;
    counts_.float_operations += (real ? 1 : 2) * moved;
    const bool apart = edge.pairs && !KeepsPairs(edge, axis.held);
    Read({.table = {kWindow},
          .reads =
              (apart ? 2 : 1) *
              Below(axis.index, DivideUp(edge.range.count, edge.pairs ? 2 : 1)),
          .read_size = edge.pairs && !apart ? 1 : 0.5},
         axis.index);
  }

  void Add(const ProductStage& product) {
    std::visit([&](const auto& each) { AddProduct(each); }, product);
  }

  void AddProduct(const Twiddle& twiddle) {
    const int64_t radix = SizeOf(twiddle.digit);
    if (!Holds(twiddle.digit)) {
      Multiply(held());
      counts_.other_operations += kExponentOperations * held();
      return ReadRoots({.table = {kRoots, twiddle.modulus}},
                       Form{{twiddle.digit}} + twiddle.rest, twiddle.modulus);
    }
    // The powers of two are read, and the rest are their products.
    const double powers =
        std::round(static_cast<double>(radix) *
                   (absl::c_linear_search(transformed_, twiddle.digit)
                        ? Live(Side::kOutput, twiddle.digit)
                        : Live(Side::kInput, twiddle.digit))) -
        1;
    const double reads = std::bit_width(static_cast<uint64_t>(powers));
    Multiply(held() * powers / static_cast<double>(radix));
    ReadRoots({{kRoots, twiddle.modulus, radix},
               {},
               reads,
               kProductOperations * (powers - reads),
               powers},
              twiddle.rest, twiddle.modulus / radix);
  }

  void AddProduct(const Chirp& chirp) {
    const double share = Below(chirp.index, chirp.length);
    Multiply(share * held());
    Read({.table = {kChirp, chirp.length}, .reads = share, .count = share},
         chirp.index);
  }

  void AddProduct(const ChirpSpectrum& spectrum) {
    Multiply(held());
    Read({.table = {kSpectrum, spectrum.length}}, spectrum.frequency);
  }

  void AddProduct(const FilterProduct& product) {
    const double share =
        product.guard ? Below(product.guard->index, product.guard->extent) : 1;
    Multiply(share * held());
    Read({.table = {kFilter},
          .reads = share * (step_.Find<Untangle>() != nullptr ? 2 : 1)},
         product.index);
    counts_.extra_registers =
        std::max(counts_.extra_registers,
                 counts_.elements * Words(kernel_.precision) / 2);
  }

  void AddProduct(const HermitianWeight&) {
    counts_.float_operations += 2 * held();
  }

  void Add(const Butterfly& butterfly) {
    const int64_t radix = SizeOf(butterfly.digit);
    const bool first = transformed_.empty();
    transformed_.push_back(butterfly.digit);
    const bool last =
        std::ranges::count_if(step_.stages, [](const Stage& stage) {
          return As<Butterfly>(stage) != nullptr;
        }) == std::ssize(transformed_);

    const auto pruned = [&](Side side) {
      return std::pow(Live(side, butterfly.digit), kPruningExponent);
    };
    double operations = ButterflyOperations(radix) *
                        (first ? pruned(Side::kInput) : 1) *
                        (last ? pruned(Side::kOutput) : 1);
    if ((first && IsReal(Side::kInput)) || (last && IsReal(Side::kOutput)))
      operations /= 2;
    counts_.float_operations += held() * operations;
    // The outputs of a prime's butterfly arise while all its inputs are live.
    counts_.extra_registers =
        std::max(counts_.extra_registers, (LargestPrimeFactor(radix) - 1) *
                                              Words(kernel_.precision) / 2);
  }

  void Add(const Untangle& untangle) {
    counts_.float_operations += kUntangleOperations + kProductOperations;
    counts_.other_operations += kPairOperations;
    if (untangle.joined && untangle.backward) return;
    const std::optional<LinePairing>& pairing = kernel_.pairing;
    ReadRoots({.table = {kRoots, untangle.length}},
              pairing ? Form{{untangle.pair, pairing->period}, {pairing->pair}}
                      : Form{{untangle.pair}},
              pairing ? untangle.length / 2 : untangle.length / 4 + 1);
  }

  // The values past the digit's size are not exchanged.
  void Add(const Regrouping& stage) {
    counts_.lds_elements -=
        held() *
        (1 - static_cast<double>(SizeOf(stage.digit)) /
                 static_cast<double>(kernel_.Count(DigitsOf(stage.parts))));
  }

  void Add(const RaderGather& gather) { Permute(gather, /*sign=*/1); }
  void Add(const RaderScatter& scatter) { Permute(scatter, /*sign=*/-1); }
  void Add(const RaderSpectrum& spectrum) {
    AddProduct(ChirpSpectrum{spectrum.frequency, spectrum.prime});
  }

  void Permute(const Regrouping& stage, int sign) {
    counts_.other_operations +=
        kPermutedOperations * held() + kPermutationOperations;
    counts_.lds_elements += kScatterConflicts * held();
    counts_.scattered = true;
    Read({.table = {kPowers, SizeOf(stage.digit), sign},
          .count = 0,
          .read_size = 0.5},
         stage.parts);
  }

  const Kernel& kernel_;
  const Step& step_;
  StepCounts counts_;
  // The digits whose butterflies have been counted.
  Digits transformed_;
};

}  // namespace

std::vector<StepCounts> CountSteps(const Kernel& kernel) {
  std::vector<StepCounts> steps;
  for (const Step& step : kernel.steps) {
    StepCounts counts = StepCounter(kernel, step).Run();
    for (size_t earlier = 0; earlier < steps.size(); ++earlier) {
      const Digits& threaded = kernel.steps[earlier].threaded;
      const auto counted =
          std::views::filter([](int digit) { return digit != kLinesDigit; });
      if (!std::ranges::equal(threaded | counted, step.threaded | counted))
        continue;
      for (Factors& factors : counts.factors) {
        if (absl::c_any_of(steps[earlier].factors, [&](const Factors& other) {
              return other.table == factors.table &&
                     other.dependences == factors.dependences;
            }))
          factors.repeated_lines =
              std::max(factors.repeated_lines,
                       threaded == step.threaded ? kMaxNarrowLines : 1);
      }
    }
    steps.push_back(std::move(counts));
  }
  return steps;
}

}  // namespace morpho::plan
