module;

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/devices.h"
#include "morpho/fft.h"

module morpho.hipfftw.transform;

import morpho.hipfftw.halfcomplex;

namespace morpho::hipfftw {

absl::StatusOr<std::unique_ptr<Transform>> Transform::Create(
    const Request& request, const Dimensions& dimensions) {
  MORPHO_ASSIGN_OR_RETURN(Problem problem, ProblemOf(request, dimensions));
  MORPHO_ASSIGN_OR_RETURN(const int device, CurrentDevice());
  const bool in_place = request.input[0] == request.output[0];
  const bool runs_in_place = in_place && IsDeviceMemory(request.input[0]);
  const std::span kinds(request.kinds, request.kind == Kind::kRealToReal
                                           ? dimensions.transformed.size()
                                           : 0);
  const bool is_graph = absl::c_any_of(kinds, IsHalfcomplexOrHartley);
  problem.compile_on_first_use = runs_in_place || is_graph;
  MORPHO_ASSIGN_OR_RETURN(const Plan apart, Plan::Create(problem));
  std::unique_ptr<Transform> transform(new Transform(request, apart, device));
  if (absl::c_linear_search(problem.shape, 0)) return transform;

  transform->input_mirrors_.resize(1 + problem.input.planar,
                                   Mirror(problem, /*input=*/true, device));
  transform->output_mirrors_.resize(1 + problem.output.planar,
                                    Mirror(problem, /*input=*/false, device));
  if (is_graph) {
    MORPHO_ASSIGN_OR_RETURN(transform->graph_, PlanHalfcomplex(problem, kinds));
  } else if (in_place) {
    problem.in_place = true;
    problem.compile_on_first_use = !runs_in_place;
    if (const absl::StatusOr<Plan> plan = Plan::Create(problem); plan.ok())
      transform->in_place_ = *plan;
  }
  if (in_place && !transform->in_place_) {
    MORPHO_ASSIGN_OR_RETURN(transform->copier_,
                            transform->input_mirrors_[0].Copier());
  }
  // Only now can a lack of memory be returned.
  MORPHO_RETURN_IF_ERROR(
      OnDevice(request.input, transform->input_mirrors_).status());
  MORPHO_RETURN_IF_ERROR(
      OnDevice(request.output, transform->output_mirrors_).status());
  return transform;
}

absl::StatusOr<Planes> Transform::OnDevice(const Planes& planes,
                                           std::vector<Mirror>& mirrors) {
  Planes used = planes;
  for (size_t plane = 0; plane < mirrors.size(); ++plane) {
    if (planes[plane] == nullptr || IsDeviceMemory(planes[plane])) continue;
    MORPHO_ASSIGN_OR_RETURN(used[plane], mirrors[plane].Origin());
  }
  return used;
}

absl::Status Transform::Execute(const Planes& input, const Planes& output) {
  const std::scoped_lock lock(mutex_);
  MORPHO_ASSIGN_OR_RETURN(Planes from, OnDevice(input, input_mirrors_));
  MORPHO_ASSIGN_OR_RETURN(const Planes to, OnDevice(output, output_mirrors_));
  const bool copies = from[0] == to[0] && copier_;
  for (size_t plane = 0; plane < input_mirrors_.size(); ++plane) {
    Mirror& mirror = input_mirrors_[plane];
    if (from[plane] != input[plane]) {
      MORPHO_RETURN_IF_ERROR(mirror.Upload(input[plane]));
    } else if (copies) {
      MORPHO_ASSIGN_OR_RETURN(from[plane], mirror.Origin());
      MORPHO_RETURN_IF_ERROR(copier_->Execute(input[plane], from[plane]));
    }
  }
  const Plan& plan = from[0] == to[0] && in_place_ ? *in_place_ : apart_;
  MORPHO_RETURN_IF_ERROR(graph_ ? graph_->Execute({from[0]}, {to[0]})
                                : plan.Execute(from[0], to[0],
                                               {.input_imaginary = from[1],
                                                .output_imaginary = to[1]}));
  for (const int plane : {0, 1}) {
    if (to[plane] != output[plane])
      MORPHO_RETURN_IF_ERROR(output_mirrors_[plane].Download(output[plane]));
  }
  return Synchronize(nullptr, device_);
}

}  // namespace morpho::hipfftw
