module;

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.schemes.convolution;

namespace morpho::plan {
namespace {

// Turns `node` into its way back.
void Transpose(Node& node) {
  if (node.scheme == Scheme::kBluestein) {
    // It is a whole transform in natural order, and so its own transpose.
    const std::vector<Pass*> passes = Passes(node);
    std::swap(passes.front()->pieces.front().ends.input.extent,
              passes.back()->pieces.front().ends.output.extent);
    return;
  }
  absl::c_reverse(node.children);
  for (Node& child : node.children) Transpose(child);
  absl::c_reverse(node.pass.pieces);
  for (Piece& piece : node.pass.pieces) {
    piece.action = Action::kReturn;
    std::swap(piece.ends.input.extent, piece.ends.output.extent);
    if (piece.real_step == RealStep::kUntangle)
      piece.real_step = RealStep::kTangle;
  }
}

// Appends the passes and the Bluestein trees of `node`.
void Flatten(Node node, std::vector<Node>& parts) {
  if (node.scheme == Scheme::kPass || node.scheme == Scheme::kBluestein) {
    parts.push_back(std::move(node));
    return;
  }
  for (Node& child : node.children) Flatten(std::move(child), parts);
}

}  // namespace

Node RoundTrip(const Problem& problem, Node forward) {
  const bool folds = forward.scheme == Scheme::kThroughComplex;
  Node root = {.scheme = Scheme::kConvolution};
  std::vector<Node>& parts = root.children;
  Flatten(std::move(forward), parts);
  if (parts.back().scheme != Scheme::kPass) parts.emplace_back();

  const size_t forward_pieces = PiecesOf(root, 0).size();
  Pass& middle = parts.back().pass;
  std::vector<int64_t>& strides = middle.spectrum_strides.emplace();
  for (const Dimension& dimension : problem.dimensions)
    strides.push_back(dimension.spectrum_stride);
  for (Piece& piece : middle.pieces) {
    piece.action = Action::kRoundTrip;
    piece.ends.output.extent = piece.ends.input.extent;
  }
  for (auto index = std::ssize(parts) - 2; index >= 0; --index) {
    parts.push_back(Node(parts[index]));
    Transpose(parts.back());
  }
  if (folds) {
    const std::vector<Piece*> pieces = PiecesOf(root, 0);
    const bool in_middle =
        pieces[forward_pieces - 1]->action == Action::kRoundTrip;
    pieces[forward_pieces - (in_middle ? 1 : 0)]->real_step = RealStep::kWeigh;
  }
  return root;
}

}  // namespace morpho::plan
