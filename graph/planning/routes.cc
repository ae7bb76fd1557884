module;

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/base/no_destructor.h"
#include "absl/status/statusor.h"

module morpho.graph.planning.routes;

import morpho.assign.placements;
import morpho.base.recent;

namespace morpho::graph {
namespace {

using plan::Side;

constexpr int kRememberedRoutes = 64;
constexpr int kAllShapes = 1 << 12;
// The columns of a stand-in that lie side by side.
constexpr int64_t kMostColumns = 256;

// The side on which `node` has reals, if it is a transform of an even number of
// them along one axis whose spectrum is cropped.
std::optional<Side> RealSideIfCropped(const Graph& graph, const Node& node) {
  const plan::Kind kind = node.transform.kind;
  const TransformedAxis& only = node.transform.axes.front();
  const bool forward = kind == plan::Kind::kRealToComplex;
  const Side spectrum = forward ? Side::kOutput : Side::kInput;
  if ((!forward && kind != plan::Kind::kComplexToReal) ||
      node.transform.axes.size() > 1 || only.basis != plan::Basis::kFourier ||
      only.length % 2 == 1 || only.first[spectrum] != 0 ||
      (forward ? node : graph.OperandOf(node)).shape[only.axis] >
          only.length / 2)
    return std::nullopt;
  return forward ? Side::kInput : Side::kOutput;
}

// Nothing if the planner would leave an axis out.
std::optional<plan::Problem> ProblemOf(const Graph& graph, const Node& node,
                                       plan::Scalar precision, int64_t lines,
                                       plan::PerSide<bool> columns) {
  plan::Problem problem = {.kind = node.transform.kind, .scalar = precision};
  int64_t elements = 1;
  const std::vector<TransformedAxis> axes = DimensionsOf(node.transform);
  for (const TransformedAxis& each : axes) {
    const bool halved = problem.dimensions.empty();
    const absl::StatusOr<plan::Problem> alone = plan::MakeProblem(
        {.kind = halved ? problem.kind : plan::Kind::kComplex,
         .shape = {each.length},
         .stored_shapes = {{graph.OperandOf(node).shape[each.axis]},
                           {node.shape[each.axis]}},
         .firsts = {{each.first.input}, {each.first.output}},
         .bases = {each.basis},
         .end_weights = {each.end_weights}});
    if (!alone.ok() || each.length == 1) return std::nullopt;
    problem.dimensions.push_back(alone->dimensions.front());
    elements *= each.length;
  }
  problem.rank = std::ssize(problem.dimensions);
  lines = StandInLines(lines, elements);
  const int64_t beside =
      columns.input || columns.output ? std::min(lines, kMostColumns) : 1;
  if (beside > 1) problem.dimensions.push_back({.length = beside});
  problem.batch.length = lines / beside;
  std::vector<int> fastest_first(axes.size());
  absl::c_iota(fastest_first, 0);
  std::ranges::sort(fastest_first, std::greater(),
                    [&](int index) { return axes[index].axis; });
  for (const Side side : plan::kSides) {
    int64_t stride = plan::NumbersOfElement(problem, side);
    const auto lay_out_lines = [&] {
      if (beside > 1)
        problem.dimensions.back().strides[side] =
            std::exchange(stride, stride * beside);
    };
    if (columns[side]) lay_out_lines();
    for (const int index : fastest_first)
      problem.dimensions[index].strides[side] =
          std::exchange(stride, stride * plan::Extent(problem, side, index));
    if (!columns[side]) lay_out_lines();
    problem.batch.strides[side] = stride;
    for (plan::Dimension& dimension : problem.dimensions)
      dimension.given_strides[side] = true;
  }
  return problem;
}

plan::PerSide<std::vector<int64_t>> DistributionsOf(
    const plan::Kernel& kernel) {
  plan::PerSide<std::vector<int64_t>> distributions;
  for (const Side side : plan::kSides) {
    const plan::Step& step = kernel.StepOn(side);
    distributions[side] = {kernel.Count(step.held),
                           kernel.accesses[side].encoding.real_pair};
    for (const int digit : step.threaded)
      distributions[side].push_back(
          digit == plan::kLinesDigit ? 0 : kernel.digits[digit].size);
  }
  return distributions;
}

// `problem` is complex if it has a `real` side.
Options Search(const plan::Problem& problem, std::optional<Side> real,
               const plan::Target& target) {
  const plan::Candidates trees = plan::CandidatesFor(problem, target);
  const auto tree = absl::c_find_if(trees, [](const plan::Candidate& each) {
    return plan::Leaves(each.root).size() == 1;
  });
  if (tree == trees.end()) return {};
  Options options = {
      {.pass = plan::PassesOf(problem, tree->root).front(),
       .layouts =
           {assign::CallerPlacement(problem, tree->root, Side::kInput).layout,
            assign::CallerPlacement(problem, tree->root, Side::kOutput).layout},
       .batch = problem.batch.length}};
  if (real) {
    plan::Layout& layout = options.route.layouts[*real];
    layout.encoding.format = plan::Format::kReal;
    layout.distance /= 2;
    for (int64_t& stride : layout.strides) stride /= 2;
  }
  if (real == Side::kOutput)
    options.route.pass.pieces.front().real_step = plan::RealStep::kWeigh;
  // Fewer columns would use only a part of each sector.
  const int64_t least_lines =
      std::ssize(problem.dimensions) > problem.rank
          ? std::min<int64_t>(
                problem.dimensions.back().length,
                target.sector_bytes / (2 * plan::Bytes(problem.scalar)))
          : 1;
  for (plan::Shape& shape :
       plan::BestShapes(options.route, target, kAllShapes)) {
    if (shape.keeps_factors || shape.lines < least_lines) continue;
    const auto known = absl::c_find_if(options.all, [&](const Option& option) {
      return option.shape.outline == shape.outline;
    });
    Option option = {std::move(shape)};
    if (known != options.all.end()) {
      option.distributions = known->distributions;
    } else {
      const plan::Kernel kernel =
          plan::Lower(options.route, option.shape.outline);
      // With two exchanges of twice the elements, it moves more than tangling.
      if (real && kernel.steps.size() > 2) continue;
      option.distributions = DistributionsOf(kernel);
    }
    options.all.push_back(std::move(option));
  }
  return options;
}

}  // namespace

std::vector<TransformedAxis> DimensionsOf(const Transform& transform) {
  std::vector<TransformedAxis> axes(transform.axes.rbegin(),
                                    transform.axes.rend());
  const bool halves = transform.kind == plan::Kind::kRealToComplex ||
                      transform.kind == plan::Kind::kComplexToReal;
  std::ranges::sort(axes.begin() + (halves ? 1 : 0), axes.end(), std::greater(),
                    &TransformedAxis::axis);
  return axes;
}

int64_t StandInLines(int64_t lines, int64_t elements) {
  // Each class has up to twice the elements of its stand-in.
  constexpr int64_t kStandIns[] = {1 << 15, 1 << 19, 1 << 22, 1 << 25};
  if (lines == 1) return 1;
  const auto* const stand_in =
      std::find_if(kStandIns, std::end(kStandIns) - 1,
                   [&](int64_t each) { return lines <= 2 * each / elements; });
  return std::bit_ceil<uint64_t>(std::max<int64_t>(2, *stand_in / elements));
}

plan::Target ForGraphs(plan::Target target) {
  target.widens = false;
  target.lookahead_bytes = 0;
  return target;
}

std::shared_ptr<const Options> OptionsOf(const Graph& graph, const Node& node,
                                         plan::Scalar precision, int64_t lines,
                                         plan::PerSide<bool> columns,
                                         const plan::Target& target,
                                         bool through_complex) {
  Node planned = node;
  std::optional<Side> real;
  if (through_complex) {
    real = RealSideIfCropped(graph, node);
    if (!real) return std::make_shared<Options>();
    planned.transform.kind = plan::Kind::kComplex;
  }
  const std::optional<plan::Problem> problem =
      ProblemOf(graph, planned, precision, lines, columns);
  if (!problem) return std::make_shared<Options>();
  static absl::NoDestructor<Recent<
      std::tuple<plan::Problem, std::optional<Side>, plan::Target>, Options>>
      known(kRememberedRoutes);
  return known->Get({*problem, real, target},
                    [&] { return Search(*problem, real, ForGraphs(target)); });
}

std::shared_ptr<const Options> OptionNamed(std::string_view word,
                                           const Options& options,
                                           const plan::Target& target) {
  if (options.all.empty()) return nullptr;
  const absl::StatusOr<plan::Shape> shape =
      plan::ShapeNamed(word, options.route, ForGraphs(target));
  if (!shape.ok() || shape->keeps_factors) return nullptr;
  const Option option = {
      *shape, DistributionsOf(plan::Lower(options.route, shape->outline))};
  return std::make_shared<Options>(options.route, std::vector{option});
}

std::shared_ptr<const plan::Candidates> TreesOf(const Graph& graph,
                                                const Node& node,
                                                const plan::Target& target) {
  using Key = std::pair<plan::Problem, plan::Target>;
  static absl::NoDestructor<Recent<Key, plan::Candidates>> known(
      kRememberedRoutes);
  const absl::StatusOr<plan::Problem> problem =
      plan::MakeProblem(DescriptionOf(graph, node));
  if (!problem.ok()) return std::make_shared<plan::Candidates>();
  return known->Get({*problem, target},
                    [&] { return plan::CandidatesFor(*problem, target); });
}

}  // namespace morpho::graph
