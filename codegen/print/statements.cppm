// The instructions of a program as the body of a function.

module;

#include <string>
#include <vector>

export module morpho.codegen.print.statements;

import morpho.codegen.ir;

export namespace morpho::codegen {

struct Parameter {
  std::string type;
  std::string name;
};

// The parameters of `program`, in the order that Argument describes.
std::vector<Parameter> ParametersOf(const Program& program);

// Appends statements that use those parameters, and the number `group`.
void AppendStatements(const Program& program, std::string& text);

}  // namespace morpho::codegen
