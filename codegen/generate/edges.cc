module;

#include <array>
#include <cstdint>
#include <optional>
#include <utility>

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

Spot SpotOf(Tile& tile, plan::Side side, const plan::Boundary& boundary,
            const Position& at, int part) {
  Builder& builder = tile.builder();
  Indexer& indexer = tile.indexer();
  const plan::Edge& edge = boundary.edge;
  const Index element = at[boundary.index];
  Spot spot = {.number = NumberOf(indexer, edge, element, part),
               .exists = indexer.Less(element, boundary.extent)};
  const auto require = [&](Value condition) {
    spot.exists = builder.And(spot.exists, condition);
  };
  spot.place =
      (edge.reversed ? Index(edge.length - 1) - spot.number : spot.number) -
      edge.range.first;
  if (edge.wraps)
    spot.place = indexer.Remainder(spot.place + edge.length, edge.length);
  if (side == plan::Side::kOutput) {
    if (edge.hop != 0) require(indexer.Within(spot.place, edge.hop));
    // The middle element is its own mirror image.
    if (edge.arrangement == Arrangement::kMirrored && part == 1)
      require(indexer.Less(element, spot.number));
  }
  spot.place = spot.place + at[boundary.block] * edge.hop;
  require(indexer.Within(spot.place, edge.range.count));
  return spot;
}

void Alternate(Tile& tile, const std::array<Spot, 2>& spots, Complex& value) {
  Builder& builder = tile.builder();
  Indexer& indexer = tile.indexer();
  for (const int part : {0, 1}) {
    Value& number = value.*kParts[part];
    number = builder.Select(
        indexer.Less(0, indexer.Remainder(spots[part].number, 2)),
        builder.Negate(number), number);
  }
}

void HalveEnds(Tile& tile, int64_t length, const std::array<Spot, 2>& spots,
               Complex& value) {
  Builder& builder = tile.builder();
  for (const int part : {0, 1}) {
    const Value inner =
        tile.indexer().Within(spots[part].number - 1, length - 2);
    value.*kParts[part] = builder.Multiply(
        value.*kParts[part],
        builder.Select(inner, builder.Real(1), builder.Real(0.5)));
  }
}

void Weigh(Tile& tile, const plan::Edge& edge, const std::array<Spot, 2>& spots,
           Value active, Complex& value) {
  Builder& builder = tile.builder();
  const auto read = [&](int part, int width) {
    const Value exists = builder.And(active, spots[part].exists);
    return builder.IntegerOf(exists) == 0
               ? std::pair(builder.Real(0), builder.Real(0))
               : tile.tables().Weights(edge.range.count, spots[part].place,
                                       width, exists);
  };
  const auto [first, second] =
      edge.pairs && plan::KeepsPairs(edge)
          ? read(0, 2)
          : std::pair(read(0, 1).first, read(1, 1).first);
  value = {builder.Multiply(value.real, first),
           builder.Multiply(value.imaginary, second)};
}

void Twist(Tile& tile, const plan::Boundary& boundary, int factor, Value active,
           Element& element) {
  const plan::Twist& twist = boundary.edge.twist;
  element.value = Multiply(
      tile.builder(), element.value,
      tile.tables().Turn(twist.modulus, twist.step, element.at[boundary.index],
                         twist.phase, factor, active));
}

}  // namespace

std::array<Spot, 2> SpotsOf(Tile& tile, plan::Side side,
                            const plan::Boundary& boundary,
                            const Position& at) {
  const Spot first = SpotOf(tile, side, boundary, at, 0);
  return {first,
          boundary.edge.pairs ? SpotOf(tile, side, boundary, at, 1) : first};
}

void Enter(Tile& tile, const plan::Boundary& boundary, Value active,
           Element& element) {
  const plan::Edge& edge = boundary.edge;
  const std::array<Spot, 2> spots =
      SpotsOf(tile, plan::Side::kInput, boundary, element.at);
  if (edge.windowed) Weigh(tile, edge, spots, active, element.value);
  if (edge.halves_ends) HalveEnds(tile, edge.length, spots, element.value);
  if (edge.alternates) Alternate(tile, spots, element.value);
  Twist(tile, boundary, /*factor=*/1, active, element);
}

void Leave(Tile& tile, const plan::Boundary& boundary, Value active,
           Element& element) {
  const plan::Edge& edge = boundary.edge;
  Twist(tile, boundary, edge.doubles ? 2 : 1, active, element);
  if (edge.doubles) element.value = Conjugate(tile.builder(), element.value);
  if (edge.alternates)
    Alternate(tile, SpotsOf(tile, plan::Side::kOutput, boundary, element.at),
              element.value);
}

}  // namespace morpho::codegen
