module;

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.graph.rewriting.expansion;

import morpho.graph.indexing;
import morpho.graph.reductions;
import morpho.graph.rewriting.expressions;
import morpho.graph.views;
import morpho.graph.writer;

namespace morpho::graph {
namespace {

using enum Op;

constexpr int kFractionBits = 52;
constexpr int kBias = 1023;
constexpr int kRowElements = 16;
// For a scatter's copies: the terms that each element keeps, how many there
// are, and the bits of a run of terms, which is a wave.
constexpr int64_t kTermsOfCopy = 128;
constexpr int64_t kLeastCopies = 8;
constexpr int64_t kMostCopies = 256;
constexpr int kRunBits = 6;

Type UnsignedFor(Type type) {
  return plan::Bytes(type) == 8 ? Type::kUint64 : Type::kUint32;
}

uint64_t TopBit(Type type) {
  return uint64_t{1} << (8 * plan::Bytes(UnsignedFor(type)) - 1);
}

class Expander : public Writer {
 public:
  using Writer::Writer;

  // `node` has operands of the new graph.
  int Expand(Node node) {
    if (node.op == kReduce && node.reduction != Reduction::kSum)
      return OfMaximum(node);
    if (node.op == kSpread || node.op == kInterpolate)
      return OfGridding(std::move(node));
    if (node.op != kScatter) return Intern(graph_, std::move(node));
    const int base = node.operands[0];
    const int values = node.operands[1];
    if (node.reduction == Reduction::kLast) return OfLast(node);
    if (plan::IsIntegral(node.type))
      return Plus(base,
                  As(node.type, Atomic(node, Reduction::kSum,
                                       As(UnsignedFor(node.type), values))));
    const auto part = [&](Op op) {
      return Added(node, Do(op, {base}), Do(op, {values}));
    };
    return node.complex ? Do(kComplex, {part(kReal), part(kImaginary)})
                        : part(kReal);
  }

  // An array of `shape` with the `reduction` of the unsigned `terms` at each
  // element. Those broadcast to the shape `picked`, which `indexing` has.
  int Atomic(const Shape& shape, Shape picked, const Indexing& indexing,
             Reduction reduction, int terms) {
    const Type type =
        plan::Product(shape) <= INT32_MAX ? Type::kInt32 : Type::kInt64;
    int address = AddInteger(graph_, 0, type);
    // It is negative if any index is.
    int signs = address;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      const auto named = absl::c_find(indexing.axes, axis);
      if (named == indexing.axes.end() && shape[axis] == 1) continue;
      const int index =
          named == indexing.axes.end()
              ? Checked(Positions(graph_, picked, {&axis, 1}, type))
              : As(type, indexing.indices[named - indexing.axes.begin()]);
      address = Plus(WithBits(kMultiply, address, shape[axis]), index);
      if (named != indexing.axes.end()) signs = Do(kOr, {signs, index});
    }
    address = Where(WithBits(kLess, signs, 0), signs, address);
    const Type own = graph_[terms].type;
    const int addressed = Checked(Add(
        graph_, {kAddressed, {terms, address}, std::move(picked), false, own}));
    return Checked(Add(graph_, {.op = kAtomic,
                                .operands = {addressed},
                                .shape = shape,
                                .type = own,
                                .reduction = reduction}));
  }

 private:
  // Each value is read many times, so it is stored; and for spreading, in the
  // order of the points.
  int OfGridding(Node node) {
    const int x = node.operands[kValues];
    const int ranks = node.operands[kRanks];
    if (node.op == kInterpolate) {
      node.operands.resize(kRanks);
      if (!IsRead(graph_[x])) node.operands[kValues] = Stored(x);
      const int sums = Checked(Add(graph_, node));
      return node.gridding.has_ranks
                 ? Checked(GatherWithin(graph_, sums, ranks))
                 : sums;
    }
    node.operands.resize(kCoordinates);
    // Rows of whole lines have the same kernel for any number of points.
    const int order =
        Checked(Slice(graph_, node.operands[kOrder], 0, 0, 1,
                      plan::RoundUp(graph_[x].shape.back() + 1, kRowElements),
                      Boundary::kZero));
    node.operands[kValues] = Stored(Checked(GatherWithin(graph_, x, order)));
    Node shares = node;
    shares.op = kShares;
    shares.shape.resize(BatchRankOf(node));
    shares.shape.insert(shares.shape.end(),
                        {node.gridding.helpers, node.gridding.tile_cells()});
    node.operands.push_back(Checked(Add(graph_, std::move(shares))));
    return Checked(Add(graph_, std::move(node)));
  }

  // An unsigned integer that rises with `x`, and is greatest for a NaN.
  int KeyOf(int x) {
    const Type type = graph_[x].type;
    const uint64_t top = TopBit(type);
    if (plan::IsIntegral(type))
      return WithBits(kXor, As(UnsignedFor(type), x),
                      plan::IsSigned(type) ? top : 0);
    const int bits = Bits(UnsignedFor(type), x);
    const int key = Where(WithBits(kLess, bits, top), WithBits(kOr, bits, top),
                          WithBits(kXor, bits, UINT64_MAX));
    return Where(Do(kEqual, {x, x}), key, Integer(UINT64_MAX, key));
  }

  // The number of `type` that has `key`.
  int NumberOf(Type type, int key) {
    const uint64_t top = TopBit(type);
    if (plan::IsIntegral(type))
      return As(type, WithBits(kXor, key, plan::IsSigned(type) ? top : 0));
    return Bits(
        type, Where(WithBits(kLess, key, top), WithBits(kXor, key, UINT64_MAX),
                    WithBits(kXor, key, top)));
  }

  int OfMaximum(const Node& node) {
    const int x = node.operands.front();
    const Node terms = graph_[x];
    const auto most = [&](int keys) {
      return Checked(
          Reduce(graph_, Reduction::kMaximum, keys, node.axes, /*keeps=*/true));
    };
    const bool indexes = node.reduction == Reduction::kIndexOfMaximum;
    const bool packs = plan::Bytes(terms.type) <= 4 &&
                       terms.elements() / node.elements() <= INT32_MAX;
    if (node.reduction == Reduction::kMaximum || !(indexes || packs))
      return NumberOf(terms.type, most(KeyOf(x)));

    // The two zeros tie, and an earlier index has a greater complement.
    const bool real = !plan::IsIntegral(terms.type);
    const int key = KeyOf(real ? With(kAdd, x, 0) : x);
    const uint64_t last = packs ? INT32_MAX : INT64_MAX;
    const int rank =
        WithBits(kXor,
                 Checked(Positions(graph_, terms.shape, node.axes,
                                   packs ? Type::kUint32 : Type::kUint64)),
                 last);
    if (!packs)
      return As(node.type, WithBits(kXor,
                                    most(Where(Do(kEqual, {key, most(key)}),
                                               rank, Integer(0, rank))),
                                    last));
    // The lowest bit keeps the sign, for a zero.
    int low = WithBits(kShiftLeft, rank, 1);
    if (real)
      low = Do(kOr, {low, WithBits(kShiftRight, Bits(Type::kUint32, x), 31)});
    const int best =
        most(Do(kOr, {WithBits(kShiftLeft, As(Type::kUint64, key), 32),
                      As(Type::kUint64, low)}));
    low = As(Type::kUint32, best);
    if (indexes)
      return As(node.type, WithBits(kXor, WithBits(kShiftRight, low, 1), last));
    const int value = NumberOf(
        terms.type, As(Type::kUint32, WithBits(kShiftRight, best, 32)));
    return real ? Bits(terms.type, Do(kOr, {Bits(Type::kUint32, value),
                                            WithBits(kShiftLeft, low, 31)}))
                : value;
  }

  // The atomics on one element wait for each other. So where each has many,
  // runs of terms take turns at copies of the array, which are then combined.
  int Atomic(const Node& scatter, Reduction reduction, int terms) {
    Shape picked = graph_[scatter.operands[1]].shape;
    Indexing indexing = IndexingOf(scatter);
    const int64_t copies = std::min<int64_t>(
        kMostCopies,
        std::bit_floor<uint64_t>(plan::Product(picked) / scatter.elements() /
                                 kTermsOfCopy));
    if (copies < kLeastCopies || scatter.rank() == kMaxRank)
      return Atomic(scatter.shape, picked, indexing, reduction, terms);
    Shape shape = scatter.shape;
    shape.insert(shape.begin(), copies);
    picked.insert(picked.begin(), 1);
    for (int& axis : indexing.axes) ++axis;
    indexing.axes.push_back(0);
    indexing.indices.push_back(WithBits(
        kAnd, WithBits(kShiftRight, PlacesIn(picked), kRunBits), copies - 1));
    return Checked(Reduce(graph_, reduction,
                          Atomic(shape, picked, indexing, reduction, terms),
                          {0}, /*keeps=*/false));
  }

  // That of each element of `shape`, in row-major order.
  int PlacesIn(const Shape& shape) {
    std::vector<int> all(shape.size());
    absl::c_iota(all, 0);
    return Checked(Positions(
        graph_, shape, all,
        plan::Product(shape) < INT32_MAX ? Type::kUint32 : Type::kUint64));
  }

  int OfLast(const Node& scatter) {
    const int values = scatter.operands[1];
    const Shape picked = graph_[values].shape;
    const int last = Atomic(scatter, Reduction::kMaximum,
                            WithBits(kAdd, PlacesIn(picked), 1));
    Shape row(picked.size(), 1);
    row.back() = -1;
    const int winners = Checked(
        Gather(graph_, Checked(Reshape(graph_, values, row)),
               {{-1}, {WithBits(kSubtract, WithBits(kMaximum, last, 1), 1)}}));
    return Where(WithBits(kEqual, last, 0), scatter.operands[0], winners);
  }

  // `x` times 2^`exponent`, in two factors so that each is in range.
  int Scaled(int x, int exponent) {
    const int half = WithBits(kShiftRight, exponent, 1);
    for (const int each : {half, Minus(exponent, half)})
      x = Times(x, Bits(Type::kDouble,
                        WithBits(kShiftLeft,
                                 As(Type::kUint64, WithBits(kAdd, each, kBias)),
                                 kFractionBits)));
    return x;
  }

  // The real `base` with the real `values` added as `scatter` says.
  int Added(const Node& scatter, int base, int values) {
    const Type type = scatter.type;
    const int largest =
        Bits(type, Atomic(scatter, Reduction::kMaximum,
                          Bits(UnsignedFor(type), Do(kAbsolute, {values}))));
    // No sum of integers below 2^width overflows. It goes by bytes, so that a
    // new batch seldom changes the kernels.
    const int64_t width =
        62 -
        plan::RoundUp(std::bit_width<uint64_t>(MostTerms(graph_, scatter)), 8);
    const auto shift_for = [&](int magnitude) {
      const int exponent =
          As(Type::kInt32,
             WithBits(kShiftRight,
                      Bits(Type::kUint64, As(Type::kDouble, magnitude)),
                      kFractionBits));
      return Minus(Integer(width + kBias - 1, exponent), exponent);
    };
    const auto sum = [&](int terms) {
      return Atomic(scatter, Reduction::kSum, As(Type::kUint64, terms));
    };
    const auto real = [&](int integers) {
      return As(Type::kDouble, As(Type::kInt64, integers));
    };

    const int own = Checked(Gather(graph_, largest, IndexingOf(scatter)));
    const int scaled = Scaled(As(Type::kDouble, values), shift_for(own));
    const int whole = Do(kRound, {scaled});
    // Where one is not finite, two counts of 32 bits say which infinities there
    // are. A NaN counts as both.
    const auto counts = [&](int tested) {
      const int truth = As(Type::kInt64, With(kLess, tested, INFINITY));
      return WithBits(kXor, truth, 1);
    };
    const int high = sum(
        Where(With(kLess, own, INFINITY), As(Type::kInt64, whole),
              Plus(counts(values),
                   WithBits(kShiftLeft, counts(Do(kNegate, {values})), 32))));
    int total = real(high);
    if (type == Type::kDouble) {
      const int rest = With(kMultiply, Minus(scaled, whole), std::exp2(width));
      const int low = sum(As(Type::kInt64, Do(kRound, {rest})));
      total = Plus(total, With(kMultiply, real(low), std::exp2(-width)));
    }
    total = As(type, Scaled(total, Do(kNegate, {shift_for(largest)})));
    const auto infinity = [&](int count, double value) {
      return Where(WithBits(kEqual, count, 0), Real(0, total),
                   Real(value, total));
    };
    total = Where(With(kLess, largest, INFINITY), total,
                  Plus(infinity(As(Type::kUint32, high), INFINITY),
                       infinity(WithBits(kShiftRight, high, 32), -INFINITY)));
    return Where(With(kEqual, largest, 0), base, Plus(base, total));
  }
};

}  // namespace

absl::StatusOr<Graph> Expanded(const Graph& graph) {
  Graph expanded;
  Expander expander(expanded);
  MORPHO_RETURN_IF_ERROR(Rewrite(graph, expanded, [&](int, Node node) {
    return expander.Result(expander.Expand(std::move(node)));
  }));
  return expanded;
}

absl::StatusOr<int> AddAsAtomic(Graph& graph, const Node& maximum) {
  Expander expander(graph);
  return expander.Result(
      expander.Atomic(maximum.shape, graph.OperandOf(maximum).shape, {},
                      maximum.reduction, maximum.operands.front()));
}

}  // namespace morpho::graph
