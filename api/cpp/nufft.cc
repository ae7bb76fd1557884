// A non-uniform transform is two graphs: one sorts its points into arrays that
// it keeps, and one takes its data and those.

#include "morpho/nufft.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

import morpho.api.cpp.nufft_problem;
import morpho.api.cpp.shared_plans;
import morpho.api.translation;
import morpho.base.forks;
import morpho.graph.arguments;
import morpho.runtime;

namespace morpho {
namespace {

using Compiled = std::shared_ptr<const runtime::Executable>;

absl::Status NoHostMemory() {
  return absl::ResourceExhaustedError("the host has too little memory");
}

// A graph whose first inputs are coordinates.
struct Draft {
  graph::Graph graph = {};
  graph::Points points = {};
};

// All that depends on the numbers of points, and for type 3 on their ranges.
struct Steps {
  std::vector<int64_t> counts;
  graph::GriddedNufft nufft;
  Compiled sort = {};
  // The outputs of that: the sorted arrays, and for type 3 the coordinates.
  std::vector<graph::Node> forms = {};
  std::vector<runtime::Memory> kept = {};
  // The transform, and its adjoint once that is needed.
  std::array<Compiled, 2> transforms = {};
};

}  // namespace

struct Nufft::State {
  runtime::Device& device;
  const graph::Nufft nufft;
  const int64_t batch;
  const graph::Type coordinate_type;
  Compiled bounds = {};
  std::optional<Steps> steps = {};
  bool has_points = false;
  Mutex compiling = {};

  absl::StatusOr<Draft> DraftFor(std::span<const int64_t> counts,
                                 size_t scalars) const {
    Draft draft;
    for (const int64_t count : counts) {
      MORPHO_ASSIGN_OR_RETURN(
          draft.points.coordinates.emplace_back(),
          graph::AddInput(draft.graph, {count}, {coordinate_type}));
    }
    while (draft.points.scalars.size() < scalars) {
      MORPHO_ASSIGN_OR_RETURN(draft.points.scalars.emplace_back(),
                              graph::AddScalar(draft.graph));
    }
    return draft;
  }

  // It waits for them.
  absl::StatusOr<std::vector<double>> BoundsOf(std::span<const int64_t> counts,
                                               runtime::Arguments arguments) {
    if (nufft.type != 3) return std::vector<double>();
    MORPHO_ASSIGN_OR_RETURN(Draft draft, DraftFor(counts, 0));
    MORPHO_ASSIGN_OR_RETURN(
        const int node,
        graph::AddBounds(draft.graph, nufft, draft.points.coordinates));
    MORPHO_RETURN_IF_ERROR(
        graph::AddOutput(draft.graph, node, {graph::Type::kDouble}));
    MORPHO_ASSIGN_OR_RETURN(bounds, api::ExecutableFor(device, draft.graph));
    std::vector<double> found(2 * counts.size());
    const int64_t bytes = std::ssize(found) * int64_t{sizeof(double)};
    MORPHO_ASSIGN_OR_RETURN(const runtime::Memory memory,
                            device.Allocate(bytes));
    arguments.output = {memory.get()};
    MORPHO_RETURN_IF_ERROR(bounds->Execute(arguments));
    MORPHO_RETURN_IF_ERROR(device.Synchronize(arguments.stream));
    MORPHO_RETURN_IF_ERROR(device.Download(found.data(), memory.get(), bytes));
    return found;
  }

  // Gives `made` the rest.
  absl::Status Prepare(Steps& made) const {
    MORPHO_ASSIGN_OR_RETURN(Draft draft,
                            DraftFor(made.counts, made.nufft.scalars.size()));
    MORPHO_ASSIGN_OR_RETURN(
        std::vector<int> outputs,
        graph::AddSorting(draft.graph, made.nufft, draft.points));
    if (nufft.type == 3)
      outputs.insert(outputs.begin(), draft.points.coordinates.begin(),
                     draft.points.coordinates.end());
    for (const int output : outputs) {
      const graph::Node& form = made.forms.emplace_back(draft.graph[output]);
      MORPHO_RETURN_IF_ERROR(
          graph::AddOutput(draft.graph, output, {form.type}));
      MORPHO_ASSIGN_OR_RETURN(
          made.kept.emplace_back(),
          device.Allocate(std::max<int64_t>(form.elements(), 1) *
                          form.element_bytes()));
    }
    MORPHO_ASSIGN_OR_RETURN(made.sort, api::ExecutableFor(device, draft.graph));
    MORPHO_ASSIGN_OR_RETURN(made.transforms[0],
                            Compile(made, /*adjoint=*/false));
    return absl::OkStatus();
  }

  // Its inputs are the coordinates, the sorted arrays and the data.
  absl::StatusOr<Compiled> Compile(const Steps& made, bool adjoint) const {
    MORPHO_ASSIGN_OR_RETURN(Draft draft,
                            DraftFor(made.counts, made.nufft.scalars.size()));
    for (const graph::Node& form :
         std::span(made.forms)
             .subspan(nufft.type == 3 ? made.counts.size() : 0)) {
      MORPHO_ASSIGN_OR_RETURN(
          draft.points.sorted.emplace_back(),
          graph::AddInput(draft.graph, form.shape, {form.type}));
    }
    const bool from_points = (nufft.type != 2) != adjoint;
    graph::Shape shape = from_points       ? graph::Shape{made.counts.front()}
                         : nufft.type == 3 ? graph::Shape{made.counts.back()}
                                           : nufft.modes;
    shape.insert(shape.begin(), batch);
    MORPHO_ASSIGN_OR_RETURN(
        int node,
        graph::AddInput(draft.graph, shape,
                        {nufft.precision, !(nufft.real && from_points)}));
    MORPHO_ASSIGN_OR_RETURN(node, graph::AddNufft(draft.graph, made.nufft,
                                                  draft.points, node, adjoint));
    MORPHO_RETURN_IF_ERROR(graph::AddOutput(
        draft.graph, node, {nufft.precision, !nufft.real || from_points}));
    return api::ExecutableFor(device, draft.graph);
  }

  absl::Status Execute(const void* input, void* output,
                       const Execution& execution, bool adjoint) try {
    if (!has_points)
      return absl::FailedPreconditionError(
          "nufft: it has no points; set them first");
    Steps& present = steps.value();
    if (adjoint) {
      const std::scoped_lock lock(compiling);
      if (present.transforms[1] == nullptr) {
        MORPHO_ASSIGN_OR_RETURN(present.transforms[1], Compile(present, true));
      }
    }
    runtime::Arguments arguments =
        api::ArgumentsOf(nullptr, 0, nullptr, 0, execution);
    // Only type 3 reads its coordinates.
    arguments.input.assign(nufft.type == 3 ? 0 : nufft.rank(), nullptr);
    for (const runtime::Memory& array : present.kept)
      arguments.input.push_back(array.get());
    arguments.input.push_back(input);
    arguments.output = {output};
    arguments.scalars = present.nufft.scalars;
    return api::Execute("Nufft::Execute", *present.transforms[adjoint],
                        arguments);
  } catch (const std::bad_alloc&) {
    return NoHostMemory();
  }
};

Nufft::Nufft(std::unique_ptr<State> state) : state_(std::move(state)) {}
Nufft::Nufft(Nufft&&) noexcept = default;
Nufft& Nufft::operator=(Nufft&&) noexcept = default;
Nufft::~Nufft() = default;

absl::StatusOr<Nufft> Nufft::Create(const NufftProblem& problem) {
  MORPHO_ASSIGN_OR_RETURN(const graph::Nufft nufft, api::NufftOf(problem));
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  return Nufft(std::make_unique<State>(
      *device, nufft, problem.batch,
      problem.double_points ? graph::Type::kDouble : nufft.precision));
}

absl::Status Nufft::SetPoints(const Points& points, const Points& targets,
                              void* stream) try {
  State& state = *state_;
  state.has_points = false;
  const int rank = state.nufft.rank();
  if (std::ssize(points.coordinates) != rank ||
      std::ssize(targets.coordinates) != (state.nufft.type == 3 ? rank : 0))
    return Invalid(
        "nufft: the points need ", rank,
        " arrays of coordinates, and so do the targets of type 3 alone");
  runtime::Arguments arguments = {.stream = stream};
  std::vector<int64_t> counts;
  for (const Points* each : {&points, &targets}) {
    absl::c_copy(each->coordinates, std::back_inserter(arguments.input));
    counts.resize(arguments.input.size(), each->count);
  }
  MORPHO_ASSIGN_OR_RETURN(const std::vector<double> bounds,
                          state.BoundsOf(counts, arguments));
  MORPHO_ASSIGN_OR_RETURN(
      const graph::GriddedNufft nufft,
      graph::Gridded(state.nufft, points.count, targets.count, bounds,
                     state.device.memory_bytes()));
  if (!state.steps || state.steps->counts != counts ||
      !state.steps->nufft.IsLike(nufft)) {
    // The old kernels stay loaded meanwhile, for the new steps to share.
    if (state.steps) state.steps->kept.clear();
    const std::optional<Steps> old = std::exchange(state.steps, std::nullopt);
    Steps made = {counts, nufft};
    MORPHO_RETURN_IF_ERROR(state.Prepare(made));
    state.steps = std::move(made);
  }
  Steps& steps = *state.steps;
  steps.nufft = nufft;
  for (const runtime::Memory& array : steps.kept)
    arguments.output.push_back(array.get());
  arguments.scalars = nufft.scalars;
  MORPHO_RETURN_IF_ERROR(
      api::Execute("Nufft::SetPoints", *steps.sort, arguments));
  MORPHO_RETURN_IF_ERROR(state.device.Synchronize(stream));
  state.has_points = true;
  return absl::OkStatus();
} catch (const std::bad_alloc&) {
  return NoHostMemory();
}

size_t Nufft::work_bytes() const {
  return state_->has_points ? state_->steps.value().transforms[0]->work_bytes()
                            : 0;
}

absl::Status Nufft::Execute(const void* input, void* output,
                            const Execution& execution) const {
  return state_->Execute(input, output, execution, /*adjoint=*/false);
}

absl::Status Nufft::ExecuteAdjoint(const void* input, void* output,
                                   void* stream) const {
  return state_->Execute(input, output, {.stream = stream}, /*adjoint=*/true);
}

std::string Nufft::Describe() const {
  return state_->has_points
             ? api::Describe(state_->steps.value().transforms[0].get())
             : "a non-uniform transform with no points yet\n";
}

}  // namespace morpho
