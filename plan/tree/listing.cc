module;

#include <cstring>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

module morpho.plan.tree.listing;

namespace morpho::plan {
namespace {

template <typename Enumeration>
std::string_view Word(Enumeration value,
                      std::initializer_list<std::string_view> words) {
  return words.begin()[static_cast<int>(value)];
}

std::string_view When(bool condition, std::string_view text) {
  return condition ? text : "";
}

std::string_view ToString(Scalar scalar) {
  return Word(scalar, {"f16", "bf16", "f32", "f64", "i8", "i16"});
}

std::string ToString(const Dimension& dimension) {
  std::string text = absl::StrCat(
      dimension.length, ", strides ", dimension.strides.input, " -> ",
      dimension.strides.output,
      Word(dimension.basis,
           {"", ", DCT-I", ", DCT-II", ", DCT-III", ", DCT-IV", ", DST-I",
            ", DST-II", ", DST-III", ", DST-IV", ", negacyclic"}),
      When(dimension.windowed, ", windowed"));
  for (const Side side : kSides) {
    const auto& [first, count] = dimension.ranges[side];
    if (count != 0)
      absl::StrAppend(&text, ", ", NameOf(side), " holds ", count, " from ",
                      first);
  }
  return text;
}

std::string ToString(const Piece& piece) {
  std::string text = absl::StrCat(
      "axis ", piece.axis, ": ",
      When(piece.padded_length != 0, "any length to "), piece.length());
  if (piece.split.size() > 1) {
    absl::StrAppend(&text, " (piece ", piece.index + 1, " of ",
                    absl::StrJoin(piece.split, "*"), ")");
  }
  return absl::StrCat(
      text,
      Word(piece.action,
           {"", " convolved", " backward", " returning", " filtered"}),
      Word(piece.real_step, {"", " untangled", " tangled", " folded"}));
}

void Append(const Node& node, int depth, std::string& text) {
  absl::StrAppend(
      &text, std::string(2 * depth, ' '),
      Word(node.scheme,
           {"pass", "Cooley-Tukey", "Bluestein", "real, at half length",
            "real, through complex", "cosines or sines", "convolution"}));
  std::string_view separator = " over ";
  for (const Piece& piece : node.pieces)
    absl::StrAppend(&text, std::exchange(separator, "; "), ToString(piece));
  text += '\n';
  for (const Node& child : node.children) Append(child, depth + 1, text);
}

}  // namespace

std::string ToString(const Problem& problem) {
  std::string text = absl::StrCat(
      Word(problem.kind, {"c2c", "r2c", "c2r", "r2r"}), " ",
      ToString(problem.scalar), When(problem.in_place, ", in place"),
      When(problem.filters, ", a convolution"),
      "; strides count real numbers\n");
  for (int index = 0; index < std::ssize(problem.dimensions); ++index) {
    absl::StrAppend(&text, index < problem.rank ? "  axis " : "  loop ", index,
                    ": ", ToString(problem.dimensions[index]), "\n");
  }
  return absl::StrCat(text, "  batch: ", ToString(problem.batch), "\n");
}

std::string ToString(const Node& root) {
  std::string text;
  Append(root, 0, text);
  return text;
}

std::string ToString(const Route& route) {
  std::string text;
  for (const Side side : kSides) {
    const Layout& layout = route.layouts[side];
    absl::StrAppend(
        &text, "  ", NameOf(side), ": ",
        Word(layout.encoding.format, {"interleaved ", "planar ", "real "}),
        ToString(layout.encoding.scalar),
        Word(layout.order, {" in time order", " in frequency order"}),
        When(route.caching.cached[side], ", in the cache"), "\n");
  }
  const auto add = [&](std::string_view role, const IndexDigit& digit) {
    absl::StrAppend(
        &text, "  ", role, " ", digit.size, " of axis ", digit.dimension,
        ", strides ",
        StrideOf(route.pass, route.layouts.input, Side::kInput, digit), " -> ",
        StrideOf(route.pass, route.layouts.output, Side::kOutput, digit), "\n");
  };
  for (const Piece& piece : route.pass.pieces)
    add("transforms", piece.DigitAt(piece.index));
  for (const IndexDigit& loop : route.pass.loops) add("loops over", loop);
  return text;
}

std::string ToString(const Edge& edge) {
  std::string text = absl::StrCat(
      edge.hop != 0 ? absl::StrCat("blocks ", edge.hop, " apart")
                    : absl::StrCat(When(edge.inner.has_value(), "within "),
                                   edge.range.count),
      " of ", edge.length, " from ", edge.range.first,
      When(edge.pairs, ", pairs"),
      Word(edge.arrangement, {"", ", evens then odds", ", mirrored",
                              ", from both ends", ", halves"}),
      When(edge.reversed, ", reversed"), When(edge.alternates, ", alternating"),
      When(edge.windowed, ", windowed"));
  if (edge.twist != Twist())
    absl::StrAppend(&text, ", twisted by w", edge.twist.modulus, "^(",
                    edge.twist.step, " q + ", edge.twist.phase, ")");
  return text;
}

}  // namespace morpho::plan
