module;

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/base/no_destructor.h"

module morpho.plan.shaping;

import morpho.base.recent;
import morpho.plan.cost.counter;
import morpho.plan.cost.traffic;
import morpho.plan.kernel.lds_layout;
import morpho.plan.kernel.lookahead;
import morpho.plan.schemes.factorings;
import morpho.plan.tree;

namespace morpho::plan {
namespace {

// Double precision takes twice the registers for a radix.
constexpr int kMaxDoubleRadix = 20;
constexpr int kMaxSmallPrime = 13;
// A kernel whose tables are not in its first cache waits for them at every
// step, so larger radices gain nothing for their registers and their compile
// time. Those are the kernels of groups, and of Bluestein's algorithm from this
// length.
constexpr int kMaxColdRadix = 16;
constexpr int64_t kLeastColdLength = 1 << 20;
// The search tries the best few factorings under each of these radices, and
// these numbers of lines. Others would cost planning time, and lie between
// shapes that differ little.
constexpr int kRadixCaps[] = {kMaxRadix, kMaxDoubleRadix, 16, 10, 8};
constexpr size_t kFactoringsPerCap = 3;
constexpr int64_t kLineCounts[] = {1,  2,  3,  4,  5,  6,   8,   10,  12,  16,
                                   20, 24, 32, 48, 64, 128, 256, 512, 1024};
// Below this a workgroup is mostly overhead.
constexpr int64_t kLeastTileElements = 128;
// A copy step is tried if a wave uses less than this share of what it would use
// of its segments in the tile's own order.
constexpr double kScatteredDensity = 0.4;
// LDS is seldom what limits a unit that has room for this many tiles.
constexpr int kAmpleOccupancy = 4;
// Padding may take one more cell in this many, if that costs no occupancy.
constexpr int kCellsPerSpareCell = 4;

constexpr int kRememberedKernels = 32;

// Puts the butterflies, and those of each convolution, in ascending order.
void Ascend(Factoring& factoring) {
  std::reverse(factoring.begin(),
               absl::c_find_if(factoring, [](const Factor& factor) {
                 return factor.method != Method::kButterfly;
               }));
  for (Factor& factor : factoring) absl::c_reverse(factor.radices);
}

// Gives each of Rader's convolutions radices that need no twiddles between
// them.
Outline WithCoprimeRadices(Outline outline, int cap) {
  for (Factoring& factoring : outline.factorings) {
    for (Factor& factor : factoring) {
      if (factor.method == Method::kRader)
        factor.radices = CoprimeRadices(factor.size - 1, cap);
    }
  }
  return outline;
}

// Whether a step would hold digits of two pieces.
bool Merges(const Outline& outline) {
  for (size_t next = 1; next < outline.factorings.size(); ++next) {
    const Factoring& before = outline.factorings[next - 1];
    const Factoring& after = outline.factorings[next];
    if (!before.empty() && !after.empty() &&
        before.back().size * after.front().size <= outline.merge_limit) {
      return true;
    }
  }
  return false;
}

bool HasColdTables(const Route& route) {
  return absl::c_any_of(route.pass.pieces, [](const Piece& piece) {
    return piece.padded_length != 0 ||
           piece.bluestein_length >= kLeastColdLength;
  });
}

// With composite radices up to `most`.
std::vector<Outline> Outlines(const Route& route, int most,
                              const Target& target) {
  const int max_prime =
      target.has_large_butterflies ? kMaxButterflyPrime : kMaxSmallPrime;
  const std::vector<Piece>& pieces = route.pass.pieces;

  std::vector<Outline> outlines;
  const auto add = [&](Outline outline) {
    if (!Merges(outline)) outline.merge_limit = 0;
    if (!absl::c_linear_search(outlines, outline)) {
      outlines.push_back(std::move(outline));
    }
  };
  for (const int cap : kRadixCaps) {
    if (cap > most) continue;
    std::vector<std::vector<Factoring>> options;
    options.reserve(pieces.size());
    for (const Piece& piece : pieces) {
      options.push_back(
          piece.padded_length == 0
              ? Factorings(piece.length(), cap, max_prime)
              : std::vector<Factoring>{{{piece.length(), Method::kBluestein,
                                         Radices(piece.padded_length, cap)}}});
    }
    for (size_t rank = 0; rank < kFactoringsPerCap; ++rank) {
      Outline outline = {.merge_limit = cap};
      for (const std::vector<Factoring>& each : options) {
        outline.factorings.push_back(each[std::min(rank, each.size() - 1)]);
      }
      for (Outline each : {outline, WithCoprimeRadices(outline, cap)}) {
        add(each);
        // Ending on the largest radix suits some stores, and brings the small
        // radices of two pieces together.
        if (!pieces.empty()) Ascend(each.factorings.back());
        add(each);
      }
    }
  }
  return outlines;
}

// Whether a wave's accesses on `side` are far more scattered than its tile's.
bool CopyMayPay(Kernel& kernel, Side side, const Target& target) {
  // A paired tile has only scattered parts of its spectrum digit.
  const Step& step = kernel.StepOn(side);
  if (kernel.pairing &&
      !absl::c_linear_search(step.threaded, kernel.pairing->side))
    return false;
  kernel.digits[kLinesDigit].size = target.wave_size;
  const auto density = [&](const Box& box) {
    return box.useful_bytes() / box.Granules(target.segment_bytes);
  };
  return density(WaveBox(kernel, side, target.wave_size)) <
         kScatteredDensity * density(TileBox(kernel, side));
}

class Search {
 public:
  Search(const Route& route, const Target& target, int count)
      : route_(route), target_(target), count_(count) {}

  void TryWithCopies(Outline outline) {
    Kernel kernel = Lower(route_, outline);
    const bool copy_in = CopyMayPay(kernel, Side::kInput, target_);
    const bool copy_out = CopyMayPay(kernel, Side::kOutput, target_);
    Try(outline, kernel);
    for (const auto& [in, out] :
         {std::pair{true, false}, {false, true}, {true, true}}) {
      if ((in && !copy_in) || (out && !copy_out)) continue;
      outline.copies.input = in;
      outline.copies.output = out;
      kernel = Lower(route_, outline);
      Try(outline, kernel);
    }
  }

  std::vector<Shape> Result() && { return std::move(best_); }

 private:
  void Try(const Outline& outline, Kernel& kernel) {
    Counter counter(kernel, route_, target_);
    const int64_t all_lines = kernel.Count(kernel.loops) * route_.batch;
    const int64_t line_elements = std::max(
        counter.tile_elements(), kernel.Count(kernel.steps.front().held));
    const int64_t capacity = TileCapacity(kernel.precision, target_);
    for (const int64_t lines : kLineCounts) {
      if (lines * line_elements > capacity) return;
      if (lines * line_elements < kLeastTileElements && lines < all_lines)
        continue;
      counter.SetLines(lines);
      for (const int threads : counter.ThreadCounts()) {
        kernel.threads = threads;
        for (const bool keeps_factors : {false, true}) {
          kernel.keeps_factors = keeps_factors;
          if (!keeps_factors || counter.has_factors_to_keep())
            TryExchanges(outline, kernel, counter);
        }
      }
      if (lines >= all_lines) return;
    }
  }

  void TryExchanges(const Outline& outline, Kernel& kernel,
                    const Counter& counter) {
    kernel.split_exchange = false;
    const Counts whole = counter.Count();
    Consider(outline, kernel, whole);
    // Halving the LDS can pay only where it is what limits a unit.
    kernel.split_exchange =
        whole.lds_bytes > std::min(target_.unit_lds_bytes / kAmpleOccupancy,
                                   target_.group_lds_bytes);
    if (kernel.split_exchange) Consider(outline, kernel, counter.Count());
  }

  void Consider(const Outline& outline, const Kernel& kernel,
                const Counts& counts) {
    const double cycles = Cycles(counts, target_);
    if (std::isinf(cycles) || MaySpill(counts, target_)) return;
    if (counts.joint()) {
      const auto rival = absl::c_find_if(best_, [&](const Shape& shape) {
        return shape.counts.threads == counts.threads &&
               Occupancy(shape.counts, target_) == Occupancy(counts, target_);
      });
      if (rival != best_.end() && rival->cycles <= cycles) return;
      if (rival != best_.end()) best_.erase(rival);
    }
    const auto place =
        std::ranges::upper_bound(best_, cycles, {}, &Shape::cycles);
    if (place - best_.begin() >= count_) return;
    best_.insert(place, {outline, kernel.lines(), kernel.split_exchange,
                         kernel.keeps_factors, counts, cycles});
    if (std::ssize(best_) > count_) best_.pop_back();
  }

  const Route& route_;
  const Target& target_;
  int count_;
  std::vector<Shape> best_;
};

Kernel KernelOf(const Route& route, const Shape& shape, const Target& target) {
  const Counts& counts = shape.counts;
  Kernel kernel = Lower(route, shape.outline);
  kernel.digits[kLinesDigit].size = shape.lines;
  kernel.threads = counts.threads;
  kernel.split_exchange = shape.split_exchange;
  kernel.keeps_factors = shape.keeps_factors;
  kernel.packed = Packs(kernel.precision, target);
  kernel.widens = target.widens;
  kernel.occupancy = Occupancy(counts, target);
  kernel.wide = kernel.Count(kernel.loops) * route.batch > kMaxNarrowLines;
  kernel.accesses.input.lookahead = LookaheadOf(kernel, route, target);
  const int64_t share =
      target.unit_lds_bytes / kernel.occupancy - target.reserved_lds_bytes;
  const int64_t most_bytes = std::clamp<int64_t>(
      std::min(share, counts.lds_bytes + counts.lds_bytes / kCellsPerSpareCell),
      counts.lds_bytes, target.group_lds_bytes);
  kernel.lds = LayOutLds(
      kernel, most_bytes - (counts.relayed() ? kRelayLdsBytes : 0), target);
  return kernel;
}

}  // namespace

std::vector<Shape> BestShapes(const Route& route, const Target& target,
                              int count) {
  Search search(route, target, count);
  const int most = HasColdTables(route) ? kMaxColdRadix
                   : route.layouts.output.encoding.scalar == Scalar::kDouble
                       ? kMaxDoubleRadix
                       : kMaxRadix;
  for (Outline& outline : Outlines(route, most, target)) {
    search.TryWithCopies(std::move(outline));
  }
  std::vector<Shape> shapes = std::move(search).Result();
  if (!shapes.empty() || target.register_margin == 1) return shapes;
  // A large prime's butterfly has no shape that is sure not to spill.
  Target hopeful = target;
  hopeful.register_margin = 1;
  return BestShapes(route, hopeful, count);
}

Shape Resized(Shape shape, const Route& route, int64_t lines, int threads,
              const Target& target) {
  Kernel kernel = Lower(route, shape.outline);
  Counter counter(kernel, route, target);
  counter.SetLines(lines);
  kernel.threads = threads;
  kernel.split_exchange = shape.split_exchange;
  kernel.keeps_factors = shape.keeps_factors;
  shape.lines = lines;
  shape.counts = counter.Count();
  shape.cycles = Cycles(shape.counts, target);
  return shape;
}

std::optional<Shape> ShapeLike(Shape model, const Route& route,
                               const Target& target) {
  Counts counts =
      Resized(model, route, model.lines, model.counts.threads, target).counts;
  if (counts.lds_bytes > model.counts.lds_bytes) return std::nullopt;
  counts.lds_bytes = model.counts.lds_bytes;
  counts.registers = model.counts.registers;
  model.counts = counts;
  model.cycles = Cycles(counts, target);
  return model;
}

Kernel MakeKernel(const Route& route, const Shape& shape,
                  const Target& target) {
  // The steps of a solver have the same few, and each is a search for a layout.
  const Counts& counts = shape.counts;
  using Key = std::tuple<Route, Outline, std::array<int64_t, 7>, Target>;
  static absl::NoDestructor<Recent<Key, Kernel>> known(kRememberedKernels);
  return *known->Get(
      {route,
       shape.outline,
       {shape.lines, shape.split_exchange, shape.keeps_factors, counts.threads,
        counts.registers, counts.lds_bytes, counts.relayed()},
       target},
      [&] { return KernelOf(route, shape, target); });
}

}  // namespace morpho::plan
