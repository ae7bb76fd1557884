module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/identifier.h"
#include "base/status_macros.h"

module morpho.codegen.header.text;

import morpho.codegen.header.choice;
import morpho.codegen.ir.signature;
import morpho.codegen.print.prelude;
import morpho.codegen.print.statements;
import morpho.twiddle;

namespace morpho::codegen {
namespace {

constexpr size_t kMaxNameLetters = 200;
constexpr int kLdsAlignment = 16;

// The keywords of C++, and the struct's own members.
constexpr std::string_view kTakenNames =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char char8_t char16_t char32_t class co_await co_return co_yield compl "
    "concept const const_cast consteval constexpr constinit continue decltype "
    "default delete do double dynamic_cast else enum explicit export extern "
    "false float for friend goto if inline int long mutable namespace new "
    "noexcept not not_eq nullptr operator or or_eq private protected public "
    "register reinterpret_cast requires return short signed sizeof static "
    "static_assert static_cast struct switch template this thread_local throw "
    "true try typedef typeid typename union unsigned using virtual void "
    "volatile wchar_t while xor xor_eq Complex Forward Inverse SignalIndex "
    "SpectrumIndex kElements kLdsBytes kThreads ";

// The guard names the transform, so that two of one name are an error.
constexpr std::string_view kFrame = R"(// Made by Morpho: $about.

#ifndef $guard
#define $guard

#ifndef __HIP__
#pragma nv_diagnostic push
#endif
namespace morpho_$name {
$prelude
// Each reading is opaque, or a compiler would hold addresses and twiddles from one call to the next.
struct Reader {
  int thread;
#ifdef __HIP__
  __attribute__((device, always_inline)) u32 operator()() const { u32 t = thread; asm volatile("" : "+v"(t)); return t & 1023; }
#else
  __device__ __forceinline__ u32 operator()() const { u32 t = thread; asm volatile("" : "+r"(t)); return t & 1023; }
#endif
};
#ifdef __HIP__
#define MORPHO_TABLE static __attribute__((device, aligned(16))) const
#else
#define MORPHO_TABLE static __device__ __align__(16) const
#endif
$tables$functions
}  // namespace morpho_$name

// One transform of $shape $domain elements, by kThreads threads that each hold kElements in registers.
// Forward has the exponent -2 pi i j k / n, and neither direction normalises.$real
//
// `thread` is from 0 to kThreads - 1. $together
struct $name {
  struct Complex { $number x, y; };
  static constexpr int kThreads = $threads, kElements = $elements, kLdsBytes = $lds;

  // The row-major index of the element that v[i] holds before Forward, and after it; -1 for none.
  // Where there is none, v[i] is ignored, and may come out as anything. Any thread may call these.
  MORPHO_INLINE int SignalIndex(int thread, int i) { return morpho_$name::SignalIndex(thread, i); }
  MORPHO_INLINE int SpectrumIndex(int thread, int i) { return morpho_$name::SpectrumIndex(thread, i); }

  // Inverse takes the spectrum as Forward leaves it, and leaves the signal as Forward takes it.
  MORPHO_INLINE void Forward(Complex (&v)[kElements], int thread, void* lds) { morpho_$name::Forward(v, thread, (char*)lds); }
  MORPHO_INLINE void Inverse(Complex (&v)[kElements], int thread, void* lds) { morpho_$name::Inverse(v, thread, (char*)lds); }
};

#undef MORPHO_INLINE
#undef MORPHO_TABLE
#ifndef __HIP__
#pragma nv_diagnostic pop
#endif

#endif  // $guard
)";

constexpr std::string_view kTogether =
    R"(All threads of the workgroup must call Forward or Inverse together,
// as they have barriers. A workgroup may run several transforms side by side; it was planned for $side_by_side.
// Each has an `lds` of its own: kLdsBytes of __shared__ memory, aligned to 16 bytes. Calls may
// follow each other at once, but other uses of that memory after a call need a barrier first.)";
constexpr std::string_view kAlone =
    "Threads need not call together, and `lds` may be null.";
constexpr std::string_view kRealNote = R"(
// A real element is the x of a Complex, whose y Forward ignores and Inverse clears. The spectrum has
// n / 2 + 1 elements along the last axis.)";

// The arrays in between are there so that no Complex is read as another type.
constexpr std::string_view kTransform = R"(
template <class Complex> MORPHO_INLINE void $function(Complex (&v)[$elements], int thread, char* lds) {
  Two<$number> given[$elements], results[$elements];
#pragma unroll
  for (int i = 0; i < $elements; ++i) given[i] = {v[i].x, v[i].y};
  const char* const input = (const char*)given;
  char* const output = (char*)results;
  const Reader Thread = {thread};
  (void)Thread; (void)lds;
$statements#pragma unroll
  for (int i = 0; i < $elements; ++i) v[i] = {results[i].x, results[i].y};
}
)";

constexpr std::string_view kIndices = R"(
MORPHO_INLINE int $function(int thread, int i) {
  u32 results[$elements];
  char* const output = (char*)results;
  const auto Thread = [=] { return (u32)thread & 1023; };
  (void)Thread;
$statements  return (int)results[i];
}
)";

std::string TableText(const twiddle::Table& table, size_t number) {
  constexpr size_t kWordsInLine = 8;
  std::vector<uint32_t> words(twiddle::Bytes(table) / sizeof(uint32_t));
  twiddle::Fill(table, std::as_writable_bytes(std::span(words)));
  std::string text = absl::StrCat("MORPHO_TABLE u32 kTable", number, "[] = {");
  for (size_t index = 0; index < words.size(); ++index)
    absl::StrAppendFormat(&text, "%s0x%08x,",
                          index % kWordsInLine == 0 ? "\n  " : " ",
                          words[index]);
  return text + "\n};\n";
}

// Adds the tables of `program` to `tables`, unless they are there.
std::string FunctionText(std::string_view frame, std::string_view name,
                         const Program& program,
                         std::vector<twiddle::Table>& tables) {
  std::string statements;
  int space = kFirstTable;
  for (twiddle::Table table : program.tables) {
    table.alias = 0;
    const auto number = absl::c_find(tables, table) - tables.begin();
    if (number == std::ssize(tables)) tables.push_back(table);
    absl::StrAppend(&statements, "  const char* const ", SpaceName(space++),
                    " = (const char*)kTable", number, ";\n");
  }
  AppendStatements(program, statements);
  return absl::StrReplaceAll(
      frame, {{"$function", name}, {"$statements", statements}});
}

// Transforms that share a row of banks begin where the one before them ends.
int64_t LdsBytes(const HeaderFunctions& functions, int element_bytes,
                 const plan::Target& target) {
  const int64_t needed =
      std::max(functions.forward.lds_bytes, functions.inverse.lds_bytes);
  const int64_t row = target.bank_row_bytes();
  const int64_t access =
      plan::RoundUp(functions.threads() * element_bytes / 2, kLdsAlignment);
  const int64_t bytes = plan::RoundUp(needed, kLdsAlignment);
  return bytes > 0 && bytes % row == 0 && access < row
             ? std::min<int64_t>(bytes + access, target.group_lds_bytes)
             : bytes;
}

}  // namespace

absl::Status CheckStructName(std::string_view name) {
  if (!IsIdentifier(name) || name.size() > kMaxNameLetters)
    return Invalid("the name must be an identifier of at most ",
                   kMaxNameLetters, " letters, digits and underscores");
  if (absl::StrContains(kTakenNames, absl::StrCat(" ", name, " ")))
    return Invalid("the name ", name,
                   " is a keyword, or that of a member of the struct");
  return absl::OkStatus();
}

std::string PrintHeader(std::string_view name, const HeaderRequest& request,
                        const HeaderFunctions& functions,
                        const plan::Target& target) {
  std::vector<twiddle::Table> tables;
  std::string bodies =
      FunctionText(kIndices, "SignalIndex", functions.indices.input, tables);
  bodies +=
      FunctionText(kIndices, "SpectrumIndex", functions.indices.output, tables);
  bodies += FunctionText(kTransform, "Forward", functions.forward, tables);
  bodies += FunctionText(kTransform, "Inverse", functions.inverse, tables);
  std::string arrays;
  for (size_t number = 0; number < tables.size(); ++number)
    arrays += TableText(tables[number], number);

  const bool single = request.precision == plan::Scalar::kSingle;
  const int64_t lds_bytes =
      LdsBytes(functions, 2 * plan::Bytes(request.precision), target);
  const std::string shape = absl::StrJoin(request.lengths, "x");
  const std::string_view domain = request.real ? "real" : "complex";
  const std::string about = absl::StrFormat(
      "%s %s %s%s by %d threads for %s", shape, domain, single ? "f32" : "f64",
      request.natural ? " natural" : "", functions.threads(), target.name);
  const std::string text = absl::StrReplaceAll(
      kFrame, {{"$prelude",
                absl::StrCat(kPrelude, plan::Packs(request.precision, target)
                                           ? kPairPrelude
                                           : "")},
               {"$tables", arrays},
               {"$functions", bodies},
               {"$real", request.real ? kRealNote : ""},
               {"$together", lds_bytes > 0 ? kTogether : kAlone}});
  return absl::StrReplaceAll(
      text, {{"$name", name},
             {"$about", about},
             {"$guard", absl::StrCat("MORPHO_", name, "_",
                                     absl::StrReplaceAll(about, {{" ", "_"}}))},
             {"$shape", shape},
             {"$domain", domain},
             {"$number", single ? "float" : "double"},
             {"$threads", absl::StrCat(functions.threads())},
             {"$elements", absl::StrCat(functions.elements)},
             {"$lds", absl::StrCat(lds_bytes)},
             {"$side_by_side", absl::StrCat(SideBySide(functions.threads()))}});
}

}  // namespace morpho::codegen
