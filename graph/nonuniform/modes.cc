module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

module morpho.graph.nonuniform.modes;

import morpho.graph.nonuniform.window;
import morpho.graph.transforms;
import morpho.graph.views;
import morpho.graph.writer;

namespace morpho::graph {
namespace {

using enum Op;

// The corrections of a longer axis are computed where they are used.
constexpr int64_t kMostTabled = 1 << 16;

// Its axes are numbered from 0 to the rank of the grid, after those of the
// batch.
class ModesWriter : public Writer {
 public:
  ModesWriter(Graph& graph, const Gridding& gridding, const Modes& modes)
      : Writer(graph),
        gridding_(gridding),
        modes_(modes),
        rank_(gridding.rank()) {}

  int OfGrid(int grid) {
    if (graph_[grid].complex)
      return Reordered(
          Corrected(Transformed(grid, plan::Kind::kComplex, modes_.counts)), 1);
    Shape kept = Symmetric();
    kept.back() = kept.back() / 2 + 1;
    int half = Transformed(grid, plan::Kind::kRealToComplex, kept);
    if (modes_.sign > 0) half = Do(kConjugate, {half});
    // Mode -k is the conjugate of mode k.
    const int negative = Part(Mirrored(half), rank_ - 1, 0, kept.back() - 1);
    int x = Checked(Concatenate(graph_, {negative, half}, -1));
    for (int axis = 0; axis < rank_; ++axis)
      x = Part(x, axis, 0, modes_.counts[axis]);
    return Reordered(Corrected(x), 1);
  }

  int ToGrid(int x, bool real) {
    x = Corrected(Reordered(x, -1));
    if (!real) return Transformed(x, plan::Kind::kComplex, Lengths());
    const Shape whole = Symmetric();
    for (int axis = 0; axis < rank_; ++axis) x = Part(x, axis, 0, whole[axis]);
    x = Part(With(kMultiply, Plus(x, Mirrored(x)), 0.5), rank_ - 1,
             whole.back() / 2, whole.back() / 2 + 1);
    return Transformed(modes_.sign < 0 ? Do(kConjugate, {x}) : x,
                       plan::Kind::kComplexToReal, Lengths());
  }

 private:
  Shape Lengths() const {
    Shape lengths;
    for (const GridAxis& axis : gridding_.axes) lengths.push_back(axis.length);
    return lengths;
  }

  // The counts, with the mirror image of each mode.
  Shape Symmetric() const {
    Shape counts = modes_.counts;
    for (int64_t& count : counts) count |= 1;
    return counts;
  }

  int Part(int x, int axis, int64_t first, int64_t count) {
    return Checked(
        Slice(graph_, x, axis - rank_, first, 1, count, Boundary::kZero));
  }

  int Mirrored(int x) {
    for (int axis = -rank_; axis < 0 && status().ok(); ++axis) {
      const int64_t count = graph_[x].shape.end()[axis];
      x = Checked(Slice(graph_, x, axis, count - 1, -1, count));
    }
    return Do(kConjugate, {x});
  }

  // To the order that is wanted, or with `direction` -1 from it.
  int Reordered(int x, int direction) {
    for (int axis = 0; axis < rank_ && modes_.fft_order; ++axis) {
      const int64_t count = modes_.counts[axis];
      x = Checked(Slice(graph_, x, axis - rank_, direction * (count / 2), 1,
                        count, Boundary::kWrap));
    }
    return x;
  }

  // Its result ends with `extents`. Mode 0 is in the middle of all but a halved
  // axis.
  int Transformed(int x, plan::Kind kind, const Shape& extents) {
    if (!status().ok()) return x;
    const Shape shape = graph_[x].shape;
    const int batch = std::ssize(shape) - rank_;
    plan::Description description = {
        .kind = kind, .shape = shape, .stored_shapes = {shape, shape}};
    const plan::Side side =
        extents == Lengths() ? plan::Side::kInput : plan::Side::kOutput;
    description.firsts[side].resize(shape.size());
    for (int axis = batch; axis < std::ssize(shape); ++axis) {
      description.axes.push_back(axis);
      description.shape[axis] = gridding_.axes[axis - batch].length;
      description.stored_shapes.output[axis] = extents[axis - batch];
      if (kind == plan::Kind::kComplex || axis + 1 < std::ssize(shape))
        description.firsts[side][axis] =
            -(description.stored_shapes[side][axis] / 2);
    }
    return Checked(AddTransform(graph_, x, description, modes_.sign > 0, 1));
  }

  int CorrectionsOf(int axis, Type type) {
    const int64_t count = modes_.counts[axis];
    const int64_t middle = count / 2;
    const double step =
        2 * std::numbers::pi / static_cast<double>(gridding_.axes[axis].length);
    const double reach = std::max(static_cast<double>(middle), 0.5);
    if (count > kMostTabled) {
      const int modes = With(
          kSubtract, Checked(AddIndex(graph_, count, Type::kDouble)), reach);
      return As(type, Checked(Correction(graph_, With(kMultiply, modes, step),
                                         gridding_, step * reach)));
    }
    const Polynomial exponent = CorrectionOf(gridding_, step * reach);
    std::vector<double> table;
    for (int64_t mode = -middle; mode < count - middle; ++mode) {
      const double y = 2 * std::pow(static_cast<double>(mode) / reach, 2) - 1;
      table.push_back(std::exp(std::accumulate(
          exponent.rbegin(), exponent.rend(), 0.0,
          [&](double sum, double term) { return sum * y + term; })));
    }
    return Checked(AddTable(graph_, {count}, type, false, std::move(table)));
  }

  int Corrected(int x) {
    int factors = Real(1, x);
    for (int axis = 0; axis < rank_; ++axis) {
      std::vector<int> axes(rank_ - axis, -1);
      axes.front() = 0;
      const int own =
          Checked(Arrange(graph_, CorrectionsOf(axis, graph_[x].type), axes));
      factors = axis == 0 ? own : Times(factors, own);
    }
    return Times(x, factors);
  }

  const Gridding& gridding_;
  const Modes& modes_;
  const int rank_;
};

}  // namespace

absl::StatusOr<int> Correction(Graph& graph, int angles,
                               const Gridding& gridding, double most) {
  Writer writer(graph);
  const int y = writer.With(
      kSubtract,
      writer.With(kMultiply, writer.Times(angles, angles), 2 / (most * most)),
      1);
  int sum = writer.Real(0, y);
  const Polynomial exponent = CorrectionOf(gridding, most);
  for (const double term : std::views::reverse(exponent))
    sum = writer.With(kAdd, writer.Times(sum, y), term);
  return writer.Result(writer.Do(kExp, {sum}));
}

absl::StatusOr<int> ModesOfGrid(Graph& graph, int grid,
                                const Gridding& gridding, const Modes& modes) {
  ModesWriter writer(graph, gridding, modes);
  return writer.Result(writer.OfGrid(grid));
}

absl::StatusOr<int> GridOfModes(Graph& graph, int x, const Gridding& gridding,
                                const Modes& modes, bool real) {
  ModesWriter writer(graph, gridding, modes);
  return writer.Result(writer.ToGrid(x, real));
}

}  // namespace morpho::graph
