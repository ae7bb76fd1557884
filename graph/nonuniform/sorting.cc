module;

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.graph.nonuniform.sorting;

import morpho.graph.indexing;
import morpho.graph.nonuniform.choice;
import morpho.graph.reductions;
import morpho.graph.views;
import morpho.graph.writer;

namespace morpho::graph {
namespace {

using enum Op;

// 1 / (2 pi). A number of 26 bits has an exact product with the first two.
constexpr double kTurns[] = {0x1.45f3068p-3,
                             0x1.45f306dc9c883p-3 - 0x1.45f3068p-3,
                             -0x1.6b01ec5417056p-57};
constexpr int kLowBits = 27;
constexpr int kMostDigitBits = 8;
// A workgroup sorts a run in LDS. Few points are bound by its latency.
constexpr int64_t kRun = 2048;
constexpr int64_t kShortRun = 512;
constexpr int64_t kFewPoints = 1 << 19;
// One workgroup scans so many numbers in about the time of two more launches.
constexpr int64_t kMostScanned = 8192;

class Sorter : Writer {
 public:
  Sorter(Graph& graph, const Gridding& gridding)
      : Writer(graph), gridding_(gridding) {}

  absl::StatusOr<std::vector<int>> Run(std::span<const int> coordinates) && {
    int64_t bins = 1;
    int bin = AddInteger(graph_, 0, Type::kUint64);
    std::vector<int> positions;
    for (int number = 0; number < gridding_.rank(); ++number) {
      const GridAxis& axis = gridding_.axes[number];
      positions.push_back(PositionOf(Finite(coordinates[number]), axis));
      bin = Plus(WithBits(kMultiply, bin, axis.bins()),
                 WithBits(kShiftRight, positions.back(),
                          64 - axis.cell_bits() +
                              std::countr_zero<unsigned>(axis.bin)));
      bins *= axis.bins();
    }
    const int64_t count = graph_[coordinates.front()].elements();
    int keys =
        Stored(Do(kOr, {WithBits(kShiftLeft, bin, 32), Counting(count)}));
    const int bits = std::bit_width<uint64_t>(bins - 1);
    const int64_t rounds = plan::DivideUp(bits, kMostDigitBits);
    for (int64_t round = 0; round < rounds; ++round)
      keys = Partitioned(keys, 32 + bits * round / rounds,
                         32 + bits * (round + 1) / rounds);

    const int order = As(Type::kUint32, keys);
    const int starts =
        Search(keys, WithBits(kShiftLeft, Counting(bins + 1), 32));
    const int helpers = LongScan(HelpersOf(starts));
    std::vector<int> sorted = {
        WordsInOrder(positions, order),
        order,
        RanksOf(order),
        starts,
        helpers,
        Search(
            Part(helpers, 1),
            As(Type::kUint32, WithBits(kAdd, Counting(gridding_.helpers), 1)))};
    MORPHO_RETURN_IF_ERROR(status());
    return sorted;
  }

 private:
  int Counting(int64_t count) {
    return Checked(AddIndex(graph_, count, Type::kUint64));
  }

  // All but one of the elements along the last axis of `x`, from `first` on.
  int Part(int x, int first) {
    if (!status().ok()) return x;
    return Checked(Slice(graph_, x, -1, first, 1, graph_[x].shape.back() - 1));
  }

  int Own(Node node) {
    node.type = node.op == kPartition ? Type::kUint64 : Type::kUint32;
    return Checked(Add(graph_, std::move(node)));
  }
  int Scan(int x) {
    Shape shape = graph_[x].shape;
    if (status().ok()) ++shape.back();
    return Own({kScan, {x}, std::move(shape)});
  }
  // For each element of the `table`, the sum of those before it in row-major
  // order.
  int SumsBefore(int table) {
    if (!status().ok()) return table;
    const int64_t columns = graph_[table].shape.back();
    const int within = Scan(table);
    const int totals = Checked(Slice(graph_, within, 1, columns, 1, 1));
    const int before = Part(Scan(Checked(Arrange(graph_, totals, {0}))), 0);
    return Plus(Part(within, 0), Checked(Arrange(graph_, before, {0, -1})));
  }
  int LongScan(int x) {
    const int64_t count = graph_[x].elements() + 1;
    if (count <= kMostScanned) return Scan(x);
    x = Checked(
        Slice(graph_, x, 0, 0, 1, plan::RoundUp(count, kRun), Boundary::kZero));
    x = SumsBefore(Checked(Reshape(graph_, x, {-1, kRun})));
    return Checked(
        Slice(graph_, Checked(Reshape(graph_, x, {-1})), 0, 0, 1, count));
  }
  int Search(int rising, int targets) {
    return Own({kSearch, {rising, targets}, graph_[targets].shape});
  }

  // `x`, or 0 once it has been reported.
  int Finite(int x) {
    const int fault =
        WithBits(kXor, With(kLess, Do(kAbsolute, {x}), INFINITY), 1);
    const int within =
        Checked(Add(graph_, {.op = kWithin,
                             .operands = {As(Type::kInt32, fault)},
                             .shape = graph_[x].shape,
                             .type = Type::kInt32,
                             .number = 1,
                             .first = 1,
                             .reports = true}));
    return Where(WithBits(kEqual, within, 0), x, Real(0, x));
  }

  // The fraction of x / (2 pi) + `offset`, times 2^64.
  int TurnsOf(int x, long double offset) {
    std::vector<int> parts = {As(Type::kDouble, x)};
    if (graph_[x].type == Type::kDouble) {
      const int high =
          Bits(Type::kDouble,
               WithBits(kAnd, Bits(Type::kUint64, x), UINT64_MAX << kLowBits));
      parts = {high, Minus(x, high)};
    }
    int turns =
        AddInteger(graph_, std::llround(std::ldexp(offset, 63)), Type::kInt64);
    for (const int part : parts) {
      for (const double factor : kTurns) {
        const int product = With(kMultiply, part, factor);
        const int fraction = Minus(product, Do(kRound, {product}));
        turns =
            Plus(turns, As(Type::kInt64, With(kMultiply, fraction, 0x1p63)));
      }
    }
    return WithBits(kShiftLeft, As(Type::kUint64, turns), 1);
  }

  // Those turns times the length, over 2^cell_bits.
  int PositionOf(int x, const GridAxis& axis) {
    const int turns = TurnsOf(x, (1 - gridding_.width / 2.0L) / axis.length);
    const int bits = axis.cell_bits();
    const int low = WithBits(kAnd, turns, (uint64_t{1} << bits) - 1);
    return Plus(
        WithBits(kMultiply, WithBits(kShiftRight, turns, bits), axis.length),
        WithBits(kShiftRight, WithBits(kMultiply, low, axis.length), bits));
  }

  // `keys` in the order of their bits from `first` to before `end`.
  int Partitioned(int keys, int64_t first, int64_t end) {
    const int64_t count = graph_[keys].elements();
    const int64_t run = count <= kFewPoints ? kShortRun : kRun;
    const int counts =
        Own({.op = kCount,
             .operands = {keys},
             .shape = {plan::DivideUp(count, run), int64_t{1} << (end - first)},
             .first = first,
             .step = run});
    return Own(
        {.op = kPartition,
         .operands = {keys, counts,
                      SumsBefore(Checked(Arrange(graph_, counts, {1, 0})))},
         .shape = {count},
         .first = first,
         .step = run});
  }

  // A gather costs as much for two words as for one, so they go in pairs.
  int WordsInOrder(std::span<const int> positions, int order) {
    std::vector<int> words;
    const size_t step = 3 - gridding_.words;
    for (size_t axis = 0; axis < positions.size(); axis += step) {
      int pair = positions[axis];
      const bool is_shared = step == 2 && axis + 1 < positions.size();
      if (is_shared)
        pair = Do(kOr, {WithBits(kAnd, pair, UINT64_MAX << 32),
                        WithBits(kShiftRight, positions[axis + 1], 32)});
      pair = Checked(GatherWithin(graph_, Stored(pair), order));
      words.push_back(As(Type::kUint32, WithBits(kShiftRight, pair, 32)));
      if (is_shared || step == 1) words.push_back(As(Type::kUint32, pair));
    }
    return Checked(Stack(graph_, words, 0));
  }

  int RanksOf(int order) {
    const int zero = AddInteger(graph_, 0, Type::kUint32);
    const int64_t count = graph_[order].elements();
    if (!gridding_.has_ranks) return Checked(BroadcastTo(graph_, zero, {1}));
    const Indexing indexing =
        IndexingOf(graph_[Checked(GatherWithin(graph_, order, order))]);
    return Checked(Scatter(graph_, Checked(BroadcastTo(graph_, zero, {count})),
                           indexing, As(Type::kUint32, Counting(count)),
                           /*adds=*/true));
  }

  // For each tile, so that none has far more than its share of the points that
  // reach tiles.
  int HelpersOf(int starts) {
    Shape bins;
    for (const GridAxis& axis : gridding_.axes) bins.push_back(axis.bins());
    int counts =
        Checked(Reshape(graph_, Minus(Part(starts, 1), Part(starts, 0)), bins));
    std::vector<int> summed;
    for (const GridAxis& axis : gridding_.axes) {
      const int number = 2 * std::ssize(summed);
      const int lead = gridding_.LeadOf(axis);
      const int hop = axis.tile / axis.bin;
      counts = Checked(Slice(graph_, counts, number, -lead, 1,
                             lead + axis.tiles() * hop, Boundary::kWrap));
      counts = Checked(Frames(graph_, counts, number, lead + hop, hop));
      summed.push_back(number + 1);
    }
    const int loads = Checked(Reshape(
        graph_, Checked(Sum(graph_, As(Type::kUint64, counts), summed, false)),
        {-1}));
    const int total = Checked(Sum(graph_, loads, {0}, /*keeps=*/true));
    const int share = WithBits(
        kMaximum,
        WithBits(kAdd, WithBits(kFloorDivide, total, gridding_.helpers), 1),
        LeastShareOf(gridding_));
    return Stored(As(Type::kUint32, Do(kFloorDivide, {loads, share})));
  }

  const Gridding& gridding_;
};

}  // namespace

absl::StatusOr<std::vector<int>> AddSorting(Graph& graph,
                                            const Gridding& gridding,
                                            std::span<const int> coordinates) {
  return Sorter(graph, gridding).Run(coordinates);
}

}  // namespace morpho::graph
