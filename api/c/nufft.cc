// The C API's functions for morpho/nufft.h.

#include "morpho/nufft.h"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "base/status_macros.h"
#include "morpho.h"

import morpho.c.boundary;

using morpho::c::Call;
using morpho::c::NotNull;
using morpho::c::VectorOf;

struct morpho_nufft {
  morpho::Nufft nufft;
  size_t rank;
};

morpho_status morpho_nufft_create(const morpho_nufft_problem* problem,
                                  morpho_nufft** nufft) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(NotNull(nufft, "place for the transform"));
    *nufft = nullptr;
    MORPHO_ASSIGN_OR_RETURN(const morpho_nufft_problem known,
                            morpho::c::Read(problem, "problem"));
    if (known.rank > 3)
      return morpho::Invalid("nufft: the rank is ", known.rank,
                             ", but must be 1, 2 or 3");
    if (known.type != 3)
      MORPHO_RETURN_IF_ERROR(NotNull(known.modes, "list of modes"));
    std::vector<int64_t> modes = VectorOf(known.modes, known.rank);
    modes.resize(known.rank);
    MORPHO_ASSIGN_OR_RETURN(
        morpho::Nufft created,
        morpho::Nufft::Create(
            {known.type, modes, known.batch == 0 ? 1 : known.batch, known.sign,
             known.tolerance == 0 ? morpho::NufftProblem().tolerance
                                  : known.tolerance,
             static_cast<morpho::Precision>(known.precision),
             known.double_points != 0,
             static_cast<morpho::Domain>(known.domain), known.fft_order != 0,
             known.oversampling}));
    *nufft = new morpho_nufft{std::move(created), known.rank};
    return absl::OkStatus();
  });
}

void morpho_nufft_destroy(morpho_nufft* nufft) { delete nufft; }

morpho_status morpho_nufft_set_points(morpho_nufft* nufft, int64_t count,
                                      const void* const* points,
                                      int64_t target_count,
                                      const void* const* targets,
                                      void* stream) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(nufft, "transform"));
    return nufft->nufft.SetPoints(
        {count, VectorOf(points, nufft->rank)},
        {target_count, VectorOf(targets, nufft->rank)}, stream);
  });
}

morpho_status morpho_nufft_work_bytes(const morpho_nufft* nufft,
                                      size_t* bytes) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(nufft, "transform"));
    MORPHO_RETURN_IF_ERROR(NotNull(bytes, "place for the answer"));
    *bytes = nufft->nufft.work_bytes();
    return absl::OkStatus();
  });
}

morpho_status morpho_nufft_execute(const morpho_nufft* nufft, const void* input,
                                   void* output,
                                   const morpho_execution* execution) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(NotNull(nufft, "transform"));
    MORPHO_ASSIGN_OR_RETURN(const morpho::Execution known,
                            morpho::c::ExecutionOf(execution));
    return nufft->nufft.Execute(input, output, known);
  });
}

morpho_status morpho_nufft_execute_adjoint(const morpho_nufft* nufft,
                                           const void* input, void* output,
                                           void* stream) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(nufft, "transform"));
    return nufft->nufft.ExecuteAdjoint(input, output, stream);
  });
}

morpho_status morpho_nufft_describe(const morpho_nufft* nufft, char** text) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(nufft, "transform"));
    MORPHO_RETURN_IF_ERROR(NotNull(text, "place for the answer"));
    *text = morpho::c::Duplicate(nufft->nufft.Describe());
    return absl::OkStatus();
  });
}
