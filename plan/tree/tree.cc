module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.tree;

import morpho.plan.integers;

namespace morpho::plan {
namespace {

// The digits of a dimension while no pass is at work on it. An axis that never
// changes its extent stays in pieces throughout, so that any pass can be the
// one that reorders it.
std::vector<IndexDigit> RestingDigits(std::span<const Node* const> leaves,
                                      int dimension, int64_t extent) {
  std::vector<IndexDigit> digits;
  for (const Node* leaf : leaves) {
    for (const Piece& piece : leaf->pieces) {
      if (piece.axis != dimension) continue;
      if (piece.ends != PerSide<End>()) return {{dimension, extent}};
      // A convolution meets each piece twice.
      if (piece.index == std::ssize(digits))
        digits.push_back(piece.DigitAt(piece.index));
    }
  }
  if (digits.empty()) return {{dimension, extent}};
  return digits;
}

int64_t ExtentAfter(const Piece& piece) {
  const auto& [extent, edge] = piece.ends.output;
  if (edge) return edge->hop != 0 ? edge->hop : edge->range.count;
  return extent != 0 ? extent : Product(piece.split);
}

// Whether an edge turns the result of `piece` into the caller's reals.
bool LeavesReals(const Problem& problem, const Piece& piece) {
  return piece.ends.output.edge && IsReal(problem.kind, Side::kOutput) &&
         (piece.axis == 0 || IsTrigonometric(problem));
}

}  // namespace

IndexDigit Piece::DigitAt(int which) const {
  const std::span<const int64_t> lengths = split;
  const int64_t time_weight = Product(lengths.subspan(which + 1));
  // A convolution comes back to the order in which it started.
  return {axis, split[which], time_weight,
          bluestein_length != 0 ? time_weight : Product(lengths.first(which))};
}

std::vector<const Node*> Leaves(const Node& root) {
  if (root.scheme == Scheme::kPass) return {&root};
  std::vector<const Node*> leaves;
  for (const Node& child : root.children)
    absl::c_copy(Leaves(child), std::back_inserter(leaves));
  return leaves;
}

std::vector<Pass> PassesOf(const Problem& problem, const Node& root) {
  const std::vector<const Node*> leaves = Leaves(root);
  std::vector<Pass> passes;
  for (const Node* leaf : leaves) {
    Pass pass = {.pieces = leaf->pieces};
    if (leaf->filters) pass.spectrum_strides.emplace();
    for (int index = 0; index < std::ssize(problem.dimensions); ++index) {
      int64_t extent = passes.empty() ? Extent(problem, Side::kInput, index)
                                      : passes.back().extents[index];
      const auto piece = std::ranges::find(pass.pieces, index, &Piece::axis);
      if (piece == pass.pieces.end()) {
        absl::c_copy(RestingDigits(leaves, index, extent),
                     std::back_inserter(pass.loops));
      } else {
        for (int other = 0; other < std::ssize(piece->split); ++other) {
          if (other != piece->index)
            pass.loops.push_back(piece->DigitAt(other));
        }
        extent = ExtentAfter(*piece);
        pass.real_result |= LeavesReals(problem, *piece);
      }
      pass.extents.push_back(extent);
      if (pass.spectrum_strides)
        pass.spectrum_strides->push_back(
            problem.dimensions[index].spectrum_stride);
    }
    std::erase_if(pass.loops,
                  [](const IndexDigit& loop) { return loop.size == 1; });
    passes.push_back(std::move(pass));
  }
  return passes;
}

}  // namespace morpho::plan
