module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

module morpho.codegen.header.choice;

import morpho.graph.planning.routes;
import morpho.plan.tree.factoring;

namespace morpho::codegen {
namespace {

using plan::Side;

// Enough to fill any GPU.
constexpr int64_t kManyLines = 1 << 24;
// What a detour through LDS adds to the time, and what a likely spill
// multiplies it by.
constexpr double kDetourCost = 0.05;
constexpr double kSpillCost = 4;
// The planner's own radices are too large for threads that hold this few.
constexpr int64_t kSmallRadices[] = {4, 2};
constexpr int kMostRounds = 4;

// One direction: its route, and the outlines that the planner has for it.
struct Way {
  plan::Route route;
  std::vector<plan::Outline> outlines;
};

// The spectrum of two reals is whole, and has no pairs to untangle.
bool Halves(const HeaderRequest& request) {
  return request.real && request.lengths.back() > 2;
}

// It has no outlines if it takes several passes.
Way WayFrom(Side from, const HeaderRequest& request,
            const plan::Target& target) {
  const bool forward = from == Side::kInput;
  const graph::Graph operand = {.nodes = {{.shape = request.ShapeOf(from)}}};
  graph::Node node = {
      .operands = {0},
      .shape = request.ShapeOf(forward ? Side::kOutput : Side::kInput),
      .transform = {.kind = !Halves(request) ? plan::Kind::kComplex
                            : forward        ? plan::Kind::kRealToComplex
                                             : plan::Kind::kComplexToReal}};
  for (int axis = 0; axis < node.rank(); ++axis)
    node.transform.axes.push_back({axis, request.lengths[axis]});
  const auto options = graph::OptionsOf(operand, node, request.precision,
                                        kManyLines, /*columns=*/{}, target);
  Way way = {options->route, {}};
  // As for a callback, each element must be asked for exactly once.
  way.route.callbacks.input = plan::Callback::kSource;
  for (const graph::Option& option : options->all) {
    if (!absl::c_linear_search(way.outlines, option.shape.outline))
      way.outlines.push_back(option.shape.outline);
  }
  return way;
}

// `outline`, with its butterflies divided until only a prime exceeds `cap`.
plan::Outline WithSmallRadices(plan::Outline outline, int64_t cap) {
  outline.merge_limit = 0;
  for (plan::Factoring& factoring : outline.factorings) {
    for (const plan::Factor& factor : std::exchange(factoring, {})) {
      const bool plain = factor.method == plan::Method::kButterfly;
      const std::vector<int64_t> radices =
          plan::Radices(plain ? factor.size : plan::Product(factor.radices),
                        static_cast<int>(cap));
      if (!plain) factoring.push_back({factor.size, factor.method, radices});
      for (size_t index = 0; plain && index < radices.size(); ++index)
        factoring.push_back({radices[index]});
    }
  }
  return outline;
}

class Chooser {
 public:
  Chooser(const HeaderRequest& request, const plan::Target& target)
      : request_(request),
        target_(graph::ForGraphs(target)),
        forward_(WayFrom(Side::kInput, request, target)),
        inverse_(WayFrom(Side::kOutput, request, target)) {}

  std::optional<HeaderFunctions> Best() const {
    if (forward_.outlines.empty() || inverse_.outlines.empty()) return {};
    std::optional<HeaderFunctions> best;
    double least = std::numeric_limits<double>::infinity();
    for (const plan::Shape& shape : Shapes()) {
      if (shape.cycles >= least) break;
      const std::optional<plan::Kernel> forward =
          KernelOf(forward_.route, shape);
      if (!forward) continue;
      for (const auto& [route, outline] : WaysBack(shape.outline)) {
        plan::Shape back = shape;
        back.outline = outline;
        const std::optional<plan::Kernel> inverse = KernelOf(route, back);
        if (!inverse) continue;
        HeaderFunctions each = GenerateFunctions(request_, *forward, *inverse);
        const double cycles = shape.cycles * (1 + kDetourCost * each.detours);
        if (cycles >= least || !Suits(each)) continue;
        least = cycles;
        best = std::move(each);
        if (best->detours == 0) break;
      }
    }
    return best;
  }

 private:
  bool Suits(const HeaderFunctions& functions) const {
    return (request_.elements == 0 ||
            functions.elements <= request_.elements) &&
           std::max(functions.forward.lds_bytes, functions.inverse.lds_bytes) <=
               target_.group_lds_bytes;
  }

  std::set<int64_t> ThreadCounts(const plan::Outline& outline) const {
    if (request_.threads != 0) return {request_.threads};
    const plan::Kernel kernel = plan::Lower(forward_.route, outline);
    std::set<int64_t> counts;
    for (const plan::Step& step : kernel.steps) {
      for (int rounds = 1; rounds <= kMostRounds; ++rounds) {
        const int64_t threads =
            plan::DivideUp(kernel.Count(step.threaded), rounds);
        counts.insert(threads);
        if (threads > target_.wave_size)
          counts.insert(plan::RoundUp(threads, target_.wave_size));
      }
    }
    if (request_.elements == 0) return counts;
    const int64_t fewest =
        plan::DivideUp(plan::Product(request_.lengths), request_.elements);
    counts.insert(fewest);
    counts.erase(counts.begin(), counts.find(fewest));
    return counts;
  }

  // Fastest first. Each is of a workgroup with several lines, if they are
  // short.
  std::vector<plan::Shape> Shapes() const {
    std::vector<plan::Outline> outlines = forward_.outlines;
    for (const int64_t cap : kSmallRadices) {
      if (request_.threads != 0 || request_.elements != 0)
        outlines.push_back(WithSmallRadices(outlines.front(), cap));
    }
    const int64_t points = plan::Product(request_.lengths);
    const int64_t most_lines = std::max<int64_t>(
        1, plan::TileCapacity(request_.precision, target_) / (4 * points));
    std::vector<plan::Shape> shapes;
    for (const plan::Outline& outline : outlines) {
      for (const int64_t threads : ThreadCounts(outline)) {
        if (threads > target_.max_threads) break;
        const int64_t lines = std::min<int64_t>(
            SideBySide(static_cast<int>(threads)), most_lines);
        for (const bool split : {false, true}) {
          plan::Shape shape = plan::Resized(
              {.outline = outline, .split_exchange = split}, forward_.route,
              lines, static_cast<int>(lines * threads), target_);
          if (plan::MaySpill(shape.counts, target_)) shape.cycles *= kSpillCost;
          // Whoever bounds the elements wants threads that hold so many.
          if (request_.elements != 0)
            shape.cycles *= static_cast<double>(threads);
          if (!std::isinf(shape.cycles)) shapes.push_back(std::move(shape));
        }
      }
    }
    std::ranges::stable_sort(shapes, {}, &plan::Shape::cycles);
    return shapes;
  }

  // The kernel of one of the lines of `shape`; nothing if it does not fit.
  std::optional<plan::Kernel> KernelOf(const plan::Route& route,
                                       plan::Shape shape) const {
    const auto threads = static_cast<int>(shape.counts.threads / shape.lines);
    shape = plan::Resized(std::move(shape), route, 1, threads, target_);
    if (std::isinf(shape.cycles)) return std::nullopt;
    // LDS is laid out in whole elements, even for an exchange in halves.
    shape.counts.lds_bytes = plan::RoundUp(shape.counts.lds_bytes,
                                           2 * plan::Bytes(request_.precision));
    return plan::MakeKernel(route, shape, target_);
  }

  // The likeliest to take what `outline` leaves come first: its mirror image,
  // and then itself.
  std::vector<std::pair<plan::Route, plan::Outline>> WaysBack(
      const plan::Outline& outline) const {
    std::vector<std::pair<plan::Route, plan::Outline>> ways;
    const std::vector<plan::Piece>& pieces = forward_.route.pass.pieces;
    plan::Route route = inverse_.route;
    std::ranges::sort(route.pass.pieces, {}, [&](const plan::Piece& piece) {
      return pieces.end() -
             std::ranges::find(pieces, piece.axis, &plan::Piece::axis);
    });
    plan::Outline mirrored = outline;
    absl::c_reverse(mirrored.factorings);
    for (plan::Factoring& each : mirrored.factorings) absl::c_reverse(each);
    std::swap(mirrored.copies.input, mirrored.copies.output);
    if (std::equal(pieces.rbegin(), pieces.rend(), route.pass.pieces.begin(),
                   route.pass.pieces.end(),
                   [](const plan::Piece& there, const plan::Piece& back) {
                     return there.length() == back.length();
                   }))
      ways.emplace_back(route, mirrored);
    ways.emplace_back(inverse_.route,
                      request_.real ? inverse_.outlines.front() : outline);
    return ways;
  }

  const HeaderRequest& request_;
  const plan::Target target_;
  const Way forward_;
  const Way inverse_;
};

// Shortens the longest axis of `request` until it fits.
std::vector<int64_t> LargestWithin(HeaderRequest request,
                                   const plan::Target& target) {
  const int64_t most =
      plan::TileCapacity(request.precision, target) * (Halves(request) ? 2 : 1);
  for (int64_t& length : request.lengths) length = std::min(length, most);
  while (plan::Product(request.lengths) > most ||
         !Chooser(request, target).Best())
    --*absl::c_max_element(request.lengths);
  return request.lengths;
}

}  // namespace

absl::StatusOr<HeaderFunctions> ChooseFunctions(const HeaderRequest& request,
                                                const plan::Target& target) {
  HeaderRequest unbound = request;
  unbound.threads = unbound.elements = 0;
  if (std::optional<HeaderFunctions> best = Chooser(request, target).Best())
    return *std::move(best);
  const std::vector<int64_t> largest = LargestWithin(unbound, target);
  if (largest != request.lengths)
    return Invalid(absl::StrJoin(request.lengths, "x"),
                   " does not fit a workgroup of ", target.name,
                   "; the largest below it that does is ",
                   absl::StrJoin(largest, "x"));
  const HeaderFunctions usual = Chooser(unbound, target).Best().value();
  return Invalid("no steps suit those threads and elements; ", usual.threads(),
                 " threads with ", usual.elements, " elements would do");
}

}  // namespace morpho::codegen
