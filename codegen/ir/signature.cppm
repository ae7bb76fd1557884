// The parameters of a kernel, in the one order that its source and its launches
// share.

module;

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

export module morpho.codegen.ir.signature;

export import morpho.codegen.ir;

export namespace morpho::codegen {

// Stands for a pass, where a parameter is a dispatcher's own.
inline constexpr int kDispatcher = -1;

// One parameter of a kernel, by what it is given.
struct Parameter {
  enum class Role {
    // The pointer to Space `index`, Argument `index`, or the given number
    // `index`.
    kSpace,
    kArgument,
    kNumber,
    // For the callback of Space `index`: the pointers to its element zero, to
    // the caller's data and to the function.
    kOrigin,
    kUser,
    kFunction,
  };

  Role role = Role::kSpace;
  int index = 0;
  int pass = kDispatcher;
  // Whether it points to a table that is written.
  bool written = false;
};
using Signature = std::vector<Parameter>;

// The parameters of `program`, as pass number `pass` of its kernel.
Signature SignatureOf(const Program& program, int pass);

// Those of each pass in turn, and then a dispatcher's own.
Signature SignatureOf(const Entry& entry);

// The name of `space` or `argument` in a listing and in source.
std::string SpaceName(int space);
std::string_view ArgumentName(int argument);

}  // namespace morpho::codegen
