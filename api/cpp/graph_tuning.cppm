// A graph's lines in a tuning file. Only its program has its arrays, so it is
// tuned as that runs.

module;

#include <span>

#include "absl/status/status.h"

export module morpho.api.cpp.graph_tuning;

import morpho.api.text.tuning_file;
import morpho.plan;
import morpho.runtime;

export namespace morpho::api {

// Gives each sweep of `schedule` the recipe of its last line among `tunings`.
void FollowTunings(std::span<const Tuning> tunings, const plan::Target& target,
                   graph::Schedule& schedule);

// If MORPHO_TUNE_INTO names a file, tunes the sweeps of `executable` that this
// process has not yet, and adds their lines to that. The outputs of `arguments`
// are overwritten. A call that is being captured is let be.
absl::Status TuneIfAsked(const runtime::Executable& executable,
                         const runtime::Arguments& arguments);

}  // namespace morpho::api
