module;

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

module morpho.plan.tree;

import morpho.plan.integers;

namespace morpho::plan {
namespace {

template <typename Tree, typename Leaves>
void CollectPasses(Tree& node, Leaves& leaves) {
  if (node.scheme == Scheme::kPass) leaves.push_back(&node.pass);
  for (auto& child : node.children) CollectPasses(child, leaves);
}

// The parts of an axis while no pass is at work on it. An axis that never
// changes its extent stays in pieces throughout, so that any pass can be the
// one that reorders it.
std::vector<IndexDigit> RestingDigits(const std::vector<Piece*>& pieces,
                                      int dimension, int64_t extent) {
  const bool in_pieces =
      !pieces.empty() && std::ranges::all_of(pieces, [](const Piece* piece) {
        return piece->ends.input.extent == 0 && piece->ends.output.extent == 0;
      });
  if (!in_pieces) return {{.dimension = dimension, .size = extent}};
  std::vector<IndexDigit> parts;
  const Piece& any = *pieces.front();
  parts.reserve(any.split.size());
  for (int index = 0; index < std::ssize(any.split); ++index)
    parts.push_back(any.DigitAt(index));
  return parts;
}

std::string ToString(const Piece& piece) {
  std::string text = absl::StrCat("axis ", piece.axis, ": ", piece.length());
  if (piece.split.size() > 1) {
    absl::StrAppend(&text, " (piece ", piece.index + 1, " of ",
                    absl::StrJoin(piece.split, "*"), ")");
  }
  constexpr std::string_view kActions[] = {"", " convolved", " backward",
                                           " returning", " filtered"};
  constexpr std::string_view kRealSteps[] = {"", " untangled", " tangled",
                                             " folded"};
  return absl::StrCat(text, kActions[static_cast<int>(piece.action)],
                      kRealSteps[static_cast<int>(piece.real_step)]);
}

void Print(const Node& node, int depth, std::string& text) {
  constexpr std::string_view kSchemes[] = {"pass",
                                           "Cooley-Tukey",
                                           "Bluestein",
                                           "real, at half length",
                                           "real, through complex",
                                           "cosines or sines",
                                           "convolution"};
  absl::StrAppend(&text, std::string(2 * depth, ' '),
                  kSchemes[static_cast<int>(node.scheme)]);
  std::string_view separator = " over ";
  for (const Piece& piece : node.pass.pieces) {
    absl::StrAppend(&text, separator, ToString(piece));
    separator = "; ";
  }
  text += '\n';
  for (const Node& child : node.children) Print(child, depth + 1, text);
}

}  // namespace

IndexDigit Piece::DigitAt(int which) const {
  const std::span<const int64_t> lengths = split;
  const int64_t time_weight = Product(lengths.subspan(which + 1));
  // A convolution comes back to the order in which it started.
  return {axis, split[which], time_weight,
          bluestein_length != 0 ? time_weight : Product(lengths.first(which))};
}

std::vector<Pass*> Passes(Node& root) {
  std::vector<Pass*> passes;
  CollectPasses(root, passes);
  return passes;
}

std::vector<const Pass*> Passes(const Node& root) {
  std::vector<const Pass*> passes;
  CollectPasses(root, passes);
  return passes;
}

std::vector<Piece*> PiecesOf(Node& root, int axis) {
  std::vector<Piece*> pieces;
  for (Pass* pass : Passes(root)) {
    for (Piece& piece : pass->pieces) {
      if (piece.axis == axis) pieces.push_back(&piece);
    }
  }
  return pieces;
}

void DeriveLoops(const Problem& problem, Node& root) {
  const std::vector<Pass*> passes = Passes(root);
  for (int dimension = 0; dimension < std::ssize(problem.dimensions);
       ++dimension) {
    const std::vector<Piece*> pieces = PiecesOf(root, dimension);
    int64_t extent = Extent(problem, Side::kInput, dimension);
    for (Pass* pass : passes) {
      const auto piece =
          std::ranges::find(pass->pieces, dimension, &Piece::axis);
      if (piece == pass->pieces.end()) {
        for (const IndexDigit& part :
             RestingDigits(pieces, dimension, extent)) {
          pass->loops.push_back(part);
        }
      } else {
        for (int other = 0; other < std::ssize(piece->split); ++other) {
          if (other != piece->index) {
            pass->loops.push_back(piece->DigitAt(other));
          }
        }
        extent = piece->ends.output.extent != 0 ? piece->ends.output.extent
                                                : Product(piece->split);
        if (const std::optional<Edge>& edge = piece->ends.output.edge)
          extent = edge->hop != 0 ? edge->hop : edge->range.count;
      }
      pass->extents.push_back(extent);
    }
  }
  for (Pass* pass : passes) {
    std::erase_if(pass->loops,
                  [](const IndexDigit& part) { return part.size == 1; });
  }
}

std::string ToString(const Node& root) {
  std::string text;
  Print(root, 0, text);
  return text;
}

}  // namespace morpho::plan
