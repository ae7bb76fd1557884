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
import morpho.plan.integers;
import morpho.plan.tree.factoring;

namespace morpho::plan {
namespace {

// The cost of a cut is only roughly known, so several cuts go on to a closer
// look.
constexpr size_t kKeptPaths = 4;

// A place where a pass can end: `done` of the length of `link` is transformed.
// The end of a link is the start of the next.
struct Cut {
  int link = 0;
  int64_t done = 1;
  // The counts of a piece as long as `done`, if it fits a tile.
  RoughCounts counts;
};

struct Path {
  absl::InlinedVector<int, 6> cuts;
  double cycles = 0;
  int split_links = 0;
};

class Search {
 public:
  Search(const Chain& chain, const Target& target)
      : chain_(chain),
        target_(target),
        capacity_(TileCapacity(chain.precision, target)) {
    for (int link = 0; link < std::ssize(chain.links); ++link) {
      const int64_t length = chain.links[link].length;
      whole_.push_back(RoughCountsFor(length));
      for (const int64_t divisor : Divisors(length)) {
        if (divisor < length) {
          cuts_.push_back({link, divisor, RoughCountsFor(divisor)});
        }
      }
    }
    cuts_.push_back({.link = static_cast<int>(chain.links.size())});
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
          path.split_links += cuts_[to].done > 1 ? 1 : 0;
          Keep(std::move(path), best[to]);
        }
      }
    }
    return best.back();
  }

  Node TreeFor(const Path& path) const {
    Node root = {.scheme = Scheme::kCooleyTukey};
    for (size_t next = 1; next < path.cuts.size(); ++next) {
      Pass pass;
      ForEachPiece(cuts_[path.cuts[next - 1]], cuts_[path.cuts[next]],
                   [&](int link, int64_t length) {
                     pass.pieces.push_back(
                         {.axis = chain_.links[link].axis, .split = {length}});
                   });
      root.children.push_back({.pass = std::move(pass)});
    }
    return root;
  }

 private:
  RoughCounts RoughCountsFor(int64_t length) const {
    if (length > capacity_) return {.footprint = length};
    const int cap = chain_.precision == Scalar::kDouble ? 16 : kMaxRadix;
    return RoughCountsOf(Factorings(length, cap).front());
  }

  const RoughCounts& KnownCounts(int link, int64_t length) const {
    if (length == chain_.links[link].length) return whole_[link];
    return std::ranges::lower_bound(
               cuts_, std::pair(link, length), {},
               [](const Cut& cut) { return std::pair(cut.link, cut.done); })
        ->counts;
  }

  template <typename Visit>
  void ForEachPiece(const Cut& from, const Cut& to, Visit visit) const {
    for (int link = from.link; link <= to.link; ++link) {
      const int64_t end = link == to.link ? to.done : chain_.links[link].length;
      const int64_t length = end / (link == from.link ? from.done : 1);
      if (length > 1) visit(link, length);
    }
  }

  double PassCycles(const Cut& from, const Cut& to) const {
    if (from.link == to.link && to.done % from.done != 0) return INFINITY;
    RoughPass rough = {.precision = chain_.precision,
                       .elements = chain_.elements};
    for (int link = 0; link < std::ssize(chain_.links); ++link) {
      if (link < from.link) rough.elements *= chain_.links[link].share_after;
      if (link > to.link || (link == to.link && to.done == 1))
        rough.elements *= chain_.links[link].share_before;
    }
    RoughCounts& sum = rough.counts;
    int pieces = 0;
    ForEachPiece(from, to, [&](int link, int64_t length) {
      if (sum.footprint > capacity_) return;
      const RoughCounts& counts = KnownCounts(link, length);
      rough.line_elements *= length;
      sum.footprint *= counts.footprint;
      sum.steps += counts.steps;
      sum.exchanges += counts.exchanges;
      sum.operations += counts.operations;
      ++pieces;
    });
    if (sum.footprint > capacity_) return INFINITY;

    const bool starts = from.link == 0 && from.done == 1;
    const bool finishes_first = from.link == 0 && to.link > 0;
    // The first piece of a long axis reads columns and writes rows.
    rough.rows.input = chain_.contiguous && starts && finishes_first;
    rough.rows.output = chain_.contiguous && starts;
    if (chain_.untangles && finishes_first) {
      if (!starts && pieces > 1) return INFINITY;
      const int64_t half = chain_.links.front().length;
      sum.footprint += starts ? sum.footprint / half : sum.footprint;
      rough.line_elements *= starts ? 1 : 2;
      sum.steps += 1;
      sum.exchanges += 1;
      sum.operations += 16;
    }
    if (!chain_.convolves) return Cycles(rough, target_);

    // A convolution need not reorder, so only a pass that finishes the first
    // link takes rows.
    rough.rows.input = rough.rows.output = chain_.contiguous && finishes_first;
    if (to.link < std::ssize(chain_.links)) return 2 * Cycles(rough, target_);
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
        std::ranges::min_element(paths, {}, &Path::split_links);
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

// Tells each piece the lengths of the others on its axis.
void NumberPieces(Node& node) {
  std::vector<Piece*> pieces;
  std::vector<int64_t> lengths;
  for (Pass* pass : Passes(node)) {
    for (Piece& piece : pass->pieces) {
      pieces.push_back(&piece);
      lengths.push_back(piece.length());
    }
  }
  for (Piece* piece : pieces) {
    piece->split.clear();
    for (size_t other = 0; other < pieces.size(); ++other) {
      if (pieces[other] == piece) piece->index = std::ssize(piece->split);
      if (pieces[other]->axis == piece->axis) {
        piece->split.push_back(lengths[other]);
      }
    }
  }
}

}  // namespace

std::vector<Candidate> CooleyTukey(const Chain& chain, const Target& target) {
  const Search search(chain, target);
  std::vector<Candidate> candidates;
  for (const Path& path : search.Run()) {
    candidates.push_back({search.TreeFor(path), path.cycles});
    NumberPieces(candidates.back().root);
  }
  return candidates;
}

void Reverse(Node& node) {
  absl::c_reverse(node.children);
  for (Pass* pass : Passes(node)) absl::c_reverse(pass->pieces);
  NumberPieces(node);
}

}  // namespace morpho::plan
