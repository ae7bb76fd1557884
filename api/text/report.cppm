// What a plan will do. It needs no GPU.

module;

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"

export module morpho.api.text.report;

import morpho.plan;
import morpho.runtime;

export namespace morpho::api {

struct PassReport {
  std::string source;
  std::string destination;
  std::string steps;
  int64_t lines = 0;
  bool split_exchange = false;
  bool cached_output = false;
  // Their share of the cache lines that the pass touches.
  double useful_bytes = 0;
};

struct CompilerReport {
  double compile_ms = 0;
  int vgprs = 0;
  int scratch_bytes = 0;
};

struct KernelReport {
  int threads = 0;
  int64_t groups = 0;
  int64_t launches = 0;
  int lds_bytes = 0;
  std::vector<PassReport> passes;
  std::optional<CompilerReport> compiled;
};

struct Report {
  std::string target;
  std::string tree;
  int64_t work_bytes = 0;
  std::vector<KernelReport> kernels;
};

Report ReportOf(const assign::Plan& plan, const plan::Target& target);

// Compiles each kernel of `plan`, and adds what it needs to its `report`.
absl::Status AddResources(const assign::Plan& plan, const plan::Target& target,
                          Report& report);

// For people to read.
std::string ToText(const Report& report);

// That of a pass of a schedule.
Report ReportOf(const graph::Planned& planned, const plan::Target& target);

// A line with its title, if it has one.
std::string HeadingOf(const graph::Planned& planned);

// The heading and the report of each pass of `schedule`, which has no graph.
std::string ToText(const graph::Schedule& schedule, const plan::Target& target);

}  // namespace morpho::api
