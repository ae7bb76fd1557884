module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.schemes.fourier;

import morpho.plan.cost;
import morpho.plan.integers;
import morpho.plan.schemes.long_bluestein;
import morpho.plan.schemes.real;
import morpho.plan.tree;
import morpho.plan.tree.factoring;

namespace morpho::plan {
namespace {

constexpr size_t kKeptSequences = 6;
constexpr double kLastResort = 100;

using Options = std::vector<Candidate>;

void Append(Options more, Options& options) {
  absl::c_move(more, std::back_inserter(options));
}

class Planner {
 public:
  Planner(const Problem& problem, const Target& target)
      : problem_(problem), target_(target) {
    base_.precision = Arithmetic(problem.scalar);
    base_.elements = static_cast<double>(problem.batch.length);
    for (const Dimension& dimension : problem.dimensions) {
      base_.elements *= static_cast<double>(dimension.length);
    }
    for (int axis = 0; axis < problem.rank; ++axis) {
      base_.links.push_back(
          {axis, problem.dimensions[axis].length, ShareOf(axis, Side::kInput),
           problem.filters ? 1 : ShareOf(axis, Side::kOutput)});
    }
    half_length_ =
        problem.kind != Kind::kComplex && base_.links.front().length % 2 == 0;
    if (half_length_) {
      base_.links.front().length /= 2;
      base_.elements /= 2;
    }
  }

  Options Run() const {
    const int64_t capacity = TileCapacity(base_.precision, target_);
    // A prime's convolution takes two to four times its length in the tile, and
    // in a column pass it needs neighbours beside it.
    Options options = Sequences(capacity / 2);
    const bool doubtful = absl::c_any_of(base_.links, [&](const auto& link) {
      const int64_t prime = LargestPrimeFactor(link.length);
      return prime > capacity / 16 && prime <= capacity / 2;
    });
    if (doubtful) Append(Sequences(capacity / 16), options);

    // Such a row fits however it is padded. A second pass would at best gain
    // what the cost model cannot resolve, and could need a work buffer.
    const bool fits_a_tile = problem_.rank == 1 &&
                             ChainOf(base_.links).contiguous &&
                             base_.links.front().length <= capacity / 4;
    for (Candidate& candidate : options) {
      Node& root = candidate.root;
      if (root.children.empty()) root.children.emplace_back();
      if (root.children.size() == 1) root = Node(std::move(root.children[0]));
      if (problem_.kind != Kind::kComplex) {
        root = half_length_ ? HalfLength(problem_, std::move(root))
                            : ThroughComplex(problem_, std::move(root));
      }

      if (fits_a_tile && Passes(root).size() > 1)
        candidate.cycles *= kLastResort;
    }
    std::ranges::stable_sort(options, {}, &Candidate::cycles);
    return options;
  }

 private:
  bool backward() const { return problem_.kind == Kind::kComplexToReal; }

  double ShareOf(int axis, Side side) const {
    const Dimension& dimension = problem_.dimensions[axis];
    const Range& range = dimension.ranges[side];
    if (range.count == 0 || range.count >= dimension.length) return 1;
    const bool halved = axis == 0 && problem_.kind != Kind::kComplex &&
                        !IsReal(problem_.kind, side);
    return static_cast<double>(range.count) /
           static_cast<double>(
               halved ? SpectrumLength(dimension.length, dimension.basis)
                      : dimension.length);
  }

  Chain ChainOf(std::vector<Chain::Link> links) const {
    Chain chain = base_;
    chain.links = std::move(links);
    // A chain that is to be reversed is searched from its end.
    for (Chain::Link& link : chain.links) {
      if (backward()) std::swap(link.share_before, link.share_after);
    }
    chain.convolves = problem_.filters;
    const int first = chain.links.front().axis;
    chain.untangles = half_length_ && first == 0;
    const int64_t stride = std::abs(problem_.dimensions[first].strides.output);
    chain.contiguous =
        absl::c_all_of(problem_.dimensions, [&](const Dimension& other) {
          return std::abs(other.strides.output) >= stride || other.length == 1;
        });
    return chain;
  }

  // A pass that transforms nothing.
  Options Idle(Node node) const {
    const RoughPass copy = {.precision = base_.precision,
                            .elements = base_.elements,
                            .rows = {true, true}};
    return {{std::move(node), Cycles(copy, target_)}};
  }

  // The ways to transform everything, with Bluestein's passes for each axis
  // that has a prime factor above `prime_limit`.
  Options Sequences(int64_t prime_limit) const {
    std::vector<Options> sections;
    std::vector<Chain::Link> links;
    const auto end_chain = [&] {
      if (links.empty()) return;
      sections.push_back(
          CooleyTukey(ChainOf(std::exchange(links, {})), target_));
      if (!backward()) return;
      for (Candidate& candidate : sections.back()) Reverse(candidate.root);
    };
    for (const Chain::Link& link : base_.links) {
      if (link.length == 1) {
        // An axis is kept at this length only for its real step or its edges.
        end_chain();
        sections.push_back(
            Idle({.pass = {.pieces = {{.axis = link.axis, .split = {1}}}}}));
      } else if (LargestPrimeFactor(link.length) >
                 std::max<int64_t>(prime_limit, kMaxButterflyPrime)) {
        end_chain();
        sections.push_back(Bluestein(ChainOf({link}), target_));
        if (half_length_ && link.axis == 0) {
          sections.push_back(Idle(SeparateRealStep(problem_)));
        }
      } else {
        links.push_back(link);
      }
    }
    end_chain();
    // The real axis must be last on the way back to reals.
    if (backward()) absl::c_reverse(sections);
    Options options = {{.root = {.scheme = Scheme::kCooleyTukey}}};
    for (const Options& section : sections) options = Then(options, section);
    return options;
  }

  const Problem& problem_;
  const Target& target_;
  // Every transformed axis, as the complex transform sees it.
  Chain base_;
  bool half_length_ = false;
};

}  // namespace

Options Then(const Options& first, const Options& second) {
  Options sequences;
  for (const Candidate& head : first) {
    for (const Candidate& tail : second) {
      Candidate& sequence = sequences.emplace_back(head);
      sequence.cycles += tail.cycles;
      std::vector<Node>& children = sequence.root.children;
      if (tail.root.scheme == Scheme::kCooleyTukey) {
        absl::c_copy(tail.root.children, std::back_inserter(children));
      } else {
        children.push_back(tail.root);
      }
    }
  }
  std::ranges::stable_sort(sequences, {}, &Candidate::cycles);
  sequences.resize(std::min(sequences.size(), kKeptSequences));
  return sequences;
}

Options FourierTrees(const Problem& problem, const Target& target) {
  return Planner(problem, target).Run();
}

}  // namespace morpho::plan
