module;

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "runtime/gpu/symbols.h"
#include "tools/status_macros.h"

module morpho.runtime.gpu.compiler;

import morpho.runtime.gpu.code_object;
import morpho.runtime.gpu.library;

namespace morpho::runtime {
namespace {

struct Compiler {
#define MORPHO_MEMBER(member, hip, cuda, ...) \
  std::add_pointer_t<__VA_ARGS__> member = nullptr;
  MORPHO_COMPILER_FUNCTIONS(MORPHO_MEMBER)
#undef MORPHO_MEMBER
};

bool IsAmd(std::string_view architecture) {
  return !architecture.starts_with("sm_");
}

absl::StatusOr<Compiler> LoadCompiler(bool amd) {
  MORPHO_ASSIGN_OR_RETURN(
      Library library,
      amd ? Library::Open({"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so"})
          : Library::Open({"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"}));
  Compiler compiler;
#define MORPHO_BIND(member, hip, cuda, ...) \
  library.Bind(compiler.member, amd ? #hip : #cuda);
  MORPHO_COMPILER_FUNCTIONS(MORPHO_BIND)
#undef MORPHO_BIND
  MORPHO_RETURN_IF_ERROR(library.status());
  return compiler;
}

absl::StatusOr<Compiler> GetCompiler(bool amd) {
  using Loaded = absl::NoDestructor<absl::StatusOr<Compiler>>;
  if (amd) {
    static const Loaded hiprtc(LoadCompiler(amd));
    return *hiprtc;
  }
  static const Loaded nvrtc(LoadCompiler(amd));
  return *nvrtc;
}

absl::StatusOr<Binary> Run(const Compiler& compiler, const std::string& source,
                           std::vector<const char*> options) {
  void* program = nullptr;
  Binary binary;
  const auto check = [&](int result) {
    return result == 0
               ? absl::OkStatus()
               : absl::InternalError(absl::StrCat(
                     "compiling a kernel failed: ", compiler.error_text(result),
                     "\n", binary.log));
  };
  MORPHO_RETURN_IF_ERROR(check(compiler.create(&program, source.c_str(),
                                               "morpho", 0, nullptr, nullptr)));
  const absl::Cleanup destroy = [&] { compiler.destroy(&program); };
  const int result = compiler.compile(program, static_cast<int>(options.size()),
                                      options.data());
  size_t size = 0;
  if (compiler.get_log_size(program, &size) == 0 && size > 1) {
    binary.log.resize(size);
    compiler.get_log(program, binary.log.data());
  }
  MORPHO_RETURN_IF_ERROR(check(result));
  MORPHO_RETURN_IF_ERROR(check(compiler.get_code_size(program, &size)));
  binary.code.resize(size);
  MORPHO_RETURN_IF_ERROR(check(compiler.get_code(program, binary.code.data())));
  return binary;
}

// The number in front of `unit` in the assembler's report.
absl::StatusOr<int> NumberBefore(std::string_view log, std::string_view unit) {
  const std::string_view before = log.substr(0, log.find(unit));
  int number = 0;
  if (!absl::SimpleAtoi(before.substr(before.rfind(' ') + 1), &number)) {
    return absl::InternalError(absl::StrCat("the compiler reported no", unit));
  }
  return number;
}

}  // namespace

absl::StatusOr<Binary> Compile(const std::string& source,
                               std::string_view architecture) {
  const bool amd = IsAmd(architecture);
  MORPHO_ASSIGN_OR_RETURN(const Compiler compiler, GetCompiler(amd));
  const std::string flag = absl::StrCat(
      amd ? "--offload-arch=" : "--gpu-architecture=", architecture);
  if (!amd) return Run(compiler, source, {flag.c_str(), "--ptxas-options=-v"});

  MORPHO_RETURN_IF_ERROR(CheckAmdArchitecture(architecture));
  // Without HIP's header and libraries a compile is three times as quick, but
  // a release need not know the option.
  absl::StatusOr<Binary> binary =
      Run(compiler, source,
          {flag.c_str(), "-O3", "--hiprtc-no-builtin-header", "-nogpulib"});
  return binary.ok() ? binary : Run(compiler, source, {flag.c_str(), "-O3"});
}

absl::StatusOr<Resources> ResourcesOf(const Binary& binary,
                                      std::string_view architecture) {
  const bool amd = IsAmd(architecture);
  Resources resources;
  MORPHO_ASSIGN_OR_RETURN(resources.registers,
                          amd ? KernelNote(binary.code, ".vgpr_count")
                              : NumberBefore(binary.log, " registers"));
  MORPHO_ASSIGN_OR_RETURN(
      resources.scratch_bytes,
      amd ? KernelNote(binary.code, ".private_segment_fixed_size")
          : NumberBefore(binary.log, " bytes stack frame"));
  return resources;
}

}  // namespace morpho::runtime
