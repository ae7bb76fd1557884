// The C API's function for morpho/header.h.

#include <string>

#include "absl/status/status.h"
#include "base/status_macros.h"
#include "morpho.h"
#include "morpho/fft.h"
#include "morpho/header.h"

import morpho.c.boundary;

morpho_status morpho_emit_header(const morpho_header_problem* problem,
                                 char** text) {
  namespace c = morpho::c;
  return c::Call([&] {
    MORPHO_RETURN_IF_ERROR(c::NotNull(text, "place for the text"));
    MORPHO_ASSIGN_OR_RETURN(const morpho_header_problem known,
                            c::Read(problem, "problem"));
    MORPHO_RETURN_IF_ERROR(c::CheckAxes(known.rank, known.shape, 0, nullptr));
    MORPHO_RETURN_IF_ERROR(c::NotNull(known.target, "target"));
    morpho::HeaderProblem asked = {
        .shape = c::VectorOf(known.shape, known.rank),
        .precision = static_cast<morpho::Precision>(known.precision),
        .domain = static_cast<morpho::Domain>(known.domain),
        .target = known.target,
        .natural = known.natural != 0,
        .threads = known.threads,
        .elements = known.elements};
    if (known.name != nullptr) asked.name = known.name;
    MORPHO_ASSIGN_OR_RETURN(const std::string header,
                            morpho::EmitHeader(asked));
    *text = c::Duplicate(header);
    return absl::OkStatus();
  });
}
