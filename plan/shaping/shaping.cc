module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.shaping;

import morpho.plan.cost.counter;
import morpho.plan.cost.traffic;
import morpho.plan.integers;
import morpho.plan.kernel.lds_layout;
import morpho.plan.problem;
import morpho.plan.schemes.factorings;
import morpho.plan.tree;

namespace morpho::plan {
namespace {

constexpr int kRadixCaps[] = {kMaxRadix, 20, 16, 10, 8};
constexpr size_t kFactoringsPerCap = 3;
constexpr int64_t kLineCounts[] = {1,  2,  3,  4,  5,  6,   8,   10,  12,  16,
                                   20, 24, 32, 48, 64, 128, 256, 512, 1024};
// Below this a workgroup is mostly overhead.
constexpr int64_t kLeastTileElements = 128;

// Puts the butterflies, and those of each convolution, in ascending order.
void Ascend(Factoring& factoring) {
  std::reverse(factoring.begin(),
               absl::c_find_if(factoring, [](const Factor& factor) {
                 return factor.method != Method::kButterfly;
               }));
  for (Factor& factor : factoring) absl::c_reverse(factor.radices);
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

std::vector<Outline> Outlines(const Route& route) {
  const std::vector<Piece>& pieces = route.pass.pieces;
  // Double precision takes twice the registers for a radix.
  const int most = route.layouts.output.encoding.scalar == Scalar::kDouble
                       ? kMaxRadix * 5 / 8
                       : kMaxRadix;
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
      options.push_back(Factorings(piece.length(), cap));
    }
    for (size_t rank = 0; rank < kFactoringsPerCap; ++rank) {
      Outline outline = {.merge_limit = cap};
      for (const std::vector<Factoring>& each : options) {
        outline.factorings.push_back(each[std::min(rank, each.size() - 1)]);
      }
      add(outline);
      // Ending on the largest radix suits some stores, and brings the small
      // radices of two pieces together.
      if (!pieces.empty()) Ascend(outline.factorings.back());
      add(outline);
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
  const auto density = [](const Box& box) {
    return box.useful_bytes() / box.Granules(kSegmentBytes);
  };
  return density(WaveBox(kernel, side, target.wave_size)) <
         0.4 * density(TileBox(kernel, side));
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
      if (lines * line_elements < kLeastTileElements && lines < all_lines) {
        continue;
      }
      counter.SetLines(lines);
      for (const int threads : counter.ThreadCounts()) {
        TryThreads(outline, lines, threads, false, counter);
        if (counter.has_factors_to_keep())
          TryThreads(outline, lines, threads, true, counter);
      }
      if (lines >= all_lines) return;
    }
  }

  void TryThreads(const Outline& outline, int64_t lines, int threads,
                  bool keeps_factors, const Counter& counter) {
    const Counts whole = counter.CountsWith(threads, false, keeps_factors);
    Consider(outline, lines, false, keeps_factors, whole);
    // Halving the LDS can pay only where it is what limits a unit.
    if (whole.lds_bytes >
        std::min(target_.unit_lds_bytes / 4, target_.group_lds_bytes)) {
      Consider(outline, lines, true, keeps_factors,
               counter.CountsWith(threads, true, keeps_factors));
    }
  }

  void Consider(const Outline& outline, int64_t lines, bool split_exchange,
                bool keeps_factors, const Counts& counts) {
    const double cycles = Cycles(counts, target_);
    if (std::isinf(cycles)) return;
    if (counts.relayed) {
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
    best_.insert(
        place, {outline, lines, split_exchange, keeps_factors, counts, cycles});
    if (std::ssize(best_) > count_) best_.pop_back();
  }

  const Route& route_;
  const Target& target_;
  int count_;
  std::vector<Shape> best_;
};

}  // namespace

std::vector<Shape> BestShapes(const Route& route, const Target& target,
                              int count) {
  Search search(route, target, count);
  for (Outline& outline : Outlines(route)) {
    search.TryWithCopies(std::move(outline));
  }
  return std::move(search).Result();
}

Kernel MakeKernel(const Route& route, const Shape& shape,
                  const Target& target) {
  Kernel kernel = Lower(route, shape.outline);
  kernel.digits[kLinesDigit].size = shape.lines;
  kernel.threads = shape.counts.threads;
  kernel.split_exchange = shape.split_exchange;
  kernel.keeps_factors = shape.keeps_factors;
  kernel.occupancy = Occupancy(shape.counts, target);
  const int share =
      target.unit_lds_bytes / kernel.occupancy - target.reserved_lds_bytes;
  const int64_t most_bytes = (std::clamp<int64_t>(
      std::min<int64_t>(share, shape.counts.lds_bytes * 5 / 4),
      shape.counts.lds_bytes, target.group_lds_bytes));
  kernel.lds = LayOutLds(
      kernel, most_bytes - (shape.counts.relayed ? kRelayLdsBytes : 0), target);
  kernel.wide = kernel.Count(kernel.loops) * route.batch > kMaxNarrowLines;
  return kernel;
}

}  // namespace morpho::plan
