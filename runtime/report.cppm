// What a schedule will do, for people and for scripts. It needs no GPU.

module;

#include <string>

#include "absl/status/statusor.h"

export module morpho.runtime.report;

import morpho.assign;
import morpho.plan;

export namespace morpho::runtime {

struct ReportOptions {
  bool json = false;
  // Whether to compile the kernels for the target, and report their resources.
  bool compile = false;
  // Whether to include the kernels' source.
  bool source = false;
};

// The tree, each pass's buffers and launch, and the work size.
absl::StatusOr<std::string> Report(const assign::Schedule& schedule,
                                   const plan::Target& target,
                                   const ReportOptions& options);

}  // namespace morpho::runtime
