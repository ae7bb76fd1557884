// Checks the rules of the IR that hold whatever the arguments are.

module;

#include "absl/status/status.h"

export module morpho.codegen.ir.verifier;

import morpho.codegen.ir;

export namespace morpho::codegen {

// An error that names the first instruction to break a rule: each is a known
// operation, on earlier values that are in scope and of the right types; blocks
// nest; and all threads agree on what steers them. The program may call
// `passes` passes.
absl::Status Verify(const Program& program, int passes = 0);

// The same for each program of `entry`, which must also fit together.
absl::Status Verify(const Entry& entry);

}  // namespace morpho::codegen
