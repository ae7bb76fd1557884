module;

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.schemes.convolution;

namespace morpho::plan {
namespace {

// The passes and the Bluestein trees of `node`.
std::vector<Node> Sections(const Node& node) {
  if (node.scheme == Scheme::kPass || node.scheme == Scheme::kBluestein)
    return {node};
  std::vector<Node> sections;
  for (const Node& child : node.children)
    absl::c_move(Sections(child), std::back_inserter(sections));
  return sections;
}

// Makes the way back from the sections of the way there.
struct Transposer {
  std::span<const Reduction> reductions;
  bool through_complex;

  // Where an axis leaves again, if it entered at `piece`.
  End Exit(const Piece& piece) const {
    const int64_t extent = piece.ends.input.extent;
    return {extent,
            extent != 0 ? reductions[piece.axis].edges.output : std::nullopt};
  }

  // Whether `piece` leaves the half spectrum of an odd length.
  bool NeedsWeights(const Piece& piece) const {
    return through_complex && piece.axis == 0 && piece.ends.output.extent != 0;
  }

  // `piece` on the way back, with the ends and the real step of `image`.
  Piece Undoing(const Piece& image, Piece piece) const {
    piece.real_step = image.real_step == RealStep::kUntangle ? RealStep::kTangle
                      : NeedsWeights(image)                  ? RealStep::kWeigh
                                                             : RealStep::kNone;
    piece.ends = {image.ends.output, Exit(image)};
    return piece;
  }

  Node Middle(Node leaf) const {
    leaf.filters = true;
    for (Piece& piece : leaf.pieces) {
      piece.action = Action::kRoundTrip;
      if (NeedsWeights(piece)) piece.real_step = RealStep::kWeigh;
      piece.ends.output = Exit(piece);
    }
    return leaf;
  }

  Node Transposed(const Node& section) const {
    Node result = {.scheme = section.scheme};
    // Bluestein's passes are a whole transform in natural order, and so their
    // own transpose.
    for (size_t index = 0; index < section.children.size(); ++index) {
      result.children.push_back(
          {.pieces = {Undoing(section.children.rbegin()[index].pieces.front(),
                              section.children[index].pieces.front())}});
    }
    for (const Piece& piece : std::views::reverse(section.pieces))
      result.pieces.emplace_back(Undoing(piece, piece)).action =
          Action::kReturn;
    return result;
  }
};

}  // namespace

Node ConvolutionTree(const Node& forward,
                     std::span<const Reduction> reductions) {
  const Transposer transposer = {reductions,
                                 forward.scheme == Scheme::kThroughComplex};
  std::vector<Node> sections = Sections(forward);
  if (sections.back().scheme != Scheme::kPass) sections.emplace_back();
  sections.back() = transposer.Middle(sections.back());
  for (auto index = std::ssize(sections) - 2; index >= 0; --index)
    sections.push_back(transposer.Transposed(sections[index]));
  return {Scheme::kConvolution, std::move(sections)};
}

}  // namespace morpho::plan
