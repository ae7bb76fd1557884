module;

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"

module morpho.codegen.print.printer;

import morpho.codegen.print.prelude;
import morpho.codegen.print.statements;
import morpho.plan.kernel;

namespace morpho::codegen {
namespace {

// The protocol of Entry. $0 is the workgroups of a round, $1 the first of the
// leg that has `seat`, $2 that leg, $3 the place of the ticket in LDS, $4 the
// legs' calls and $5 the last leg.
constexpr std::string_view kRelay = R"(  u32* shared_ticket = (u32*)(lds + $3);
  u32 seat, first, leg, slice;
  auto take = [&](u32 ticket) {
    seat = ticket % $0;
    first = $1;
    leg = $2;
    slice = ticket / $0 - leg * lag;
  };
  if (Thread() == 0) {
    take(*shared_ticket = Draw(counters));
    if (slice < slices && (leg > 0 || slice >= ring)) {
      while (Acquire(counters + 1 + (leg > 0 ? slice : slice - ring)) < (leg > 0 ? first : $0)) {}
    }
  }
  Barrier();
  take(*shared_ticket);
  if (slice >= slices) return;
  const u32 slot = slice % ring;
$4  if (leg == $5 && slice + ring >= slices) return;
  Barrier();
  if (Thread() == 0) Release(counters + 1 + slice);
)";

std::string Declarations(const Program& program, std::string_view suffix) {
  return absl::StrJoin(ParametersOf(program), ", ",
                       [&](std::string* out, const Parameter& parameter) {
                         absl::StrAppend(out, parameter.type, " ",
                                         parameter.name, suffix);
                       });
}

std::string Signature(const Entry& entry, std::string_view name,
                      std::string_view parameters) {
  return absl::StrCat("\nMORPHO_KERNEL(", entry.threads(), ", ",
                      entry.legs.front().program.occupancy, ") void ", name,
                      "(", parameters, ") {\n");
}

// The arguments with which a relay calls `leg`.
std::string Arguments(const Leg& leg, std::string_view suffix) {
  const std::vector<Parameter> parameters = ParametersOf(leg.program);
  std::string text;
  for (int index = 0; index < std::ssize(parameters); ++index) {
    absl::StrAppend(&text, ", ", parameters[index].name, suffix);
    if (index >= kLds) continue;
    const bool input = index < kOutput;
    const int distance = input ? kInputDistance : kOutputDistance;
    absl::StrAppend(
        &text, " + ",
        (input ? leg.input_wraps : leg.output_wraps) ? "slot" : "slice", " * ",
        parameters[kLds + distance].name, suffix);
  }
  return text;
}

void AppendRelay(const Entry& entry, const std::string& name,
                 std::string& text) {
  std::string parameters;
  std::string calls;
  std::string first = "0";
  std::string leg_number = "0";
  int64_t groups = 0;
  for (int index = 0; index < std::ssize(entry.legs); ++index) {
    const Leg& leg = entry.legs[index];
    const std::string suffix = absl::StrCat("_leg", index);
    absl::StrAppend(&text, "\nMORPHO_INLINE void ", name, suffix,
                    "(u32 group, ", Declarations(leg.program, ""), ") {\n");
    AppendStatements(leg.program, text);
    text += "}\n";
    absl::StrAppend(&parameters, Declarations(leg.program, suffix), ", ");
    absl::StrAppend(&calls, index == 0 ? "  if" : "  else if",
                    " (leg == ", index, ") ", name, suffix, "(seat - first",
                    Arguments(leg, suffix), ");\n");
    if (index > 0) {
      first = absl::StrCat("seat >= ", groups, " ? ", groups, " : ", first);
      absl::StrAppend(&leg_number, " + (seat >= ", groups, ")");
    }
    groups += leg.groups;
  }
  text += Signature(
      entry, name, parameters + "u32* counters, u32 slices, u32 lag, u32 ring");
  absl::SubstituteAndAppend(&text, kRelay, groups, first, leg_number,
                            entry.lds_bytes() - plan::kRelayLdsBytes, calls,
                            entry.legs.size() - 1);
}

bool TakesMagnitudes(const Entry& entry) {
  return std::ranges::count(entry.legs.back().program.instructions,
                            Op::kHypotenuse, &Instruction::op) > 0;
}

// Declares the callbacks that `program` has in source form, and adds their
// definitions to `ending`. Coming last, a caller's text cannot change a
// kernel's.
void AppendCallbacks(const Program& program, std::string& text,
                     std::string& ending) {
  const std::string_view real =
      program.real == Type::kDouble ? "double" : "float";
  for (const Op op : {Op::kLoad, Op::kStore}) {
    const bool stores = op == Op::kStore;
    const auto access = std::ranges::find_if(
        program.instructions, [&](const Instruction& each) {
          return each.op == op &&
                 CallbackOf(program, each) == plan::Callback::kSource;
        });
    if (access == program.instructions.end()) continue;
    const std::string element = access->width == 2
                                    ? absl::StrCat("Two<", real, ">")
                                    : std::string(real);
    const std::string head =
        stores ? absl::StrCat(
                     "\nMORPHO_INLINE void output_callback(void* data, long "
                     "long offset, ",
                     element, " value, void* user)")
               : absl::StrCat("\nMORPHO_INLINE ", element,
                              " input_callback(const void* data, long long "
                              "offset, void* user)");
    absl::StrAppend(&text, head, ";\n");
    absl::StrAppend(&ending, kCallbackPrelude, head, " {\n  typedef ", real,
                    " Real;\n  typedef Two<Real> Complex;\n#line 1 \"",
                    stores ? "store" : "load", "_callback\"\n",
                    program.callback_sources[SideOf(access->space)], "\n\n}\n");
  }
}

}  // namespace

std::string Print(std::span<const Entry> entries) {
  std::string text(kPrelude);
  if (absl::c_any_of(entries, TakesMagnitudes)) text += kHypotenusePrelude;
  std::string ending;
  for (int index = 0; index < std::ssize(entries); ++index) {
    const Entry& entry = entries[index];
    for (const Leg& leg : entry.legs)
      AppendCallbacks(leg.program, text, ending);
    if (entry.is_relay()) {
      AppendRelay(entry, KernelName(index), text);
    } else {
      const Program& program = entry.legs.front().program;
      absl::StrAppend(
          &text, Signature(entry, KernelName(index), Declarations(program, "")),
          "  const u32 group = Group();\n");
      AppendStatements(program, text);
    }
    text += "}\n";
  }
  return text + ending;
}

std::string KernelName(int index) {
  return absl::StrCat("morpho_kernel", index);
}

}  // namespace morpho::codegen
