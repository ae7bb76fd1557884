// The instructions of a program as the body of a function.

module;

#include <cstring>
#include <functional>
#include <string>
#include <string_view>

export module morpho.codegen.print.statements;

import morpho.codegen.ir.signature;
import morpho.plan.problem;

export namespace morpho::codegen {

// The name of `parameter` within its pass, and its type if the pass's real
// numbers are `real`.
std::string NameOf(const Parameter& parameter);
std::string_view TypeName(const Parameter& parameter, Type real);

// Prints a kCall of `pass`, given the names of its operands.
using CallPrinter = std::function<std::string(
    int pass, std::string_view group, plan::PerSide<std::string> advances,
    std::string_view slice)>;

// Appends statements that use those parameters, and the number `group`.
void AppendStatements(const Program& program, std::string& text,
                      const CallPrinter& print_call = {});

}  // namespace morpho::codegen
