module;

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

module morpho.plan.schemes.long_bluestein;

import morpho.plan.integers;
import morpho.plan.tree;
import morpho.plan.tree.factoring;

namespace morpho::plan {
namespace {

constexpr size_t kPaddedLengths = 3;
constexpr size_t kKeptCandidates = 3;
// Lengths this divisible split into pieces that align with cache lines, and
// have few enough divisors to search quickly.
constexpr int kMostOddBits = 8;

std::vector<int64_t> PaddedLengths(int64_t length) {
  const int64_t least = 2 * length - 2;
  std::vector<int64_t> lengths = SmoothNumbers(
      least, static_cast<int64_t>(std::bit_ceil<uint64_t>(least)));
  std::erase_if(lengths, [](uint64_t padded) {
    return std::bit_width(padded >> std::countr_zero(padded)) > kMostOddBits ||
           padded % 16 != 0;
  });
  lengths.resize(std::min(lengths.size(), kPaddedLengths));
  return lengths;
}

// Turns the passes of a forward transform into those of the convolution.
void AddWayBack(Node& node, int64_t length) {
  node.scheme = Scheme::kBluestein;
  std::vector<Node>& passes = node.children;
  for (Node& child : passes) {
    child.pass.pieces.front().bluestein_length = length;
  }
  passes.back().pass.pieces.front().action = Action::kConvolve;
  for (auto index = std::ssize(passes) - 2; index >= 0; --index) {
    Node backward = passes[index];
    backward.pass.pieces.front().action = Action::kBackward;
    passes.push_back(std::move(backward));
  }
  passes.front().pass.pieces.front().ends.input.extent = length;
  passes.back().pass.pieces.front().ends.output.extent = length;
}

}  // namespace

std::vector<Candidate> Bluestein(const Chain& chain, const Target& target) {
  const int64_t length = chain.links.front().length;
  std::vector<Candidate> candidates;
  for (const int64_t padded : PaddedLengths(length)) {
    Chain longer = chain;
    longer.links.front().length = padded;
    longer.elements *=
        static_cast<double>(padded) / static_cast<double>(length);
    longer.untangles = false;
    longer.convolves = true;
    for (Candidate& candidate : CooleyTukey(longer, target)) {
      AddWayBack(candidate.root, length);
      candidates.push_back(std::move(candidate));
    }
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::cycles);
  candidates.resize(std::min(candidates.size(), kKeptCandidates));
  return candidates;
}

}  // namespace morpho::plan
