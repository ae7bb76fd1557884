module;

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

module morpho.codegen.generate.edges;

import morpho.codegen.generate.butterfly;
import morpho.codegen.generate.tables;
import morpho.codegen.ir.builder;

namespace morpho::codegen {
namespace {

using plan::Arrangement;

constexpr Value Complex::* kParts[] = {&Complex::real, &Complex::imaginary};

Index NumberOf(Indexer& indexer, const plan::Edge& edge, const Index& element,
               int part) {
  Index in_order = edge.pairs ? element * 2 + part : element;
  switch (edge.arrangement) {
    case Arrangement::kInOrder:
      return in_order;
    case Arrangement::kEvensThenOdds:
      return indexer.Select(indexer.Less(in_order * 2, edge.length),
                            in_order * 2,
                            Index(2 * edge.length - 1) - in_order * 2);
    case Arrangement::kMirrored:
      return part == 0 ? element : Index(edge.length) - element;
    case Arrangement::kFromBothEnds:
      return part == 0 ? element * 2 : Index(edge.length - 1) - element * 2;
    default:
      return element + part * (edge.length / 2);
  }
}

EdgePosition PositionOf(Tile& tile, plan::Side side, const plan::EdgeAxis& axis,
                        const Position& at, int part) {
  Builder& builder = tile.builder();
  Indexer& indexer = tile.indexer();
  const plan::Edge& edge = axis.edge;
  const Index element = at[axis.index];
  EdgePosition position = {.number = NumberOf(indexer, edge, element, part),
                           .exists = indexer.Less(element, axis.extent)};
  const auto require = [&](Value condition) {
    position.exists = builder.And(position.exists, condition);
  };
  position.place = (edge.reversed ? Index(edge.length - 1) - position.number
                                  : position.number) -
                   edge.range.first;
  if (edge.wraps)
    position.place =
        indexer.Remainder(position.place + edge.length, edge.length);
  if (side == plan::Side::kOutput) {
    if (edge.hop != 0) require(indexer.Within(position.place, edge.hop));
    // The middle element is its own mirror image.
    if (edge.arrangement == Arrangement::kMirrored && part == 1)
      require(indexer.Less(element, position.number));
  }
  position.place = position.place + at[axis.block] * edge.hop;
  const Value covered = indexer.Within(position.place, edge.range.count);
  if (!edge.inner || !axis.given_held) {
    require(covered);
    return position;
  }
  const Value sure =
      indexer.Within(position.place - edge.inner->first, edge.inner->count);
  if (edge.inner->first > 0)
    position.place = position.place - tile.Given(*axis.given_held);
  if (builder.IntegerOf(covered) == 0) {
    require(covered);
  } else if (builder.IntegerOf(sure) != 1) {
    require(
        indexer.WithinGiven(position.place, tile.Given(*axis.given_held + 1)));
  }
  return position;
}

void Alternate(Tile& tile, const std::array<EdgePosition, 2>& positions,
               Complex& value) {
  Builder& builder = tile.builder();
  Indexer& indexer = tile.indexer();
  for (const int part : {0, 1}) {
    Value& number = value.*kParts[part];
    number = builder.Select(
        indexer.Less(0, indexer.Remainder(positions[part].number, 2)),
        builder.Negate(number), number);
  }
}

void WeighEnds(Tile& tile, const plan::Edge& edge,
               const std::array<EdgePosition, 2>& positions, Complex& value) {
  Builder& builder = tile.builder();
  for (const int part : {0, 1}) {
    for (const auto& [end, weight] :
         {std::pair(int64_t{0}, edge.end_weights.first),
          {edge.length - 1, edge.end_weights.last}}) {
      if (weight == 1) continue;
      const Value there =
          tile.indexer().Within(positions[part].number - end, 1);
      value.*kParts[part] = builder.Multiply(
          value.*kParts[part],
          builder.Select(there, builder.Real(weight), builder.Real(1)));
    }
  }
}

void Weigh(Tile& tile, const plan::EdgeAxis& axis,
           const std::array<EdgePosition, 2>& positions, Complex& value) {
  Builder& builder = tile.builder();
  const auto read = [&](int part, int width) {
    const Value exists = positions[part].exists;
    return builder.IntegerOf(exists) == 0
               ? std::pair(builder.Real(0), builder.Real(0))
               : tile.tables().Weights(positions[part].place, width, exists);
  };
  const auto [first, second] =
      axis.edge.pairs && plan::KeepsPairs(axis.edge, axis.held)
          ? read(0, 2)
          : std::pair(read(0, 1).first, read(1, 1).first);
  value = {builder.Multiply(value.real, first),
           builder.Multiply(value.imaginary, second)};
}

// Whether the step is a butterfly and then its twiddle, whose roots take in one
// more factor for less than its elements do. Plans are left as their model
// counts them.
bool CanDefer(const Tile& tile) {
  const std::vector<plan::Stage>& stages = tile.step().stages;
  const auto* twiddle =
      stages.size() == 2 ? plan::As<plan::Twiddle>(stages.back()) : nullptr;
  return tile.embedded() && twiddle != nullptr && !twiddle->backward &&
         plan::As<plan::Butterfly>(stages.front()) != nullptr &&
         tile.step().held == plan::Digits{twiddle->digit};
}

void Twist(Tile& tile, const plan::EdgeAxis& axis, int factor, bool defers,
           Element& element) {
  Builder& builder = tile.builder();
  const plan::Twist& twist = axis.edge.twist;
  const auto [root, constant] = tile.tables().Turn(
      twist.modulus, twist.step, element.at[axis.index], twist.phase, factor);
  if (defers) element.deferred = root;
  element.value =
      Multiply(builder, element.value,
               defers ? constant : Multiply(builder, root, constant));
}

}  // namespace

std::array<EdgePosition, 2> PositionsOf(Tile& tile, plan::Side side,
                                        const plan::EdgeAxis& axis,
                                        const Position& at) {
  const EdgePosition first = PositionOf(tile, side, axis, at, 0);
  return {first, axis.edge.pairs ? PositionOf(tile, side, axis, at, 1) : first};
}

void Prologue(Tile& tile, const plan::EdgeAxis& axis, Element& element) {
  const plan::Edge& edge = axis.edge;
  const std::array<EdgePosition, 2> positions =
      PositionsOf(tile, plan::Side::kInput, axis, element.at);
  if (edge.windowed) Weigh(tile, axis, positions, element.value);
  WeighEnds(tile, edge, positions, element.value);
  if (edge.alternates) Alternate(tile, positions, element.value);
  Twist(tile, axis, /*factor=*/1,
        edge.twist.step != 0 && !element.deferred && CanDefer(tile), element);
}

void Epilogue(Tile& tile, const plan::EdgeAxis& axis, Element& element) {
  const plan::Edge& edge = axis.edge;
  Twist(tile, axis, edge.doubles ? 2 : 1, /*defers=*/false, element);
  if (edge.doubles) element.value = Conjugate(tile.builder(), element.value);
  const std::array<EdgePosition, 2> positions =
      PositionsOf(tile, plan::Side::kOutput, axis, element.at);
  if (edge.alternates) Alternate(tile, positions, element.value);
  WeighEnds(tile, edge, positions, element.value);
}

}  // namespace morpho::codegen
