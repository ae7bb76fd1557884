module;

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.schemes.chain;

namespace morpho::plan {
namespace {

// Enough that each strategy finds one that suits its buffers.
constexpr size_t kKeptSequences = 6;

Candidate Joined(Candidate head, const Candidate& tail) {
  head.cycles += tail.cycles;
  if (tail.root.scheme == Scheme::kCooleyTukey) {
    absl::c_copy(tail.root.children, std::back_inserter(head.root.children));
  } else {
    head.root.children.push_back(tail.root);
  }
  return head;
}

}  // namespace

Piece PieceOf(const Axis& axis, std::vector<int64_t> split, int index) {
  assert(Product(split) == axis.length);
  const bool first = index == 0;
  const bool last = index + 1 == std::ssize(split);
  const bool on_spectrum_side =
      axis.real_step == RealStep::kUntangle ? last : first;
  return {.axis = axis.dimension,
          .split = std::move(split),
          .index = index,
          .real_step = on_spectrum_side ? axis.real_step : RealStep::kNone,
          .ends = {first ? axis.ends.input : End(),
                   last ? axis.ends.output : End()}};
}

Candidates Fastest(Candidates candidates, size_t count) {
  std::ranges::stable_sort(candidates, {}, &Candidate::cycles);
  candidates.resize(std::min(candidates.size(), count));
  return candidates;
}

Candidates Sequences(std::span<const Candidates> sections) {
  Candidates sequences = {{.root = {.scheme = Scheme::kCooleyTukey}}};
  for (const Candidates& section : sections) {
    Candidates longer;
    for (const Candidate& head : sequences) {
      for (const Candidate& tail : section)
        longer.push_back(Joined(head, tail));
    }
    sequences = Fastest(std::move(longer), kKeptSequences);
  }
  return sequences;
}

}  // namespace morpho::plan
