module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

module morpho.graph.nonuniform.transforms;

import morpho.graph.nonuniform.choice;
import morpho.graph.nonuniform.modes;
import morpho.graph.nonuniform.sorting;
import morpho.graph.reductions;
import morpho.graph.views;
import morpho.graph.writer;

namespace morpho::graph {
namespace {

using enum Op;
using std::numbers::pi;

constexpr int kSortedArrays = kCoordinates - kPositions;
// Type 3 has two windows' errors, and undoes the first on those of the second.
constexpr double kOuterShare = 0.5;
constexpr double kInnerShare = 0.25;
constexpr double kOuterOversampling = 2;
// At that, these modes make room for the widest window beside the points.
constexpr int kMarginModes = 9;
// Stores at random stay in the cache up to about this.
constexpr int64_t kMostScatteredBytes = 32 << 20;

double LeastToleranceOf(const Nufft& nufft) {
  return nufft.precision == Type::kDouble ? 1e-14 : 1e-6;
}

absl::Status CheckCoordinates(const Graph& graph, const Nufft& nufft,
                              std::span<const int> coordinates) {
  const int rank = nufft.rank();
  if (const int count = nufft.type == 3 ? 2 * rank : rank;
      std::ssize(coordinates) != count)
    return Invalid("nufft: type ", nufft.type, " in ", rank,
                   " dimensions takes ", count, " arrays of coordinates, not ",
                   coordinates.size());
  for (int index = 0; index < std::ssize(coordinates); ++index) {
    const Node& x = graph[coordinates[index]];
    if (x.complex || plan::IsIntegral(x.type))
      return absl::UnimplementedError(
          "nufft: coordinates must be real floating-point numbers");
    if (x.rank() != 1 ||
        x.shape != graph[coordinates[index - index % rank]].shape)
      return Invalid("nufft: the coordinates of the ",
                     index < rank ? "points" : "targets",
                     " must be rows of one length");
  }
  return absl::OkStatus();
}

// Gives `gridded` the outer grid of type 3, its scalars and its modes.
absl::Status AddOuterGrid(int64_t points, std::span<const double> bounds,
                          GriddedNufft& gridded) {
  const int rank = gridded.rank();
  if (std::ssize(bounds) != 4 * rank ||
      !absl::c_all_of(bounds, [](double each) { return std::isfinite(each); }))
    return Invalid("a point is not finite");
  std::vector<double> reaches;
  for (int axis = 0; axis < rank; ++axis) {
    const auto half = [&](int index, int sign) {
      return bounds[2 * index + 1] / 2 + sign * bounds[2 * index] / 2;
    };
    const double band = half(rank + axis, -1);
    reaches.push_back(
        std::max(half(axis, -1), std::isnormal(band) ? 1 / band : 1));
    const double modes =
        std::ceil(2 / pi * band * reaches.back()) + kMarginModes;
    if (modes > INT32_MAX)
      return absl::ResourceExhaustedError(absl::StrCat(
          "nufft: the ranges of the points and of the targets along axis ",
          axis, " need a grid of ", 4 * modes, " cells"));
    gridded.modes[axis] = static_cast<int64_t>(modes);
    gridded.scalars.insert(gridded.scalars.end(),
                           {half(axis, 1), half(rank + axis, 1), 0});
  }
  MORPHO_ASSIGN_OR_RETURN(
      gridded.outer,
      GriddingFor(gridded.modes, points, gridded.precision,
                  kOuterShare * gridded.tolerance, kOuterOversampling));
  for (int axis = 0; axis < rank; ++axis) {
    gridded.modes[axis] = gridded.outer.axes[axis].length;
    gridded.scalars[3 * axis + 2] =
        reaches[axis] /
        (static_cast<double>(gridded.modes[axis] - gridded.outer.width) / 2 -
         1);
  }
  return absl::OkStatus();
}

class NufftWriter : public Writer {
 public:
  NufftWriter(Graph& graph, const GriddedNufft& nufft, const Points& points)
      : Writer(graph), nufft_(nufft), points_(points) {}

  // The coordinates on `gridding`; and for type 3, those on the `outer` one.
  std::vector<int> Angles(bool outer) {
    if (nufft_.type != 3) return points_.coordinates;
    std::vector<int> angles;
    for (int axis = 0; axis < nufft_.rank(); ++axis) {
      const int spacing = points_.scalars[3 * axis + 2];
      const double step = 2 * pi / static_cast<double>(nufft_.modes[axis]);
      angles.push_back(
          outer ? With(kAdd,
                       With(kMultiply,
                            Do(kDivide, {Centred(axis, false), spacing}), step),
                       pi)
                : Times(Centred(axis, true), spacing));
    }
    return angles;
  }

  int Run(int data, bool adjoint) {
    const int sign = adjoint ? -nufft_.sign : nufft_.sign;
    const bool is_third = nufft_.type == 3;
    const Modes modes = {nufft_.modes, sign, nufft_.fft_order && !is_third};
    const auto first = [&](int x) {
      return Checked(
          ModesOfGrid(graph_, Spread(x, false), nufft_.gridding, modes));
    };
    const auto second = [&](int x) {
      return Interpolate(Checked(GridOfModes(graph_, x, nufft_.gridding, modes,
                                             nufft_.real && !is_third)),
                         false);
    };
    if (!is_third)
      return (nufft_.type == 1) != adjoint ? first(data) : second(data);
    data = Times(data, Factors(adjoint, sign));
    data =
        adjoint ? Interpolate(first(data), true) : second(Spread(data, true));
    data = Times(data, Factors(!adjoint, sign));
    return nufft_.real && adjoint ? Do(kReal, {data}) : data;
  }

 private:
  int Coordinate(int axis, bool of_targets) {
    return As(Type::kDouble,
              points_.coordinates[axis + (of_targets ? nufft_.rank() : 0)]);
  }
  int Centred(int axis, bool of_targets) {
    return Minus(Coordinate(axis, of_targets),
                 points_.scalars[3 * axis + (of_targets ? 1 : 0)]);
  }

  // With the centres X and T, t x = T (x - X) + (t - T) (x - X) + t X. These
  // are the exponentials of the first term, or of the last with the outer
  // window undone.
  int Factors(bool of_targets, int sign) {
    int phase = AddConstant(graph_, 0, Type::kDouble);
    int size = AddConstant(graph_, 1, Type::kDouble);
    const std::vector<int> angles = Angles(false);
    for (int axis = 0; axis < nufft_.rank(); ++axis) {
      phase = Plus(phase, of_targets ? Times(Coordinate(axis, true),
                                             points_.scalars[3 * axis])
                                     : Times(Centred(axis, false),
                                             points_.scalars[3 * axis + 1]));
      if (of_targets)
        size =
            Times(size, Checked(Correction(graph_, angles[axis], nufft_.outer,
                                           WidestAngleOf(nufft_.outer))));
    }
    // In turns it is reduced exactly, and needs no sine of a huge number.
    const int turns = With(kMultiply, phase, sign / (2 * pi));
    const int angle =
        As(nufft_.precision,
           With(kMultiply, Minus(turns, Do(kRound, {turns})), 2 * pi));
    return Times(Do(kComplex, {Do(kCosine, {angle}), Do(kSine, {angle})}),
                 As(nufft_.precision, size));
  }

  // That of the band for which the bandwidth was chosen.
  static double WidestAngleOf(const Gridding& gridding) {
    return 2 * (pi - gridding.bandwidth / gridding.width);
  }

  int Gridded(Op op, int x, bool outer, int replaced, const Shape& axes) {
    if (!status().ok()) return x;
    Node node = {op, {x}, graph_[x].shape, graph_[x].complex, graph_[x].type};
    node.gridding = outer ? nufft_.outer : nufft_.gridding;
    const auto sorted = std::span(points_.sorted)
                            .subspan(outer ? kSortedArrays : 0, kSortedArrays);
    absl::c_copy(sorted, std::back_inserter(node.operands));
    absl::c_copy(Angles(outer), std::back_inserter(node.operands));
    node.shape.resize(node.rank() - replaced);
    absl::c_copy(axes, std::back_inserter(node.shape));
    return Checked(Add(graph_, std::move(node)));
  }
  int Spread(int x, bool outer) {
    Shape lengths;
    for (const GridAxis& axis : (outer ? nufft_.outer : nufft_.gridding).axes)
      lengths.push_back(axis.length);
    return Gridded(kSpread, x, outer, 1, lengths);
  }
  int Interpolate(int x, bool outer) {
    const Shape points = graph_[Angles(outer).front()].shape;
    return Gridded(kInterpolate, x, outer, nufft_.rank(), points);
  }

  const GriddedNufft& nufft_;
  const Points& points_;
};

}  // namespace

absl::Status Check(const Nufft& nufft) {
  if (nufft.type < 1 || nufft.type > 3)
    return Invalid("nufft: the type is ", nufft.type,
                   ", but must be 1, 2 or 3");
  if (nufft.rank() < 1 || nufft.rank() > 3)
    return Invalid("nufft: there are ", nufft.rank(),
                   " dimensions, but must be 1, 2 or 3");
  if (nufft.type != 3 && std::ranges::min(nufft.modes) < 1)
    return Invalid("nufft: the modes are (", absl::StrJoin(nufft.modes, ", "),
                   "), but each axis needs one");
  if (std::abs(nufft.sign) != 1)
    return Invalid("nufft: the sign is ", nufft.sign, ", but must be 1 or -1");
  if (nufft.precision != Type::kSingle && nufft.precision != Type::kDouble)
    return Invalid("nufft: it computes in float32 or float64, not ",
                   NameOf(nufft.precision));
  const double least = LeastToleranceOf(nufft);
  // A tolerance may have been a float.
  if (std::isnan(nufft.tolerance) || nufft.tolerance >= 1 ||
      static_cast<float>(nufft.tolerance) < static_cast<float>(least))
    return Invalid("nufft: the tolerance is ", nufft.tolerance, ", but in ",
                   NameOf(nufft.precision), " must be at least ", least,
                   " and below 1");
  if (nufft.oversampling != 0 && (std::isnan(nufft.oversampling) ||
                                  nufft.oversampling < kLeastOversampling ||
                                  nufft.oversampling > kMostOversampling))
    return Invalid("nufft: the oversampling is ", nufft.oversampling,
                   ", but must be 0, or from ", kLeastOversampling, " to ",
                   kMostOversampling);
  return absl::OkStatus();
}

absl::StatusOr<int> AddBounds(Graph& graph, const Nufft& nufft,
                              std::span<const int> coordinates) {
  MORPHO_RETURN_IF_ERROR(CheckCoordinates(graph, nufft, coordinates));
  Type type = Type::kSingle;
  for (const int x : coordinates) type = std::max(type, graph[x].type);
  Writer writer(graph);
  std::vector<int> bounds;
  for (const int x : coordinates) {
    for (const auto reduce : {ReduceToLeast, Reduce})
      bounds.push_back(graph[x].elements() == 0
                           ? AddConstant(graph, 0, type)
                           : writer.As(type, writer.Checked(reduce(
                                                 graph, Reduction::kMaximum, x,
                                                 {0}, false))));
  }
  return writer.Result(
      writer.Do(kDetach, {writer.Checked(Stack(graph, bounds, 0))}));
}

absl::StatusOr<GriddedNufft> Gridded(const Nufft& nufft, int64_t points,
                                     int64_t targets,
                                     std::span<const double> bounds,
                                     int64_t most_bytes) {
  MORPHO_RETURN_IF_ERROR(Check(nufft));
  if (std::min(points, targets) < 0 || std::max(points, targets) > INT32_MAX)
    return Invalid("nufft: the number of points must be from 0 to 2^31 - 1");
  GriddedNufft gridded = {nufft};
  const bool is_third = nufft.type == 3;
  if (is_third) MORPHO_RETURN_IF_ERROR(AddOuterGrid(points, bounds, gridded));
  MORPHO_ASSIGN_OR_RETURN(
      gridded.gridding,
      GriddingFor(gridded.modes, is_third ? targets : points, nufft.precision,
                  std::max((is_third ? kInnerShare : 1) * nufft.tolerance,
                           kOuterShare * LeastToleranceOf(nufft)),
                  nufft.oversampling));
  gridded.gridding.has_ranks =
      nufft.type != 1 &&
      (is_third ? targets : points) * 2 * plan::Bytes(nufft.precision) >
          kMostScatteredBytes;
  double bytes = 2 * plan::Bytes(nufft.precision);
  for (const GridAxis& axis : gridded.gridding.axes)
    bytes *= static_cast<double>(axis.length);
  if (bytes > static_cast<double>(most_bytes))
    return absl::ResourceExhaustedError(
        absl::StrCat("nufft: its grid needs ", bytes,
                     " bytes, but the device has ", most_bytes,
                     is_third ? "; that grows with the range of the points "
                                "times that of the targets"
                              : ""));
  return gridded;
}

absl::StatusOr<std::vector<int>> AddSorting(Graph& graph,
                                            const GriddedNufft& nufft,
                                            const Points& points) {
  MORPHO_RETURN_IF_ERROR(CheckCoordinates(graph, nufft, points.coordinates));
  NufftWriter writer(graph, nufft, points);
  MORPHO_ASSIGN_OR_RETURN(
      std::vector<int> sorted,
      AddSorting(graph, nufft.gridding, writer.Angles(false)));
  if (nufft.type == 3) {
    MORPHO_ASSIGN_OR_RETURN(
        const std::vector<int> outer,
        AddSorting(graph, nufft.outer, writer.Angles(true)));
    absl::c_copy(outer, std::back_inserter(sorted));
  }
  MORPHO_RETURN_IF_ERROR(writer.status());
  return sorted;
}

absl::StatusOr<int> AddNufft(Graph& graph, const GriddedNufft& nufft,
                             const Points& points, int data, bool adjoint) {
  MORPHO_RETURN_IF_ERROR(CheckCoordinates(graph, nufft, points.coordinates));
  const Shape& shape = graph[data].shape;
  const Shape& last = nufft.type == (adjoint ? 1 : 2)
                          ? nufft.modes
                          : graph[adjoint ? points.coordinates.back()
                                          : points.coordinates.front()]
                                .shape;
  if (shape.size() < last.size() ||
      !std::equal(last.rbegin(), last.rend(), shape.rbegin()))
    return Invalid("nufft: the data has the shape (",
                   absl::StrJoin(shape, ", "), "), but that must end with (",
                   absl::StrJoin(last, ", "), ")");
  NufftWriter writer(graph, nufft, points);
  return writer.Result(writer.Run(writer.As(nufft.precision, data), adjoint));
}

}  // namespace morpho::graph
