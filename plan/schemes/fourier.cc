module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.schemes.fourier;

import morpho.plan.cost;
import morpho.plan.cost.rough;
import morpho.plan.schemes.cooley_tukey;
import morpho.plan.schemes.long_bluestein;
import morpho.plan.schemes.real;
import morpho.plan.tree.factoring;

namespace morpho::plan {
namespace {

// In shares of a tile. A prime's convolution takes two to four times its
// length, and in a column pass it needs neighbours beside it: so a prime above
// the first never fits, and one below the second always does.
constexpr int kLargestPrimeDivisor = 2;
constexpr int kSafePrimeDivisor = 16;
// A row this short fits however it is padded.
constexpr int kSafeRowDivisor = 4;

Axis AxisOf(const Problem& problem, const Reduction& reduction) {
  const Dimension& dimension = problem.dimensions[reduction.axis];
  Axis axis = {reduction.axis, reduction.length};
  for (const Side side : kSides) {
    // An edge needs its axis in natural order at both ends of its passes.
    if (reduction.edges.input || reduction.edges.output)
      axis.ends[side].extent = reduction.length;
    if (side == Side::kOutput && problem.filters) continue;
    axis.ends[side].edge = reduction.edges[side];
    const int64_t count = dimension.ranges[side].count;
    const bool halved =
        reduction.kind != Kind::kComplex && !IsReal(reduction.kind, side);
    if (dimension.basis == Basis::kFourier && count != 0 &&
        count < axis.length) {
      axis.shares[side] =
          static_cast<double>(count) /
          static_cast<double>(halved ? axis.length / 2 + 1 : axis.length);
    }
  }
  if (reduction.kind == Kind::kComplex) return axis;
  return ComplexAxis(axis, IsReal(reduction.kind, Side::kInput)
                               ? Side::kInput
                               : Side::kOutput);
}

class Planner {
 public:
  Planner(const Problem& problem, std::span<const Reduction> reductions,
          const Target& target, std::span<const int64_t> wanted)
      : problem_(problem),
        target_(target),
        first_(reductions.empty() ? Reduction() : reductions.front()),
        whole_{.precision = Arithmetic(problem.scalar),
               .elements = static_cast<double>(problem.batch.length),
               .backward = first_.kind == Kind::kComplexToReal,
               .convolves = problem.filters,
               .wanted = wanted} {
    for (const Reduction& reduction : reductions)
      whole_.axes.push_back(AxisOf(problem, reduction));
    for (int index = 0; index < std::ssize(problem.dimensions); ++index) {
      const auto axis = std::ranges::find(whole_.axes, index, &Axis::dimension);
      whole_.elements *= static_cast<double>(
          axis != whole_.axes.end() ? axis->length
                                    : problem.dimensions[index].length);
    }
  }

  Candidates Run() const {
    const int64_t capacity = TileCapacity(whole_.precision, target_);
    const int64_t largest = capacity / kLargestPrimeDivisor;
    const int64_t safe = capacity / kSafePrimeDivisor;
    Candidates options = WithPrimesUpTo(largest);
    const bool doubtful = absl::c_any_of(whole_.axes, [&](const Axis& axis) {
      const int64_t prime = LargestPrimeFactor(axis.length);
      return prime > safe && prime <= largest;
    });
    if (doubtful)
      absl::c_move(WithPrimesUpTo(safe), std::back_inserter(options));
    for (Candidate& candidate : options)
      candidate.root = Rooted(std::move(candidate.root.children));

    // A second pass over a short row would at best gain what the cost model
    // cannot resolve, and could need a work buffer.
    const auto is_several = [](const Candidate& candidate) {
      return Leaves(candidate.root).size() > 1;
    };
    if (whole_.wanted.empty() && whole_.axes.size() == 1 &&
        ChainOf(whole_.axes).contiguous == PerSide{true, true} &&
        whole_.axes.front().length <= capacity / kSafeRowDivisor &&
        !absl::c_all_of(options, is_several)) {
      std::erase_if(options, is_several);
    }
    std::ranges::stable_sort(options, {}, &Candidate::cycles);
    return options;
  }

 private:
  Node Rooted(std::vector<Node> sections) const {
    if (sections.empty()) sections.emplace_back();
    Node complex = sections.size() == 1
                       ? std::move(sections.front())
                       : Node{Scheme::kCooleyTukey, std::move(sections)};
    if (first_.kind == Kind::kComplex) return complex;
    return {RealScheme(first_.length), {std::move(complex)}};
  }

  Chain ChainOf(std::vector<Axis> axes) const {
    Chain chain = whole_;
    chain.axes = std::move(axes);
    const Dimension& first = problem_.dimensions[chain.axes.front().dimension];
    for (const Side side : kSides) {
      chain.contiguous[side] =
          absl::c_all_of(problem_.dimensions, [&](const Dimension& other) {
            return std::abs(other.strides[side]) >=
                       std::abs(first.strides[side]) ||
                   other.length == 1;
          });
    }
    return chain;
  }

  // A pass with a `piece` of length 1, for its real step or its edges.
  Candidates Copy(Piece piece) const {
    const RoughPass copy = {.precision = whole_.precision,
                            .elements = whole_.elements,
                            .rows = {true, true}};
    return {{{.pieces = {std::move(piece)}}, Cycles(copy, target_)}};
  }

  // The ways to transform everything, with Bluestein's passes for each axis
  // that has a prime factor above `limit`.
  Candidates WithPrimesUpTo(int64_t limit) const {
    std::vector<Candidates> sections;
    std::vector<Axis> axes;
    const auto end_chain = [&] {
      if (!axes.empty())
        sections.push_back(
            CooleyTukey(ChainOf(std::exchange(axes, {})), target_));
    };
    for (const Axis& axis : whole_.axes) {
      if (axis.length > 1 && LargestPrimeFactor(axis.length) <=
                                 std::max<int64_t>(limit, kMaxButterflyPrime)) {
        axes.push_back(axis);
        continue;
      }
      end_chain();
      if (axis.length == 1) {
        sections.push_back(Copy(PieceOf(axis, {1}, 0)));
      } else if (axis.is_half()) {
        const auto [complex, step] = SeparateRealStep(axis);
        sections.push_back(LongBluestein(ChainOf({complex}), target_));
        sections.push_back(Copy(step));
      } else {
        sections.push_back(LongBluestein(ChainOf({axis}), target_));
      }
    }
    end_chain();
    // The real axis must be last on the way back to reals.
    if (whole_.backward) absl::c_reverse(sections);
    return Sequences(sections);
  }

  const Problem& problem_;
  const Target& target_;
  const Reduction first_;
  // Every axis that is transformed.
  Chain whole_;
};

}  // namespace

Candidates FourierTrees(const Problem& problem,
                        std::span<const Reduction> reductions,
                        const Target& target, std::span<const int64_t> wanted) {
  return Planner(problem, reductions, target, wanted).Run();
}

}  // namespace morpho::plan
