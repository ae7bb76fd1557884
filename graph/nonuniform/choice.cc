module;

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

module morpho.graph.nonuniform.choice;

namespace morpho::graph {
namespace {

using std::numbers::pi;

constexpr int kMostWidth = 16;
constexpr int kMostBin = 8;
constexpr int64_t kLeastLength = 32;
constexpr int64_t kMostLength = (int64_t{1} << 31) - (1 << 26);
constexpr double kMostBins = 0x1p31;
// A length is a power of two times an odd number below this.
constexpr int kOddBound = 32;
constexpr double kOversamplingStep = 0.05;
// Enough to fill any GPU several times, and about the workgroups that do so
// once.
constexpr int kMostHelpers = 8192;
constexpr double kResidentGroups = 2048;
// The window is chosen for this share of the tolerance. The errors of few
// points scatter widely, and they cost little.
constexpr double kWindowShare = 0.9;
constexpr double kWindowShareOfFew = 0.3;
constexpr int64_t kFewPoints = 1 << 14;
// A position's rounding may take this share of the tolerance.
constexpr double kPositionShare = 0.125;

// The least for which the aliases of the band's edge, which fall as
// exp(-pi width sqrt(1 - 1 / oversampling)), are within `tolerance`.
int WidthFor(int rank, double tolerance, double oversampling) {
  const double digits = std::log(0.18 * std::pow(1.4, rank - 1) / tolerance);
  return std::max(2, static_cast<int>(std::ceil(
                         digits / (pi * std::sqrt(1 - 1 / oversampling)) + 1)));
}

// About the root mean square, over the modes, of what undoing the window
// multiplies the grid's rounding errors by.
double AmplificationOf(const Gridding& gridding, const Shape& modes) {
  double amplification = 1;
  for (int axis = 0; axis < gridding.rank(); ++axis) {
    const double edge = pi * gridding.width / 2 / gridding.bandwidth *
                        static_cast<double>(modes[axis]) /
                        static_cast<double>(gridding.axes[axis].length);
    const double exponent =
        gridding.bandwidth * (1 - std::sqrt(1 - edge * edge));
    amplification *= std::exp(exponent) / std::sqrt(1 + 4 * exponent);
  }
  return amplification;
}

// The cycles of a unit for one spreading, one interpolation and two transforms
// of the grid, which are counted in instructions of 32 lanes.
double CyclesOf(const Gridding& gridding, double points, Type precision) {
  const int rank = gridding.rank();
  const int width = gridding.width;
  const double words = precision == Type::kDouble ? 2 : 1;
  double cells = 1;
  double bins = 1;
  double tiles = 1;
  // How many tiles a point is spread for, and bins a cell is read for.
  double visits = 1;
  double reads = 1;
  double lanes = 1;
  double staged = 2;
  for (const GridAxis& axis : gridding.axes) {
    cells *= static_cast<double>(axis.length);
    bins *= static_cast<double>(axis.bins());
    tiles *= static_cast<double>(axis.tiles());
    visits *=
        static_cast<double>(axis.tiles() *
                            (axis.tile + gridding.LeadOf(axis) * axis.bin)) /
        static_cast<double>(axis.length);
    if (&axis != &gridding.axes.back()) reads *= 1 + (width - 1.0) / axis.bin;
    if (&axis == &gridding.axes.front() && rank > 1) continue;
    lanes *= axis.tile;
    staged += axis.tile;
  }
  if (bins >= kMostBins) return INFINITY;
  const GridAxis& slowest = gridding.axes.front();
  const int slab = rank > 1 ? slowest.bin : 1;
  const int sums = rank > 1 ? slab + width - 1 : 1;
  const double share = std::max(static_cast<double>(LeastShareOf(gridding)),
                                points * visits / gridding.helpers);
  const double groups =
      tiles * (1 + std::floor(points * visits / tiles / share));
  const double steps =
      tiles * (rank > 1 ? slowest.tile / slab + gridding.LeadOf(slowest) : 1);
  const double each = points * visits / steps;
  const double rounds =
      each / kSpreadThreads +
      (1 - std::exp(-each)) * std::max(0.5, 1 - each / kSpreadThreads);
  const double round =
      60 + words * (2 * (staged + sums) + rank * width * (7 + width / 4.0));
  const double point =
      lanes / 32 * ((2 * sums + 3) * words + sums * words / 2 + 5) / 4;
  const double step = 30 + slab * words * (lanes < kSpreadThreads ? 16 : 6);
  const double spreading =
      steps * (step * groups / tiles + rounds * round + each * point);
  // The last workgroups leave units idle.
  const double tail = 1 + kResidentGroups / groups;
  // A load takes longer, the more rows its points lie in.
  const double taps = points * std::pow(width, rank);
  const double interpolation =
      words * (taps * (1 + slab / 4.0) / (rank == 3 ? 12 : 8) +
               std::min(cells * reads, taps) / 4);
  return spreading * tail + interpolation + 3.2 * words * cells + 2 * bins;
}

// The grid with `oversampling`, and the window that it needs.
std::optional<Gridding> GridWith(const Shape& modes, double oversampling,
                                 double tolerance) {
  Gridding gridding;
  double least = kMostOversampling;
  for (const int64_t count : modes) {
    const double cells = std::ceil(oversampling * static_cast<double>(count));
    if (cells > kMostLength) return std::nullopt;
    const int64_t length =
        kMostBin *
        plan::CeilingWithOddPartBelow(
            plan::DivideUp(std::max(kLeastLength, static_cast<int64_t>(cells)),
                           kMostBin),
            kOddBound);
    gridding.axes.push_back({length});
    least = std::min(least,
                     static_cast<double>(length) / static_cast<double>(count));
  }
  gridding.width = WidthFor(gridding.rank(), tolerance, least);
  gridding.bandwidth = pi * gridding.width * (1 - 0.5 / least) - 0.05;
  if (gridding.width > kMostWidth) return std::nullopt;
  return gridding;
}

// Calls `visit` with each way to give `gridding` bins and tiles.
void ForEachTiling(Gridding gridding,
                   absl::FunctionRef<void(const Gridding&)> visit) {
  std::vector<GridAxis>& axes = gridding.axes;
  const auto fits = [&](const GridAxis& axis) {
    return axis.tile + gridding.LeadOf(axis) * axis.bin <= axis.length;
  };
  for (int bin = 2; bin <= kMostBin; bin *= 2) {
    for (int lanes = kMostBin; lanes <= kSpreadThreads; lanes *= 2) {
      for (GridAxis& axis : axes) axis = {axis.length, bin, kMostBin};
      axes.back().tile = lanes;
      if (!fits(axes.back()) || (axes.size() == 3 && lanes > kMostBin))
        continue;
      if (axes.size() == 1) visit(gridding);
      for (int slab = 1; slab <= kMostBin && axes.size() > 1; slab *= 2) {
        for (int run = 16;
             run <= std::min<int64_t>(16 * slab, axes.front().length);
             run *= 2) {
          axes.front() = {axes.front().length, slab, run};
          visit(gridding);
        }
      }
    }
  }
}

}  // namespace

absl::StatusOr<Gridding> GriddingFor(const Shape& modes, int64_t points,
                                     Type precision, double tolerance,
                                     double oversampling) {
  const double typical =
      0.75 * static_cast<double>(std::bit_ceil<uint64_t>(points));
  const double rounding = precision == Type::kDouble
                              ? std::numeric_limits<double>::epsilon()
                              : std::numeric_limits<float>::epsilon();
  std::optional<Gridding> best;
  double least = INFINITY;
  const double first = oversampling != 0 ? oversampling : kLeastOversampling;
  for (int step = 0; first + step * kOversamplingStep <= kMostOversampling;
       ++step) {
    std::optional<Gridding> grid = GridWith(
        modes, first + step * kOversamplingStep,
        tolerance * (points <= kFewPoints ? kWindowShareOfFew : kWindowShare));
    // The last step serves where no grid is fine enough.
    const bool is_last =
        first + (step + 1) * kOversamplingStep > kMostOversampling;
    if (!grid ||
        (!is_last && 2 * rounding * AmplificationOf(*grid, modes) > tolerance))
      continue;
    for (const GridAxis& axis : grid->axes) {
      if (precision == Type::kDouble ||
          std::exp2(axis.cell_bits() - 32) > kPositionShare * tolerance)
        grid->words = 2;
    }
    ForEachTiling(*grid, [&](Gridding tiled) {
      tiled.helpers = static_cast<int>(std::clamp<double>(
          tiled.rank() * 2 * typical / static_cast<double>(LeastShareOf(tiled)),
          1, kMostHelpers));
      const double cycles = CyclesOf(tiled, typical, precision);
      if (cycles < std::exchange(least, std::min(least, cycles))) best = tiled;
    });
  }
  if (!best)
    return Invalid("(", absl::StrJoin(modes, ", "),
                   ") modes need too large a grid: it has under 2^31 cells "
                   "along an axis, and 2^36 in all");
  return *std::move(best);
}

}  // namespace morpho::graph
