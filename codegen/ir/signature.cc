module;

#include <cstring>
#include <iterator>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

module morpho.codegen.ir.signature;

import morpho.plan.problem;

namespace morpho::codegen {

using Role = Parameter::Role;

Signature SignatureOf(const Program& program, int pass) {
  Signature signature;
  for (int space = 0; space < kLds; ++space)
    signature.push_back({Role::kSpace, space, pass});
  for (int argument = 0; argument < kArgumentCount; ++argument) {
    if (argument < kSlices || argument > kFirstRound)
      signature.push_back({Role::kArgument, argument, pass});
  }
  for (int number = 0; number < program.numbers; ++number)
    signature.push_back({Role::kNumber, number, pass});
  for (int table = 0; table < std::ssize(program.tables); ++table)
    signature.push_back({Role::kSpace, kFirstTable + table, pass,
                         IsWritable(program, kFirstTable + table)});
  for (const Space space : {kInput, kOutput}) {
    if (program.callbacks[SideOf(space)] == plan::Callback::kNone) continue;
    for (const Role role : {Role::kOrigin, Role::kUser, Role::kFunction})
      signature.push_back({role, space, pass});
  }
  return signature;
}

Signature SignatureOf(const Entry& entry) {
  Signature signature;
  for (int pass = 0; pass < std::ssize(entry.passes); ++pass)
    absl::c_copy(SignatureOf(entry.passes[pass], pass),
                 std::back_inserter(signature));
  if (!entry.dispatcher) return signature;
  signature.push_back({Role::kSpace, kCounters});
  for (const Argument argument : {kSlices, kLag, kRing, kFirstRound})
    signature.push_back({Role::kArgument, argument});
  for (int number = 0; number < entry.dispatcher->numbers; ++number)
    signature.push_back({Role::kNumber, number});
  return signature;
}

std::string SpaceName(int space) {
  constexpr const char* kNames[kFirstTable] = {"input",  "input_imaginary",
                                               "output", "output_imaginary",
                                               "lds",    "counters"};
  return space < kFirstTable ? kNames[space]
                             : absl::StrCat("table", space - kFirstTable);
}

std::string_view ArgumentName(int argument) {
  constexpr std::string_view kNames[kArgumentCount] = {
      "first_group", "line_count", "input_distance", "output_distance",
      "slices",      "lag",        "ring",           "first_round",
      "input_sign",  "real_scale", "imaginary_scale"};
  return kNames[argument];
}

}  // namespace morpho::codegen
