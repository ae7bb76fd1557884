#include "morpho/header.h"

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

import morpho.api.translation;
import morpho.codegen.header.choice;
import morpho.codegen.header.text;
import morpho.plan;
import morpho.runtime;

namespace morpho {
namespace {

constexpr size_t kMaxHeaderRank = 3;

absl::StatusOr<codegen::HeaderRequest> RequestOf(const HeaderProblem& problem,
                                                 const plan::Target& target) {
  if (problem.shape.empty() || problem.shape.size() > kMaxHeaderRank)
    return Invalid("a header's transform has one to three lengths");
  MORPHO_ASSIGN_OR_RETURN(const plan::Problem valid,
                          api::Canonical({.shape = problem.shape,
                                          .precision = problem.precision,
                                          .domain = problem.domain}));
  if (plan::Arithmetic(valid.scalar) != valid.scalar)
    return Invalid("a header computes in f32 or f64; convert as you load");
  for (const int64_t length : problem.shape) {
    if (length == 1)
      return Invalid("an axis of length 1 needs no transform; leave it out");
  }
  if (problem.threads < 0 || problem.threads > target.max_threads)
    return Invalid("the threads must be from 1 to ", target.max_threads);
  if (problem.elements < 0) return Invalid("the elements must be positive");
  return codegen::HeaderRequest{
      problem.shape,   valid.scalar,    problem.domain == Domain::kReal,
      problem.natural, problem.threads, problem.elements};
}

}  // namespace

absl::StatusOr<std::string> EmitHeader(const HeaderProblem& problem) {
  MORPHO_RETURN_IF_ERROR(codegen::CheckStructName(problem.name));
  MORPHO_ASSIGN_OR_RETURN(const plan::Target target,
                          runtime::NamedTarget(problem.target));
  MORPHO_ASSIGN_OR_RETURN(const codegen::HeaderRequest request,
                          RequestOf(problem, target));
  MORPHO_ASSIGN_OR_RETURN(const codegen::HeaderFunctions functions,
                          codegen::ChooseFunctions(request, target));
  return codegen::PrintHeader(problem.name, request, functions, target);
}

}  // namespace morpho
