module;

#include <algorithm>
#include <cstring>
#include <functional>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

module morpho.codegen.print.printer;

import morpho.codegen.ir.signature;
import morpho.codegen.print.prelude;
import morpho.codegen.print.statements;
import morpho.plan.problem;
import morpho.twiddle;

namespace morpho::codegen {
namespace {

using Role = Parameter::Role;

// Under a dispatcher, the parameters of each pass have its number.
std::string Suffix(int pass) { return absl::StrCat("_pass", pass); }

// Whether `parameter` is an array of a graph, which another pass of `entry` may
// write.
bool IsShared(const Entry& entry, const Parameter& parameter) {
  return entry.dispatcher && parameter.role == Role::kSpace &&
         parameter.index >= kFirstTable &&
         entry.passes[parameter.pass]
                 .tables[parameter.index - kFirstTable]
                 .content >= twiddle::Content::kArray;
}

std::string Declarations(const Entry& entry, const Signature& signature,
                         bool numbered) {
  return absl::StrJoin(
      signature, ", ", [&](std::string* out, const Parameter& parameter) {
        absl::StrAppend(out,
                        IsShared(entry, parameter)
                            ? "char*"
                            : TypeName(parameter, entry.passes.front().real),
                        " ", NameOf(parameter),
                        numbered && parameter.pass != kDispatcher
                            ? Suffix(parameter.pass)
                            : "");
      });
}

// The statement with which the dispatcher `name` calls `pass`.
std::string Call(const Entry& entry, std::string_view name, int pass,
                 std::string_view group,
                 const plan::PerSide<std::string>& advances,
                 std::string_view slice) {
  std::string text = absl::StrCat(name, Suffix(pass), "(", group);
  for (const Parameter& parameter : SignatureOf(entry.passes[pass], pass)) {
    absl::StrAppend(&text, ", ", NameOf(parameter), Suffix(pass));
    if (parameter.role == Role::kNumber &&
        parameter.index == entry.passes[pass].slice_number)
      absl::StrAppend(&text, " + ", slice);
    if (parameter.role != Role::kSpace || parameter.index >= kLds) continue;
    const plan::Side side = SideOf(parameter.index);
    absl::StrAppend(&text, " + ", advances[side], " * ",
                    ArgumentName(DistanceOf(side)), Suffix(pass));
  }
  return text + ");";
}

void AppendKernel(const Entry& entry, std::string_view name,
                  std::string& text) {
  for (int pass = 0; entry.dispatcher && pass < std::ssize(entry.passes);
       ++pass) {
    absl::StrAppend(
        &text, "\nMORPHO_INLINE void ", name, Suffix(pass), "(u32 group, ",
        Declarations(entry, SignatureOf(entry.passes[pass], pass), false),
        ") {\n");
    AppendStatements(entry.passes[pass], text);
    text += "}\n";
  }
  absl::StrAppend(
      &text, "\nMORPHO_KERNEL(", entry.threads(), ", ", entry.main().occupancy,
      ", ", entry.main().simd_waves, ") void ", name, "(",
      Declarations(entry, SignatureOf(entry), entry.dispatcher.has_value()),
      ") {\n", "  const u32 group = Group();\n");
  if (entry.dispatcher)
    absl::StrAppend(&text, "  char* const lds = ::lds + ",
                    entry.lds_bytes() - entry.dispatcher->lds_bytes, ";\n");
  AppendStatements(entry.main(), text,
                   std::bind_front(Call, std::cref(entry), name));
  text += "}\n";
}

// Whether any instruction of `entries` has `value` as its `field`.
template <typename Field>
bool Has(std::span<const Entry> entries, Field Instruction::* field,
         Field value) {
  return absl::c_any_of(entries, [&](const Entry& entry) {
    return absl::c_any_of(entry.passes, [&](const Program& pass) {
      return std::ranges::count(pass.instructions, value, field) > 0;
    });
  });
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
    if (ending.empty()) ending = kCallbackPrelude;
    absl::StrAppend(
        &ending, head, " {\n  typedef ", real, " Real;\n", kCallbackNames,
        "  {\n#line 1 \"", stores ? "store" : "load", "_callback\"\n",
        program.callback_sources[SideOf(access->space)], "\n\n}}\n");
  }
}

}  // namespace

std::string Print(std::span<const Entry> entries) {
  std::string text = absl::StrCat(kPrelude, kKernelPrelude);
  if (Has(entries, &Instruction::op, Op::kHypotenuse))
    text += kHypotenusePrelude;
  if (Has(entries, &Instruction::op, Op::kFunction)) text += kFunctionPrelude;
  if (Has(entries, &Instruction::op, Op::kFromBits) ||
      Has(entries, &Instruction::op, Op::kBitCast))
    text += kBitsPrelude;
  if (Has(entries, &Instruction::op, Op::kAtomicAdd) ||
      Has(entries, &Instruction::op, Op::kAtomicMax))
    text += kAtomicPrelude;
  if (Has(entries, &Instruction::type, Type::kPair)) text += kPairPrelude;
  if (Has(entries, &Instruction::widened, true)) text += kWidePrelude;
  std::string ending;
  for (int index = 0; index < std::ssize(entries); ++index) {
    const Entry& entry = entries[index];
    for (const Program& pass : entry.passes)
      AppendCallbacks(pass, text, ending);
    AppendKernel(entry, KernelName(entry, index), text);
  }
  return text + ending;
}

std::vector<std::string> PrintEach(std::span<const Entry> entries) {
  std::vector<std::string> sources;
  for (const Entry& entry : entries) sources.push_back(Print({&entry, 1}));
  return sources;
}

std::string KernelName(const Entry& entry, int index) {
  return absl::StrCat("morpho", entry.title.empty() ? "" : "_", entry.title,
                      KernelSuffix(index));
}

std::string KernelSuffix(int index) { return absl::StrCat("_kernel", index); }

}  // namespace morpho::codegen
