// Uses the system's abseil and Morpho's C API in one process.

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "morpho.h"

int main() {
  const int64_t shape[] = {0};
  const morpho_problem problem = {sizeof(problem), 1, shape};
  morpho_plan* plan = nullptr;
  const auto code =
      static_cast<absl::StatusCode>(morpho_plan_create(&problem, &plan));
  return absl::StrContains(absl::Status(code, morpho_last_error()).ToString(),
                           "INVALID_ARGUMENT: in the shape, axis 0")
             ? 0
             : 1;
}
