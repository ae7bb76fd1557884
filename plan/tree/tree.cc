module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.tree;

import morpho.plan.integers;
import morpho.plan.problem.cover;

namespace morpho::plan {
namespace {

// The digits of a dimension while no pass is at work on it. An axis that never
// changes its extent stays in pieces throughout, so that any pass can be the
// one that reorders it.
std::vector<IndexDigit> RestingDigits(std::span<const Node* const> leaves,
                                      const IndexDigit& whole) {
  std::vector<IndexDigit> digits;
  for (const Node* leaf : leaves) {
    for (const Piece& piece : leaf->pieces) {
      if (piece.axis != whole.dimension) continue;
      if (piece.ends != PerSide<End>()) return {whole};
      // A convolution meets each piece twice.
      if (piece.index == std::ssize(digits))
        digits.push_back(piece.DigitAt(piece.index));
    }
  }
  if (digits.empty()) return {whole};
  return digits;
}

// Gives `piece` what `problem` holds behind its edges.
void FindHeld(const Problem& problem, Piece& piece) {
  for (const Side side : kSides) {
    End& end = piece.ends[side];
    if (!end.edge) continue;
    end.held = {0, Extent(problem, side, piece.axis)};
    if (const std::optional<Cover> cover = CoverOf(problem, side, piece.axis))
      end.held.first = problem.dimensions[piece.axis].ranges[side].first -
                       cover->outer.first;
  }
}

// The whole axis of `piece`, as that leaves it.
IndexDigit AxisAfter(const Piece& piece) {
  const auto& [extent, edge, held] = piece.ends.output;
  if (!edge) return {piece.axis, extent != 0 ? extent : Product(piece.split)};
  if (edge->hop != 0) return {piece.axis, edge->hop};
  return {.dimension = piece.axis,
          .size = held.count,
          .given = edge->inner.has_value()};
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
  std::vector<IndexDigit> wholes;
  wholes.reserve(problem.dimensions.size());
  for (int index = 0; index < std::ssize(problem.dimensions); ++index)
    wholes.push_back({.dimension = index,
                      .size = Extent(problem, Side::kInput, index),
                      .given = HasGivenExtent(problem, Side::kInput, index)});
  std::vector<Pass> passes;
  for (const Node* leaf : leaves) {
    Pass pass = {.pieces = leaf->pieces};
    if (leaf->filters) pass.spectrum_strides.emplace();
    for (IndexDigit& whole : wholes) {
      const int index = whole.dimension;
      const auto piece = std::ranges::find(pass.pieces, index, &Piece::axis);
      if (piece == pass.pieces.end()) {
        absl::c_copy(RestingDigits(leaves, whole),
                     std::back_inserter(pass.loops));
      } else {
        for (int other = 0; other < std::ssize(piece->split); ++other) {
          if (other != piece->index)
            pass.loops.push_back(piece->DigitAt(other));
        }
        FindHeld(problem, *piece);
        whole = AxisAfter(*piece);
        pass.real_result |= LeavesReals(problem, *piece);
      }
      pass.extents.push_back(whole.size);
      pass.given_extents[index] = whole.given;
      if (!pass.spectrum_strides) continue;
      const Dimension& dimension = problem.dimensions[index];
      pass.spectrum_strides->push_back(dimension.spectrum_stride);
      pass.given_spectrum_strides[index] = dimension.given_spectrum_stride;
    }
    std::erase_if(pass.loops,
                  [](const IndexDigit& loop) { return loop.size == 1; });
    passes.push_back(std::move(pass));
  }
  return passes;
}

}  // namespace morpho::plan
