module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"

module morpho.plan.schemes.cooley_tukey;

import morpho.plan.cost;
import morpho.plan.cost.rough;
import morpho.plan.schemes.factorings;

namespace morpho::plan {
namespace {

// The cost of a cut is only roughly known, so several cuts go on to a closer
// look.
constexpr size_t kKeptPaths = 4;
// Per element: the sums, the twiddle and the addresses of a real step.
constexpr double kUntangleOperations = 16;

// A place where a pass can end: `done` of the length of `axis` is transformed.
// The end of an axis is the start of the next.
struct Cut {
  int axis = 0;
  int64_t done = 1;
  // The counts of a piece as long as `done`, if it fits a tile.
  RoughCounts counts;
};

struct Path {
  absl::InlinedVector<int, 6> cuts;
  double cycles = 0;
  int split_axes = 0;
};

class Search {
 public:
  Search(const Chain& chain, const Target& target)
      : chain_(chain),
        target_(target),
        capacity_(TileCapacity(chain.precision, target)) {
    for (int axis = 0; axis < std::ssize(chain.axes); ++axis) {
      const int64_t length = chain.axes[axis].length;
      whole_.push_back(RoughCountsFor(length));
      for (const int64_t divisor : Divisors(length)) {
        if (divisor < length) {
          cuts_.push_back({axis, divisor, RoughCountsFor(divisor)});
        }
      }
    }
    cuts_.push_back({.axis = static_cast<int>(chain.axes.size())});
  }

  // The best paths from the first cut to the last.
  std::vector<Path> Run() const {
    std::vector<std::vector<Path>> best(cuts_.size());
    best.front().push_back({.cuts = {0}});
    for (size_t from = 0; from < cuts_.size(); ++from) {
      if (best[from].empty()) continue;
      for (size_t to = from + 1; to < cuts_.size(); ++to) {
        const double cycles = PassCycles(cuts_[from], cuts_[to]);
        if (std::isinf(cycles)) continue;
        for (Path path : best[from]) {
          path.cuts.push_back(static_cast<int>(to));
          path.cycles += cycles;
          path.split_axes += cuts_[to].done > 1 ? 1 : 0;
          if (IsWanted(path)) Keep(std::move(path), best[to]);
        }
      }
    }
    return best.back();
  }

  Node TreeFor(const Path& path) const {
    // The axes that each pass works on, and the lengths of each axis's pieces.
    std::vector<std::vector<int>> passes(path.cuts.size() - 1);
    std::vector<std::vector<int64_t>> splits(chain_.axes.size());
    const auto add = [&](auto& list, auto item) {
      list.insert(chain_.backward ? list.begin() : list.end(), item);
    };
    for (size_t pass = 0; pass < passes.size(); ++pass) {
      ForEachPiece(
          cuts_[path.cuts[pass]], cuts_[path.cuts[pass + 1]],
          [&](int axis, int64_t length) {
            add(passes[chain_.backward ? passes.size() - 1 - pass : pass],
                axis);
            add(splits[axis], length);
          });
    }
    Node root = {.scheme = Scheme::kCooleyTukey};
    std::vector<int> done(chain_.axes.size());
    for (const std::vector<int>& axes : passes) {
      Node& leaf = root.children.emplace_back();
      for (const int axis : axes)
        leaf.pieces.push_back(
            PieceOf(chain_.axes[axis], splits[axis], done[axis]++));
    }
    return root;
  }

 private:
  bool IsWanted(const Path& path) const {
    if (chain_.wanted.empty()) return true;
    std::vector<int64_t> passes(path.cuts.size() - 1, 1);
    for (size_t pass = 0; pass < passes.size(); ++pass)
      ForEachPiece(cuts_[path.cuts[pass]], cuts_[path.cuts[pass + 1]],
                   [&](int, int64_t length) { passes[pass] *= length; });
    if (chain_.backward) absl::c_reverse(passes);
    return !std::ranges::search(chain_.wanted, passes).empty();
  }

  RoughCounts RoughCountsFor(int64_t length) const {
    if (length > capacity_) return {.footprint = length};
    // Double precision takes twice the registers for a radix.
    const int cap =
        kMaxRadix * Bytes(Scalar::kSingle) / Bytes(chain_.precision);
    return RoughCountsOf(Factorings(length, cap).front());
  }

  const RoughCounts& KnownCounts(int axis, int64_t length) const {
    if (length == chain_.axes[axis].length) return whole_[axis];
    return std::ranges::lower_bound(
               cuts_, std::pair(axis, length), {},
               [](const Cut& cut) { return std::pair(cut.axis, cut.done); })
        ->counts;
  }

  template <typename Visit>
  void ForEachPiece(const Cut& from, const Cut& to, Visit visit) const {
    for (int axis = from.axis; axis <= to.axis; ++axis) {
      const int64_t end = axis == to.axis ? to.done : chain_.axes[axis].length;
      const int64_t length = end / (axis == from.axis ? from.done : 1);
      if (length > 1) visit(axis, length);
    }
  }

  double PassCycles(const Cut& from, const Cut& to) const {
    if (from.axis == to.axis && to.done % from.done != 0) return INFINITY;
    RoughPass rough = {.precision = chain_.precision,
                       .elements = chain_.elements};
    for (int axis = 0; axis < std::ssize(chain_.axes); ++axis) {
      // A backward chain is searched from its end.
      const auto& [before, after] = chain_.axes[axis].shares;
      if (axis < from.axis) rough.elements *= chain_.backward ? before : after;
      if (axis > to.axis || (axis == to.axis && to.done == 1))
        rough.elements *= chain_.backward ? after : before;
    }
    RoughCounts& sum = rough.counts;
    int pieces = 0;
    ForEachPiece(from, to, [&](int axis, int64_t length) {
      if (sum.footprint > capacity_) return;
      const RoughCounts& counts = KnownCounts(axis, length);
      rough.line_elements *= length;
      sum.footprint *= counts.footprint;
      sum.steps += counts.steps;
      sum.exchanges += counts.exchanges;
      sum.operations += counts.operations;
      ++pieces;
    });
    if (sum.footprint > capacity_) return INFINITY;

    const bool starts = from.axis == 0 && from.done == 1;
    const bool finishes_first = from.axis == 0 && to.axis > 0;
    // The first piece of a long axis reads columns and writes rows.
    rough.rows.input = chain_.contiguous.input && starts && finishes_first;
    rough.rows.output = chain_.contiguous.output && starts;
    // The last piece of half a real axis has a pass to itself, with paired
    // lines.
    if (chain_.axes.front().is_half() && finishes_first) {
      if (!starts && pieces > 1) return INFINITY;
      const int64_t half = chain_.axes.front().length;
      sum.footprint += starts ? sum.footprint / half : sum.footprint;
      rough.line_elements *= starts ? 1 : 2;
      sum.steps += 1;
      sum.exchanges += 1;
      sum.operations += kUntangleOperations;
    }
    if (!chain_.convolves) return Cycles(rough, target_);

    // A convolution need not reorder, so only a pass that finishes the first
    // axis takes rows.
    for (const Side side : kSides)
      rough.rows[side] = chain_.contiguous[side] && finishes_first;
    if (to.axis < std::ssize(chain_.axes)) return 2 * Cycles(rough, target_);
    sum.steps = 2 * sum.steps - 1;
    sum.exchanges = 2 * sum.exchanges - 1;
    sum.operations *= 2;
    return Cycles(rough, target_);
  }

  // Keeps the fastest paths, and the fastest of those that split the least.
  static void Keep(Path path, std::vector<Path>& paths) {
    paths.insert(
        std::ranges::upper_bound(paths, path.cycles, {}, &Path::cycles),
        std::move(path));
    if (paths.size() <= kKeptPaths) return;
    const auto plainest =
        std::ranges::min_element(paths, {}, &Path::split_axes);
    if (plainest - paths.begin() >= static_cast<ptrdiff_t>(kKeptPaths)) {
      std::iter_swap(paths.begin() + kKeptPaths, plainest);
      paths.resize(kKeptPaths + 1);
    } else {
      paths.resize(kKeptPaths);
    }
  }

  const Chain& chain_;
  const Target& target_;
  int64_t capacity_;
  std::vector<Cut> cuts_;
  std::vector<RoughCounts> whole_;
};

}  // namespace

Candidates CooleyTukey(const Chain& chain, const Target& target) {
  const Search search(chain, target);
  Candidates candidates;
  for (const Path& path : search.Run())
    candidates.push_back({search.TreeFor(path), path.cycles});
  return candidates;
}

}  // namespace morpho::plan
