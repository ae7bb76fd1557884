module;

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <numbers>
#include <optional>
#include <span>
#include <utility>
#include <vector>

module morpho.codegen.nonuniform.footprint;

import morpho.graph.nonuniform.window;

namespace morpho::codegen {
namespace {

// The most bytes of terms that may stay in registers throughout a loop.
constexpr int kMostKeptBytes = 512;

// By the coordinate, of which z falls by the length over pi for each unit.
graph::Polynomial Differentiated(graph::Polynomial terms,
                                 const graph::GridAxis& axis) {
  for (int order = 0; order < axis.derivative; ++order) {
    for (size_t power = 1; power <= terms.size(); ++power)
      terms[power - 1] = power == terms.size()
                             ? 0
                             : terms[power] *
                                   static_cast<double>(power * axis.length) /
                                   -std::numbers::pi;
  }
  return terms;
}

// The terms of the powers `first`, `first` + 2 and so on, over z^`first`.
Value HalfOf(Builder& builder, std::span<const Value> terms, int first,
             Value square) {
  Value sum = builder.Real(0);
  for (int power = std::ssize(terms) - 1; power >= 0; --power) {
    if (power % 2 == first)
      sum = builder.MultiplyAdd(sum, square, terms[power]);
  }
  return sum;
}

}  // namespace

std::vector<Footprint> FootprintsOf(Scaffold& scaffold, Word index,
                                    Value exists, std::optional<Word> turn) {
  Builder& builder = scaffold.builder;
  const graph::Gridding& gridding = scaffold.node.gridding;
  const std::vector<graph::Polynomial> pieces = graph::WeightsOf(gridding);
  const Coordinate point =
      scaffold.At(index, BoundOn(scaffold.Operand(graph::kOrder).elements()));
  const bool reloads = turn && pieces.size() * pieces.back().size() *
                                       plan::Bytes(builder.precision()) >
                                   kMostKeptBytes;
  // Axes that are differentiated alike share them.
  std::map<graph::Polynomial, std::vector<Value>> known;
  const auto terms_of = [&](const graph::Polynomial& polynomial) {
    std::vector<Value>& terms = known[polynomial];
    if (terms.empty() && reloads)
      terms = scaffold.Reloaded(polynomial, turn.value());
    while (terms.size() < polynomial.size())
      terms.push_back(builder.Real(polynomial[terms.size()]));
    return terms;
  };
  std::vector<Footprint> footprints;
  for (const graph::GridAxis& axis : gridding.axes) {
    const auto word = [&](int number) {
      const int64_t row = std::ssize(footprints) * gridding.words + number;
      return scaffold.WordOf(
          scaffold.Read(graph::kPositions, {{row}, point}, exists).real);
    };
    const int bits = axis.cell_bits();
    const auto times = [&](Word integer, double factor, Value sum) {
      return builder.MultiplyAdd(integer.As(builder.real()).value,
                                 builder.Real(factor), sum);
    };
    Value z = times(word(0) << bits, -0x1p-31, builder.Real(1));
    if (gridding.words == 2) z = times(word(1), -std::exp2(bits - 63), z);
    const Value square = builder.Multiply(z, z);
    std::vector<Value> weights(gridding.width);
    for (size_t cell = 0; cell < pieces.size(); ++cell) {
      const std::vector<Value> terms =
          terms_of(Differentiated(pieces[cell], axis));
      const Value even = HalfOf(builder, terms, 0, square);
      const Value odd = HalfOf(builder, terms, 1, square);
      const Value mirrored = builder.MultiplyAdd(odd, builder.Negate(z), even);
      weights[gridding.width - 1 - cell] =
          axis.derivative % 2 == 0 ? mirrored : builder.Negate(mirrored);
      weights[cell] = builder.MultiplyAdd(odd, z, even);
    }
    footprints.push_back({word(0) >> (32 - bits), std::move(weights)});
  }
  return footprints;
}

int ItemsOfThread(int64_t batch, int most) {
  return static_cast<int>(plan::DivideUp(batch, plan::DivideUp(batch, most)));
}

Complex AddWeighted(Builder& builder, Complex sum, Value weight,
                    Complex value) {
  return {builder.MultiplyAdd(weight, value.real, sum.real),
          builder.MultiplyAdd(weight, value.imaginary, sum.imaginary)};
}

Sums::Sums(Builder& builder, size_t count, bool complex)
    : builder_(builder), variables_(count) {
  for (Complex& variable : variables_)
    variable = {builder.Variable(builder.Real(0)),
                complex ? builder.Variable(builder.Real(0)) : kNoValue};
}

std::vector<Complex> Sums::Read() const {
  std::vector<Complex> values;
  values.reserve(variables_.size());
  for (const auto [real, imaginary] : variables_)
    values.push_back({builder_.Read(real), imaginary == kNoValue
                                               ? builder_.Real(0)
                                               : builder_.Read(imaginary)});
  return values;
}

void Sums::Assign(std::span<const Complex> values) {
  for (size_t index = 0; index < values.size(); ++index) {
    builder_.Assign(variables_[index].real, values[index].real);
    if (variables_[index].imaginary != kNoValue)
      builder_.Assign(variables_[index].imaginary, values[index].imaginary);
  }
}

}  // namespace morpho::codegen
