module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"

module morpho.command.npy;

import morpho.plan;

namespace morpho::command {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
// NumPy itself refuses headers of over 10000 bytes.
constexpr size_t kMaxHeaderBytes = 65000;
constexpr size_t kHeaderAlignment = 64;
constexpr size_t kMaxQuoted = 40;

std::string Quoted(std::string_view text) {
  return absl::StrCat("'", absl::CHexEscape(text.substr(0, kMaxQuoted)), "'");
}

// What follows `key` and its colon in the header, a Python dictionary.
absl::StatusOr<std::string_view> ValueOf(std::string_view header,
                                         std::string_view key) {
  for (const std::string_view quote : {"'", "\""}) {
    const size_t start = header.find(absl::StrCat(quote, key, quote));
    if (start == std::string_view::npos) continue;
    std::string_view rest = absl::StripLeadingAsciiWhitespace(
        header.substr(start + key.size() + 2));
    if (absl::ConsumePrefix(&rest, ":"))
      return absl::StripLeadingAsciiWhitespace(rest);
  }
  return Invalid("the .npy header has no '", key, "'");
}

// NumPy's other spellings of each type, on 64-bit Linux.
constexpr std::string_view kSpellings[][7] = {
    {"b1", "?", "bool", "bool_"},
    {"i1", "b", "int8", "byte"},
    {"i2", "h", "int16", "short"},
    {"i4", "i", "int32", "intc"},
    {"i8", "l", "q", "p", "n", "int64", "int"},
    {"i8", "int_", "intp", "long", "longlong"},
    {"u1", "B", "uint8", "ubyte"},
    {"u2", "H", "uint16", "ushort"},
    {"u4", "I", "uint32", "uintc"},
    {"u8", "L", "Q", "P", "N", "uint64", "uint"},
    {"u8", "uintp", "ulong", "ulonglong"},
    {"f2", "e", "float16", "half"},
    {"f4", "f", "float32", "single"},
    {"f8", "d", "float64", "double", "float"},
    {"f16", "g", "float128", "longdouble"},
    {"c8", "F", "complex64", "csingle"},
    {"c16", "D", "complex128", "cdouble", "complex"},
    {"c32", "G", "complex256", "clongdouble"}};

absl::Status ParseType(std::string_view value, NpyArray& array) {
  if (value.starts_with('[')) {
    return Invalid(
        "the array has a structured type; only numbers can be transformed");
  }
  const std::string_view name =
      value.empty() ? value : value.substr(1, value.find(value.front(), 1) - 1);
  std::string_view type = name;
  if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
  if (type == "V2" || type == "bfloat16") {
    return Invalid("the array's type is ", Quoted(name),
                   ", two opaque bytes, which is how JAX and ml_dtypes save "
                   "bfloat16; convert it to float32 before saving");
  }
  const auto* const row =
      std::ranges::find_if(kSpellings, [&](const auto& spellings) {
        return !type.empty() && std::ranges::count(spellings, type) > 0;
      });
  if (row == std::end(kSpellings) ||
      !absl::SimpleAtoi((*row)[0].substr(1), &array.scalar_bytes)) {
    return Invalid(
        "the array's type is ", Quoted(name),
        "; only complex, float, integer and bool types can be transformed");
  }
  array.kind = (*row)[0].front();
  array.big_endian = name.front() == '>';
  if (array.kind == 'c') array.scalar_bytes /= 2;
  return absl::OkStatus();
}

absl::Status ParseShape(std::string_view value, NpyArray& array) {
  const size_t end = value.find(')');
  if (!value.starts_with('(') || end == std::string_view::npos) {
    return Invalid("the shape in the .npy header is not a tuple");
  }
  for (const std::string_view word :
       absl::StrSplit(value.substr(1, end - 1), ',', absl::SkipWhitespace())) {
    int64_t& length = array.shape.emplace_back();
    // Python 2 wrote an L after a long integer.
    if (!absl::SimpleAtoi(absl::StripSuffix(word, "L"), &length) ||
        length < 0 || length > plan::kMaxLength) {
      return Invalid("the shape in the .npy header has the length ",
                     Quoted(word));
    }
  }
  return absl::OkStatus();
}

absl::Status ParseHeader(std::string_view header, NpyArray& array) {
  MORPHO_ASSIGN_OR_RETURN(const std::string_view type,
                          ValueOf(header, "descr"));
  MORPHO_RETURN_IF_ERROR(ParseType(type, array));
  MORPHO_ASSIGN_OR_RETURN(const std::string_view order,
                          ValueOf(header, "fortran_order"));
  array.fortran_order = order.starts_with("True");
  if (!array.fortran_order && !order.starts_with("False")) {
    return Invalid(
        "'fortran_order' in the .npy header is neither True nor False");
  }
  MORPHO_ASSIGN_OR_RETURN(const std::string_view shape,
                          ValueOf(header, "shape"));
  return ParseShape(shape, array);
}

template <typename Stored, typename Real>
void Convert(const NpyArray& array, int step, char* output) {
  for (size_t at = 0; at < array.data.size(); at += sizeof(Stored)) {
    char bytes[sizeof(Stored)];
    std::memcpy(bytes, &array.data[at], sizeof(Stored));
    if (array.big_endian) std::ranges::reverse(bytes);
    Stored stored;
    std::memcpy(&stored, bytes, sizeof(Stored));
    const auto real = array.kind == 'b' ? static_cast<Real>(bytes[0] != 0)
                                        : static_cast<Real>(stored);
    std::memcpy(output, &real, sizeof(Real));
    output += step * sizeof(Real);
  }
}

// Converts with the one of `Stored` that has the array's size.
template <typename Real, typename... Stored>
void ConvertBySize(const NpyArray& array, int step, char* output) {
  ((array.scalar_bytes == sizeof(Stored)
        ? Convert<Stored, Real>(array, step, output)
        : void()),
   ...);
}

// Takes the header from the start of `file`.
absl::StatusOr<NpyArray> ConsumeHeader(std::string_view& file) {
  if (file.starts_with("PK")) {
    return Invalid(
        "this is a zip archive, such as .npz; save one array with numpy.save");
  }
  if (!absl::ConsumePrefix(&file, kMagic)) {
    return Invalid(file.empty()
                       ? "the file is empty"
                       : "not a .npy file: it does not begin with \\x93NUMPY");
  }
  absl::Status short_header =
      Invalid("the file is truncated within its header");
  if (file.size() < 6) return short_header;
  const int version = static_cast<uint8_t>(file[0]);
  if (version < 1 || version > 3) {
    return Invalid(".npy version ", version, " is not supported; 1 to 3 are");
  }
  const size_t size_bytes = version == 1 ? 2 : 4;
  size_t header_bytes = 0;
  std::memcpy(&header_bytes, &file[2], size_bytes);
  file.remove_prefix(2 + size_bytes);
  if (header_bytes > kMaxHeaderBytes) {
    return Invalid("the header claims ", header_bytes, " bytes; the limit is ",
                   kMaxHeaderBytes);
  }
  if (header_bytes > file.size()) return short_header;

  NpyArray array;
  MORPHO_RETURN_IF_ERROR(ParseHeader(file.substr(0, header_bytes), array));
  file.remove_prefix(header_bytes);
  return array;
}

}  // namespace

absl::Status CheckNpyStart(std::string_view start) {
  return ConsumeHeader(start).status();
}

absl::StatusOr<NpyArray> ParseNpy(std::string_view file) {
  MORPHO_ASSIGN_OR_RETURN(NpyArray array, ConsumeHeader(file));
  double bytes = array.scalar_bytes * (array.kind == 'c' ? 2 : 1);
  for (const int64_t length : array.shape) {
    bytes = std::min(bytes * static_cast<double>(length), 0x1p62);
  }
  const auto needed = static_cast<size_t>(bytes);
  if (needed > file.size()) {
    return Invalid("the file is truncated: its shape needs ", needed,
                   " bytes of data, and it has ", file.size());
  }
  array.data = file.substr(0, needed);
  return array;
}

std::string ToFloatingPoint(const NpyArray& array, bool single, bool complex) {
  const int step = complex && array.kind != 'c' ? 2 : 1;
  std::string numbers(array.data.size() / array.scalar_bytes * step *
                          (single ? sizeof(float) : sizeof(double)),
                      '\0');
  char* const output = numbers.data();
  if (single) {
    ConvertBySize<float, _Float16, float>(array, step, output);
  } else if (array.kind == 'f' || array.kind == 'c') {
    ConvertBySize<double, _Float16, float, double, long double>(array, step,
                                                                output);
  } else if (array.kind == 'i') {
    ConvertBySize<double, int8_t, int16_t, int32_t, int64_t>(array, step,
                                                             output);
  } else {
    ConvertBySize<double, uint8_t, uint16_t, uint32_t, uint64_t>(array, step,
                                                                 output);
  }
  return numbers;
}

std::string NpyHeader(std::span<const int64_t> shape, bool single,
                      bool complex) {
  std::string text = absl::StrCat(
      "{'descr': '<", complex ? "c" : "f", (single ? 4 : 8) * (complex ? 2 : 1),
      "', 'fortran_order': False, 'shape': (", absl::StrJoin(shape, ", "),
      shape.size() == 1 ? "," : "", "), }");
  const size_t prefix_bytes = kMagic.size() + 4;
  text.resize(plan::RoundUp(prefix_bytes + text.size() + 1, kHeaderAlignment) -
                  prefix_bytes,
              ' ');
  text.back() = '\n';
  const char version_and_size[] = {1, 0, static_cast<char>(text.size() % 256),
                                   static_cast<char>(text.size() / 256)};
  return absl::StrCat(kMagic, std::string_view(version_and_size, 4), text);
}

}  // namespace morpho::command
