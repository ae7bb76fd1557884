module;

#include <cstdint>
#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.bench.support.case_flags;

import morpho.api.translation;
import morpho.check.random_cases;
import morpho.plan;

ABSL_FLAG(std::string, cases, "",
          "A file of lines GROUP KIND PRECISION LENGTHS BATCH [OPTIONS].");
ABSL_FLAG(
    std::string, arrays, "",
    "Instead, a file of lines GROUP KIND PRECISION SHAPE AXES [OPTIONS].");
ABSL_FLAG(int, random, 0, "This many random shapes instead of a case file.");
ABSL_FLAG(uint32_t, seed, 1, "The seed of the random shapes.");

namespace morpho::bench {
namespace {

absl::StatusOr<std::vector<api::Case>> AnyCases() {
  if (const int count = absl::GetFlag(FLAGS_random); count > 0)
    return api::ParseCases(check::RandomCases(count, absl::GetFlag(FLAGS_seed)),
                           api::CaseForm::kArray);
  if (const std::string path = absl::GetFlag(FLAGS_arrays); !path.empty())
    return api::ReadCases(path, api::CaseForm::kArray);
  if (const std::string path = absl::GetFlag(FLAGS_cases); !path.empty())
    return api::ReadCases(path);
  return absl::InvalidArgumentError(
      "give --cases FILE, --arrays FILE or --random COUNT");
}

}  // namespace

absl::StatusOr<std::vector<api::Case>> CasesOfFlags() {
  MORPHO_ASSIGN_OR_RETURN(std::vector<api::Case> cases, AnyCases());
  for (const api::Case& one : cases) {
    if (one.convolution || one.members || !one.load_callback.empty() ||
        !one.store_callback.empty() ||
        plan::IsFused(api::DescriptionOf(one.problem).value()))
      return Invalid(one.name, ": this benchmark takes plain transforms only");
  }
  return cases;
}

}  // namespace morpho::bench
