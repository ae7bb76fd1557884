// The IR as text, for people to read.

module;

#include <cstring>
#include <string>
#include <string_view>

export module morpho.codegen.ir.listing;

import morpho.codegen.ir;

export namespace morpho::codegen {

// The word for `op`; empty if it is no operation.
std::string_view NameOf(Op op);

// As in "u32".
std::string_view NameOf(Type type);

// A line for each instruction, indented by its block, as in "v7: f32 = add v5,
// v6". Constants stand where they are used.
std::string ToString(const Program& program);

}  // namespace morpho::codegen
